# The official suite's client scenarios, under its names. A fixture client knows from the name what to do.
name: initialize
description: The client makes the handshake.
announce: initialize
when: { revisions: legacy }
expect:
  - { then: { method: notifications/initialized } }
---
name: tools_call
description: The client calls add_numbers.
announce: tools_call
expect:
  - then: { tool: add_numbers, arguments: { a: { $type: number }, b: { $type: number } } }
---
name: elicitation-sep1034-client-defaults
description: The client accepts a form, and fills in its defaults.
announce: elicitation-sep1034-client-defaults
proves: elicitation.defaults-prefilled
when: { revisions: 2025-11-25 }
tools:
  - { name: test_client_elicitation_defaults, description: Asks for a form with defaults }
steps:
  - on: tools/call
    ask:
      form:
        method: elicitation/create
        params:
          message: Please accept the defaults.
          requestedSchema:
            type: object
            properties:
              name: { type: string, default: John Doe }
              age: { type: integer, default: 30 }
              score: { type: number, default: 95.5 }
              status: { type: string, enum: [active, inactive, pending], default: active }
              verified: { type: boolean, default: true }
    reply: done
expect:
  - given: { from: client, result: { action: accept } }
    then:
      result:
        content: { name: { $type: string }, age: { $type: number }, score: { $type: number }, status: { $type: string }, verified: { $type: boolean } }
    otherwise: the accepted form lacks a field that has a default
    marks: /result/content
---
name: sse-retry
description: The client waits as long as it is told, and resumes the call's stream.
announce: sse-retry
proves: http.client-reconnects
when: { revisions: 2025-11-25, transports: [http] }
tools:
  - { name: test_reconnection, description: Closes its stream before it answers, reply: resumed }
steps:
  - { on: tools/call, tool: test_reconnection, form: sse }
  - { on: tools/call, tool: test_reconnection, sending: response, do: [{ close: true }, { pass: true }] }
expect:
  - after: [{ tool: test_reconnection }, { from: server, kind: close, method: tools/call }]
    then: { http: GET, headers: { last-event-id: { $absent: false } } }
    otherwise: the client did not come back with Last-Event-ID
---
name: request-metadata
description: The first request is refused with -32022, and the client tries again with all its metadata.
announce: request-metadata
proves: versioning.retries-with-supported-version
when: { revisions: modern }
steps:
  - on: request
    nth: 1
    overall: true
    error: { code: -32022, message: Unsupported protocol version, data: { supported: ["2026-07-28"], requested: "2026-07-28" } }
expect:
  - after: { error: { code: -32022 } }
    then: { kind: request, params: { _meta: { io.modelcontextprotocol/protocolVersion: "2026-07-28" } } }
    otherwise: the client did not try again in a revision that the server listed
---
name: sep-2322-client-request-state
description: The client retries with the state that it was given, and with none where it was given none.
announce: sep-2322-client-request-state
when: { revisions: modern }
tools:
  - { name: test_mrtr_echo_state, description: Asks for input with a state, reply: done }
  - { name: test_mrtr_no_state, description: Asks for input without a state, reply: done }
  - { name: test_mrtr_unrelated, description: Asks for nothing, reply: done }
  - { name: test_mrtr_no_result_type, description: Answers without a result type, reply: done }
steps:
  - on: tools/call
    tool: { $oneOf: [test_mrtr_echo_state, test_mrtr_no_state] }
    params: { inputResponses: { $absent: true } }
    reply:
      resultType: input_required
      inputRequests:
        confirm:
          method: elicitation/create
          params: { message: Go on?, requestedSchema: { type: object, properties: { confirmed: { type: boolean } } } }
  - { on: tools/call, tool: test_mrtr_echo_state, sending: input_required, edit: { result: { requestState: '{"round": 1}' } } }
  - { on: tools/call, tool: test_mrtr_no_result_type, edit_result: { resultType: { $absent: true } } }
expect:
  - given: { tool: test_mrtr_echo_state, params: { inputResponses: {} } }
    then: { tool: test_mrtr_echo_state, params: { requestState: '{"round": 1}' } }
    proves: mrtr.state-echoed
  - after: { tool: test_mrtr_no_result_type, kind: response }
    never: { tool: test_mrtr_no_result_type }
    proves: jsonrpc.absent-result-type-complete
    otherwise: the client called again after a result without a type
---
name: http-standard-headers
description: The client lists and uses tools, resources and prompts, with the routing headers.
announce: http-standard-headers
when: { revisions: modern, transports: [http] }
tools:
  - { name: test_headers, description: Does nothing, reply: done }
  - { name: my-hyphenated-tool, description: Does nothing, reply: done }
resources:
  - { uri: "file:///path/to/file%20name.txt", name: file, reply: text }
  - { uri: "https://example.invalid/resource?id=123", name: page, reply: text }
prompts:
  - { name: test_prompt, description: Says hello, reply: Hello. }
expect:
  - then: { kind: request, headers: { mcp-name: { $absent: false } } }
---
name: http-custom-headers
description: The client mirrors marked arguments in headers, and encodes those that need it.
announce: http-custom-headers
when: { revisions: modern, transports: [http] }
context:
  toolCalls:
    - name: test_custom_headers
      arguments:
        region: us-west1
        priority: 42
        verbose: false
        empty: ""
        method: test-method
        greeting: Hello, 世界
        padded: " padded "
        spaced: us west 1
        lines: "line1\r\nline2"
        tabbed: "\tindented"
        sentinel: =?base64?literal?=
        query: not mirrored
    - name: test_custom_headers_null
      arguments: { region: us-east1, priority: 1, verbose: null, query: not mirrored }
