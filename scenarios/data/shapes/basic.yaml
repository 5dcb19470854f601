# What all messages share, the lifecycle, and the message patterns.

methods:
  initialize @legacy:
    from: client
    params: { protocolVersion: string, capabilities: ClientCapabilities, clientInfo: Implementation }
    result: { protocolVersion: string, capabilities: ServerCapabilities, serverInfo: Implementation, instructions?: string }
  notifications/initialized @legacy: { from: client }
  server/discover @modern:
    from: client
    result: { $with: Cacheable, supportedVersions: list of string, capabilities: ServerCapabilities, instructions?: string }
  ping @legacy: { from: both, result: object }
  notifications/cancelled:
    from: both
    params:
      requestId @..2025-06-18, modern: string or integer
      requestId? @2025-11-25: string or integer
      reason?: string
  notifications/progress @legacy: { from: both, params: Progress }
  notifications/progress @modern: { from: server, params: Progress }
  subscriptions/listen @modern:
    from: client
    params: { notifications: SubscriptionFilter }
    result:
      _meta =subscriptions.id-on-every-message:
        io.modelcontextprotocol/subscriptionId =subscriptions.id-on-every-message: string or integer
  notifications/subscriptions/acknowledged @modern: { from: server, params: { notifications: SubscriptionFilter } }

result-types:
  input_required @modern:
    methods: [tools/call, prompts/get, resources/read]
    elsewhere: mrtr.supported-methods-only
    shape:
      inputRequests?: map of InputRequest
      requestState?: string
      $also: { RequestsOrState: mrtr.result-not-empty }

errors:
  -32021 @modern: { data: { requiredCapabilities: ClientCapabilities } }
  -32022 @modern: { data: { supported: list of string, requested: string } }

shapes:
  Request:
    _meta? @legacy: RequestMeta
    _meta @modern =meta.required-fields-sent: RequestMeta
  Notification:
    _meta?:
      $with: MessageMeta
      io.modelcontextprotocol/subscriptionId? @modern =subscriptions.id-on-every-message: string or integer
  Result:
    _meta?: { $with: MessageMeta, io.modelcontextprotocol/serverInfo? @modern: Implementation }
    resultType @modern =jsonrpc.result-type-present: { $is: string, $also: { ResultType: jsonrpc.result-type-known } }
  ResultType: [complete, input_required, task]

  Meta:
    $keys @2025-06-18..: { meta-key: meta.key-format }
  MessageMeta:
    $with: Meta
    io.modelcontextprotocol/related-task? @2025-11-25 =tasks.related-task-marked:
      taskId =tasks.related-task-marked: string
    traceparent? @modern: { $is: any, $also: { traceparent: meta.trace-context-format } }
    tracestate? @modern: { $is: any, $also: { tracestate: meta.trace-context-format } }
    baggage? @modern: { $is: any, $also: { baggage: meta.trace-context-format } }
  RequestMeta:
    $with: MessageMeta
    progressToken? =progress.token-type: string or integer
    io.modelcontextprotocol/protocolVersion @modern =meta.required-fields-sent: string
    io.modelcontextprotocol/clientCapabilities @modern =meta.required-fields-sent: ClientCapabilities
    io.modelcontextprotocol/clientInfo? @modern: Implementation
    io.modelcontextprotocol/logLevel? @modern: LogLevel
  WithMeta:
    _meta? @2025-06-18..: Meta

  Named: { name: string, title? @2025-06-18..: string }
  Icons:
    icons? @2025-11-25..: list of Icon
  Icon:
    src: { $is: Uri, $also: { icon-uri: icons.safe-scheme } }
    mimeType?: MimeType
    sizes?: list of IconSize
    theme?: [light, dark]
  IconSize: { $is: string, $also: { icon-size: schema.icon-size } }
  Implementation:
    $with: Named and Icons
    version: string
    description? @2025-11-25..: string
    websiteUrl? @2025-11-25..: Uri

  ClientCapabilities:
    experimental?: map of object
    extensions? @modern: Extensions
    roots?: { listChanged? @legacy: boolean }
    sampling?: { context? @2025-11-25..: object, tools? @2025-11-25..: object }
    elicitation? @2025-06-18..: { form? @2025-11-25..: object, url? @2025-11-25..: object }
    tasks? @2025-11-25:
      list?: object
      cancel?: object
      requests?: { sampling?: { createMessage?: object }, elicitation?: { create?: object } }
  ServerCapabilities:
    experimental?: map of object
    extensions? @modern: Extensions
    logging?: object
    completions? @2025-03-26..: object
    prompts?: { listChanged?: boolean }
    resources?: { listChanged?: boolean, subscribe?: boolean }
    tools?: { listChanged?: boolean }
    tasks? @2025-11-25: { list?: object, cancel?: object, requests?: { tools?: { call?: object } } }
  Extensions: { $keys: { extension-id: versioning.extension-id-format }, $values: object }

  Progress:
    progressToken =progress.token-type: string or integer
    progress: number
    total?: number
    message? @2025-03-26..: string
  SubscriptionFilter:
    toolsListChanged?: boolean
    promptsListChanged?: boolean
    resourcesListChanged?: boolean
    resourceSubscriptions?: list of string
    taskIds?: list of string

  Retryable:
    inputResponses? @modern: map of InputResponse
    requestState? @modern: string
  RequestsOrState: { $having: { inputRequests: any, requestState: any } }
  InputRequest:
    $is: object
    $also: { InputRequestKind: mrtr.input-request-kinds, InputRequestParams: schema.input-request }
  InputRequestKind: { method: [sampling/createMessage, elicitation/create, roots/list] }
  InputRequestParams:
    $by: method
    $cases:
      sampling/createMessage: { params: SamplingParams }
      elicitation/create: { params: ElicitationParams }
      roots/list: { params?: WithMeta }
  InputResponse:
    $having:
      action: ElicitationResult
      roots: RootsResult
      model: { $with: SamplingResult and WithMeta }
      role: { $with: SamplingResult and WithMeta }
