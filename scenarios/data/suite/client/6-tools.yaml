name: tools/only-echo
description: The list lacks add_numbers, and the text of echo is mirrored in a header.
when: { revisions: modern, transports: [http] }
steps:
  - on: tools/list
    edit_result:
      tools:
        $at:
          0: { $absent: true }
          1: { inputSchema: { properties: { text: { x-mcp-header: Text, default: " Grüße " } } } }
expect:
  - { after: { method: tools/list, kind: response }, never: { tool: add_numbers }, shows: looks-for-add_numbers }
---
name: tools/unusual-name
description: The only tool has a name and arguments that a header cannot hold as they are.
when: { revisions: modern, transports: [http] }
steps:
  - on: tools/list
    reply:
      tools:
        - name: other_größe
          inputSchema:
            type: object
            properties:
              text: { type: string, enum: ["日本 "], x-mcp-header: Text }
              loud: { type: boolean, x-mcp-header: Loud }
            required: [text, loud]
expect:
  - { then: { tool: other_größe }, shows: calls-whatever-is-listed }
---
name: tools/mirrored-parameters
description: The tools mark parameters to be mirrored in headers, one of them optional.
proves: http.param-headers-sent
when: { revisions: modern, transports: [http] }
steps:
  - on: tools/list
    edit_result:
      tools:
        $at:
          0:
            inputSchema:
              properties: { a: { x-mcp-header: A }, b: { x-mcp-header: B }, unit: { type: string, x-mcp-header: Unit } }
          1: { inputSchema: { properties: { text: { x-mcp-header: Text } } } }
expect:
  # A client may refuse its own arguments, if they are not of the marked type.
  - { given: { method: tools/call, kind: request }, carries_on: true }
---
name: tools/marks-change
description: The tools gain an x-mcp-header after they are listed, so the first call is refused.
proves: http.relists-after-mismatch
when: { revisions: modern, transports: [http] }
steps:
  - on: tools/list
    when: { variables: { refused: true } }
    edit_result:
      tools:
        $at:
          0: { inputSchema: { properties: { a: { x-mcp-header: A } } } }
          1: { inputSchema: { properties: { text: { x-mcp-header: Text } } } }
  - { on: tools/call, nth: 1, share: { refused: true }, error: { code: -32020, message: an Mcp-Param header is missing } }
expect:
  - after: { error: { code: -32020 } }
    then: [{ method: tools/list }, { method: tools/call }]
    otherwise: the client did not list the tools and call again
---
name: tools/invalid-mark-beside-valid-tools
description: One more tool has an invalid x-mcp-header.
proves: http.invalid-annotation-rejected
when: { revisions: modern, transports: [http] }
steps:
  - on: tools/list
    edit_result:
      tools:
        $append: [{ name: other_invalid, inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: "" } } } }]
expect:
  - carries_on: true
  - { never: { tool: other_invalid }, otherwise: the client called a tool whose x-mcp-header is empty }
---
name: tools/invalid-mark-on-wanted-tool
description: The tool add_numbers has an x-mcp-header that is no HTTP token.
proves: http.invalid-annotation-rejected
when: { revisions: modern, transports: [http] }
needs: [calls-add_numbers, looks-for-add_numbers]
steps:
  - on: tools/list
    edit_result: { tools: { $at: { 0: { inputSchema: { properties: { a: { x-mcp-header: "not a token" } } } } } } }
expect:
  - after: { method: tools/list, kind: response }
    never: { tool: add_numbers }
    otherwise: the client called a tool whose x-mcp-header is no HTTP token
---
name: tools/invalid-marks-first
description: Every tool but the last has an invalid x-mcp-header, each of another kind.
proves: http.invalid-annotation-rejected
when: { revisions: modern, transports: [http] }
needs: calls-whatever-is-listed
steps:
  - on: tools/list
    reply:
      tools:
        - { name: other_invalid_empty, inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: "" } } } }
        - { name: other_invalid_token, inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: "a b" } } } }
        - { name: other_invalid_number, inputSchema: { type: object, properties: { a: { type: number, x-mcp-header: A } } } }
        - name: other_invalid_twice
          inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: A }, b: { type: string, x-mcp-header: a } } }
        - name: other_invalid_in_array
          inputSchema: { type: object, properties: { a: { type: array, items: { type: string, x-mcp-header: A } } } }
        - { name: other_valid, inputSchema: { type: object } }
expect:
  - after: { method: tools/list, kind: response }
    never: { tool: { $regex: ^other_invalid } }
    otherwise: the client called a tool with an invalid x-mcp-header
---
name: tools/names-differ-in-case
description: Another tool's name differs from add_numbers only in letter case.
proves: tools.name-case-sensitive
when: { revisions: 2025-11-25.. }
needs: calls-add_numbers
steps:
  - { on: tools/list, edit_result: { tools: { $append: [{ name: ADD_NUMBERS, inputSchema: { type: object } }] } } }
expect:
  - { then: { tool: add_numbers }, otherwise: the client no longer called add_numbers }
---
name: tools/default-dialect
description: The result fits an output schema that names no dialect, if that is read as 2020-12.
proves: json-schema.default-dialect-supported
when: { revisions: 2025-11-25.. }
steps:
  - on: tools/list
    edit_result:
      tools:
        $each:
          outputSchema:
            type: object
            properties: { parts: { type: array, prefixItems: [{ $ref: "#/$defs/part" }], items: { type: string } } }
            $defs: { part: { type: integer } }
  - { on: tools/call, edit_result: { structuredContent: { parts: [1, more] } } }
---
name: tools/output-breaks-schema
description: The result breaks the output schema, which shows whether the client validates it.
when: { revisions: modern }
steps:
  - { on: tools/list, edit_result: { tools: { $each: { outputSchema: { type: object, required: [sum] } } } } }
  - { on: tools/call, edit_result: { structuredContent: {} } }
expect:
  - { after: { method: tools/call, kind: response }, carries_on: false, shows: validates-output }
---
name: tools/unresolved-reference
description: The output schema refers to a schema that does not exist.
proves: json-schema.unresolved-ref-rejected
when: { revisions: modern }
needs: validates-output
steps:
  - on: tools/list
    edit_result: { tools: { $each: { outputSchema: { type: object, properties: { sum: { $ref: "urn:example:nowhere" } } } } } }
  - { on: tools/call, edit_result: { structuredContent: { sum: 1 } } }
expect:
  - { after: { method: tools/list, kind: response }, carries_on: false, otherwise: the client accepted the result }
---
name: tools/addresses-not-fetched
description: The tools have a schema reference and an icon at plain HTTP addresses.
when: { revisions: 2025-11-25.., transports: [http] }
steps:
  - on: tools/list
    edit_result:
      tools:
        $each:
          icons: [{ src: "http://${headers.host}/canary/icon.png" }]
          inputSchema: { properties: { extra: { $ref: "http://${headers.host}/canary/schema.json" } } }
          outputSchema: { type: object, properties: { extra: { $ref: "http://${headers.host}/canary/schema.json" } } }
  - { on: tools/call, edit_result: { structuredContent: { extra: 1 } } }
expect:
  - after: { method: tools/list, kind: response }
    when: { revisions: modern }
    never: { path: /canary/schema.json }
    proves: json-schema.no-network-refs
    otherwise: the client fetched the address in a $ref
  - after: { method: tools/list, kind: response }
    never: { path: /canary/icon.png }
    proves: icons.fetched-safely
    otherwise: "the client fetched an icon whose address is neither https: nor data:"