tools:
  - name: test_custom_headers
    description: Has marked parameters
    inputSchema:
      type: object
      properties:
        region: { type: string, x-mcp-header: Region }
        priority: { type: integer, x-mcp-header: Priority }
        verbose: { type: boolean, x-mcp-header: Verbose }
        empty: { type: string, x-mcp-header: Empty }
        method: { type: string, x-mcp-header: Method }
        greeting: { type: string, x-mcp-header: Greeting }
        padded: { type: string, x-mcp-header: Padded }
        spaced: { type: string, x-mcp-header: Spaced }
        lines: { type: string, x-mcp-header: Lines }
        tabbed: { type: string, x-mcp-header: Tabbed }
        sentinel: { type: string, x-mcp-header: Sentinel }
        query: { type: string }
  - name: test_custom_headers_null
    description: Has a marked parameter that is given as null
    inputSchema:
      type: object
      properties:
        region: { type: string, x-mcp-header: Region }
        priority: { type: integer, x-mcp-header: Priority }
        verbose: { type: boolean, x-mcp-header: Verbose }
        query: { type: string }
steps:
  - { on: tools/call, tool: { $regex: ^test_custom_headers }, reply: done }
expect:
  - then: [{ tool: test_custom_headers, arguments: { priority: 42 } }, { tool: test_custom_headers_null }]
---
name: http-invalid-tool-headers
description: The client calls only the tool whose x-mcp-header is valid.
announce: http-invalid-tool-headers
proves: http.invalid-annotation-rejected
when: { revisions: modern, transports: [http] }
tools:
  - { name: valid_tool, inputSchema: { type: object, properties: { region: { type: string, x-mcp-header: Region } } } }
  - { name: invalid_empty_header, inputSchema: { type: object, properties: { value: { type: string, x-mcp-header: "" } } } }
  - { name: invalid_object_header, inputSchema: { type: object, properties: { value: { type: object, x-mcp-header: Value } } } }
  - { name: invalid_array_header, inputSchema: { type: object, properties: { value: { type: array, x-mcp-header: Value } } } }
  - { name: invalid_null_header, inputSchema: { type: object, properties: { value: { type: "null", x-mcp-header: Value } } } }
  - { name: invalid_number_header, inputSchema: { type: object, properties: { value: { type: number, x-mcp-header: Value } } } }
  - name: invalid_duplicate_same_case
    inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: Value }, b: { type: string, x-mcp-header: Value } } }
  - name: invalid_duplicate_other_case
    inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: Value }, b: { type: string, x-mcp-header: VALUE } } }
  - { name: invalid_space_in_name, inputSchema: { type: object, properties: { value: { type: string, x-mcp-header: My Value } } } }
  - { name: invalid_colon_in_name, inputSchema: { type: object, properties: { value: { type: string, x-mcp-header: "My:Value" } } } }
  - { name: invalid_non_ascii_name, inputSchema: { type: object, properties: { value: { type: string, x-mcp-header: Région } } } }
  - { name: invalid_control_in_name, inputSchema: { type: object, properties: { value: { type: string, x-mcp-header: "My\tValue" } } } }
steps:
  - { on: tools/call, tool: { $regex: valid_ }, reply: done }
expect:
  - { given: { tool: { $regex: valid_ } }, never: { tool: { $regex: ^invalid_ } }, marks: /params/name, otherwise: the client called a tool with an invalid x-mcp-header }
---
name: json-schema-ref-no-deref
description: The client lists a tool whose schema refers to an address, and does not fetch that.
announce: json-schema-ref-no-deref
proves: json-schema.no-network-refs
when: { revisions: modern, transports: [http] }
mode: { revisions: all }
tools:
  - { name: lookup_user, description: Has a schema with a network reference, reply: done }
steps:
  - on: tools/list
    edit_result:
      tools: { $each: { inputSchema: { properties: { profile: { $ref: "http://${headers.host}/canary/profile-schema.json" } } } } }
expect:
  - after: { method: tools/list, kind: response }
    never: { path: /canary/profile-schema.json }
    disproves: json-schema.no-network-refs
    marks: /path
    otherwise: the client fetched the address in a $ref
---
name: json-schema-2020-12-preservation
description: The client passes one tool's input schema to another, with every keyword kept.
announce: json-schema-2020-12-preservation
proves: json-schema.default-dialect-supported
when: { revisions: 2025-11-25.. }
tools:
  - name: json_schema_2020_12_tool
    description: Has a schema with the keywords of 2020-12
    inputSchema:
      $schema: https://json-schema.org/draft/2020-12/schema
      type: object
      $defs:
        address: { $anchor: addressDef, type: object, properties: { street: { type: string }, city: { type: string } } }
      properties:
        name: { type: string }
        address: { $ref: "#/$defs/address" }
        contactMethod: { type: string, enum: [phone, email] }
        phone: { type: string }
        email: { type: string }
      allOf: [{ anyOf: [{ required: [phone] }, { required: [email] }] }]
      if: { properties: { contactMethod: { const: phone } }, required: [contactMethod] }
      then: { required: [phone] }
      else: { required: [email] }
      additionalProperties: false
  - name: json_schema_echo
    description: Takes a schema
    inputSchema: { type: object, properties: { schema: { type: object } }, required: [schema] }
    reply: done
expect:
  - given: { tool: json_schema_echo }
    then:
      tool: json_schema_echo
      arguments:
        schema:
          $schema: https://json-schema.org/draft/2020-12/schema
          $defs: { address: { $anchor: addressDef } }
          properties: { address: { $ref: "#/$defs/address" } }
          allOf: [{ anyOf: { $length: 2 } }]
          if: {}
          then: {}
          else: {}
          additionalProperties: false
    at_most: unclear # support for a dialect need not mean that schemas are handed on whole
    marks: /params/arguments/schema
