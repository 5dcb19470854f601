# Client features. In the modern era these are input requests (see basic.yaml), and no longer methods.

methods:
  roots/list @legacy: { from: server, result: RootsResult }
  notifications/roots/list_changed @legacy: { from: client }
  sampling/createMessage @legacy:
    from: server
    params: SamplingParams
    result: { $having: { model: SamplingResult, task @2025-11-25: CreatedTask }, $else: SamplingResult }
  elicitation/create @2025-06-18..2025-11-25:
    from: server
    params: ElicitationParams
    result: { $having: { action: ElicitationResult, task @2025-11-25: CreatedTask }, $else: ElicitationResult }
  notifications/elicitation/complete @2025-11-25: { from: server, params: { elicitationId: string } }

errors:
  -32042 @2025-11-25 =elicitation.required-error-lists-urls: { data: { elicitations: list of RequiredElicitation } }

shapes:
  RootsResult: { roots: list of Root }
  Root:
    $with: WithMeta
    uri =roots.file-uri: { $is: string, $also: { file-uri: roots.file-uri, uri: roots.file-uri or schema.uri-escaped } }
    name?: string

  SamplingParams:
    $with: TaskAugmented
    messages: list of SamplingMessage
    modelPreferences?:
      hints?: list of ModelHint
      costPriority?: Priority
      speedPriority?: Priority
      intelligencePriority?: Priority
    systemPrompt?: string
    includeContext?: [none, thisServer, allServers]
    temperature?: number
    maxTokens: integer
    stopSequences?: list of string
    metadata?: object
    tools? @2025-11-25..: list of Tool
    toolChoice? @2025-11-25..: { mode?: [auto, required, none] }
  ModelHint: { name?: string }
  SamplingMessage: { $with: Turn, _meta? @2025-11-25..: Meta }
  SamplingResult: { $with: Turn, model: string, stopReason?: string }
  Turn:
    role @legacy: Role
    role @modern =sampling.message-has-role-and-content: Role
    content @..2025-06-18: SamplingContent
    content @2025-11-25: SamplingContent or list of SamplingContent
    content @modern =sampling.message-has-role-and-content: SamplingContent or list of SamplingContent
  SamplingContent:
    $by: type
    $cases:
      text: Text
      image: Media
      audio @2025-03-26..: Media
      tool_use @2025-11-25..: { $with: WithMeta, id: string, name: string, input: object }
      tool_result @2025-11-25..: { $with: ToolResult and WithMeta, toolUseId: string }

  ElicitationParams @2025-06-18: Form
  ElicitationParams @2025-11-25..: { $by: mode, $cases: { form: Form, url: Visit }, $else: Form }
  Elicitation:
    $with: TaskAugmented
    message @2025-06-18: string
    message @2025-11-25.. =elicitation.request-complete: string
  Form:
    $with: Elicitation
    requestedSchema @2025-06-18: RequestedSchema
    requestedSchema @2025-11-25.. =elicitation.request-complete: RequestedSchema
  Visit:
    $with: Elicitation
    url =elicitation.request-complete: { $is: string, $also: { uri: elicitation.url-valid or schema.uri-escaped } }
    elicitationId @2025-11-25 =elicitation.request-complete: string
  RequiredElicitation: { $with: Visit, mode: [url], elicitationId: string, _meta?: RequestMeta }
  ElicitationResult:
    action: [accept, decline, cancel]
    content? @2025-06-18: { $values: string or number or boolean }
    content? @2025-11-25..: { $values: string or number or boolean or list of string }

  RequestedSchema: { $is: object, $also: { FlatSchema: elicitation.schema-flat } }
  FlatSchema:
    $schema? @2025-11-25..: string
    type: [object]
    properties: map of FormField
    required?: list of string
  FormField:
    $by: type
    $cases:
      string:
        $having: { type: TextField, enum: Choice, oneOf @2025-11-25..: TitledChoice }
        $also: { Choices: schema.elicitation-choices }
      number: NumberField
      integer: NumberField
      boolean: { $with: Labelled, default?: boolean }
      array @2025-11-25..:
        $with: Labelled
        items: { $having: { enum: { type: [string], enum: list of string }, anyOf: { anyOf: list of Option } } }
        minItems?: integer
        maxItems?: integer
        default?: list of string
  Labelled: { title?: string, description?: string }
  StringField: { $with: Labelled, default? @2025-11-25..: string }
  TextField: { $with: StringField, minLength?: integer, maxLength?: integer, format?: [email, uri, date, date-time] }
  NumberField: { $with: Labelled, minimum?: number, maximum?: number, default? @2025-11-25..: number }
  Choice: { $with: StringField, enum: list of string, enumNames? @2025-06-18: list of string }
  TitledChoice: { $with: StringField, oneOf: list of Option }
  Option: { const: string, title: string }
  # A field with malformed choices still fits TextField, which ignores them as unknown members.
  Choices: { enum?: list of string, enumNames?: list of string, oneOf? @2025-11-25..: list of Option }
