# Server features. Where the specification's text repeats what its schema demands, the field names the text's requirement.

methods:
  tools/list: { from: client, params: Paged, result: { $with: Page and Cacheable, tools: list of Tool } }
  tools/call:
    from: client
    params: { $with: Retryable and TaskAugmented, name: string, arguments?: object }
    result: { $having: { content: ToolResult, task @2025-11-25: CreatedTask, taskId @modern: Task }, $else: ToolResult }
  notifications/tools/list_changed: { from: server }

  resources/list:
    from: client
    params: Paged
    result: { $with: Page and Cacheable, resources: list of ListedResource }
  resources/templates/list:
    from: client
    params: Paged
    result: { $with: Page and Cacheable, resourceTemplates: list of ResourceTemplate }
  resources/read:
    from: client
    params: { $with: Retryable, uri: Uri }
    result: { $with: Cacheable, contents: list of ReadContents }
  resources/subscribe @legacy: { from: client, params: { uri: Uri }, result: object }
  resources/unsubscribe @legacy: { from: client, params: { uri: Uri }, result: object }
  notifications/resources/updated: { from: server, params: { uri: ResourceUri } }
  notifications/resources/list_changed: { from: server }

  prompts/list: { from: client, params: Paged, result: { $with: Page and Cacheable, prompts: list of Prompt } }
  prompts/get:
    from: client
    params: { $with: Retryable, name: string, arguments?: map of string }
    result: { description?: string, messages: list of PromptMessage }
  notifications/prompts/list_changed: { from: server }

  completion/complete:
    from: client
    params:
      ref: { $by: type, $cases: { ref/prompt: Named, ref/resource: { uri: UriTemplate } } }
      argument: { name: string, value: string }
      context? @2025-06-18..: { arguments?: map of string }
    result:
      completion:
        values: { $is: list of string, $also: { at-most-100: completion.at-most-100-values } }
        total?: integer
        hasMore?: boolean

  logging/setLevel @legacy: { from: client, params: { level: LogLevel }, result: object }
  notifications/message: { from: server, params: { level: LogLevel, logger?: string, data: any } }

shapes:
  Paged: { cursor?: string }
  Page: { nextCursor?: string }
  Cacheable:
    ttlMs @modern =caching.hints-present: { $is: integer, $also: { not-negative: caching.ttl-not-negative } }
    cacheScope @modern =caching.hints-present: [public, private]
  LogLevel: [debug, info, notice, warning, error, critical, alert, emergency]

  Tool:
    $with: Named and Icons and WithMeta
    description?: string
    inputSchema: ObjectSchema
    outputSchema? @2025-06-18..2025-11-25: ObjectSchema
    outputSchema? @modern: { $schema?: string }
    annotations? @2025-03-26..:
      title?: string
      readOnlyHint?: boolean
      destructiveHint?: boolean
      idempotentHint?: boolean
      openWorldHint?: boolean
    execution? @2025-11-25: { taskSupport?: [forbidden, optional, required] }
  ObjectSchema:
    $schema? @2025-11-25..: string
    type =schema.tool-schema-is-object: [object]
    properties? @legacy: map of object
    required? @legacy: list of string
  ToolResult:
    content: list of Content
    structuredContent? @2025-06-18..2025-11-25: object
    isError?: boolean

  ResourceUri @..2025-03-26: Uri
  ResourceUri @2025-06-18..: { $is: string, $also: { uri: resources.uri-valid or schema.uri-escaped } }
  ListedResource: { $with: Resource, uri: ResourceUri }
  ResourceTemplate:
    $with: Named and Icons and Annotated and WithMeta
    uriTemplate: UriTemplate
    description?: string
    mimeType?: MimeType
  ReadContents:
    $having:
      text: { $with: TextContents, uri: ResourceUri }
      blob:
        $with: Contents
        uri: ResourceUri
        blob =resources.binary-encoded:
          $is: string
          $also: { base64: resources.binary-encoded or schema.base64-canonical }

  Prompt: { $with: Named and Icons and WithMeta, description?: string, arguments?: list of PromptArgument }
  PromptArgument: { $with: Named, description?: string, required?: boolean }
  PromptMessage:
    role: Role
    content:
      $by: type
      $cases:
        text: Text
        image: PromptMedia
        audio @2025-03-26..: PromptMedia
        resource_link @2025-06-18..: Resource
        resource: { $with: Annotated and WithMeta, resource =prompts.embedded-resource-complete: PromptContents }
  PromptMedia:
    $with: Media
    data =prompts.media-encoded: { $is: string, $also: { base64: prompts.media-encoded or schema.base64-canonical } }
    mimeType =prompts.media-encoded: { $is: string, $also: { mime-type: prompts.media-encoded } }
  PromptContents:
    $having:
      text: { $with: TextContents and PromptUri }
      blob:
        $with: Contents and PromptUri
        blob: { $is: string, $also: { base64: prompts.embedded-resource-complete or schema.base64-canonical } }
    $also: { HasMimeType: prompts.embedded-resource-mime-type }
  PromptUri:
    uri =prompts.embedded-resource-complete:
      $is: string
      $also: { uri: prompts.embedded-resource-complete or schema.uri-escaped }
  HasMimeType: { mimeType: string }
