name: tools/only-echo
description: The list lacks add_numbers, and the text of echo is mirrored in a header.
when: { revisions: 2025-11-25.. }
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
  - { given: { method: tools/call, kind: request }, carries_on: true, disproves: http.param-headers-sent }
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
    marks: /error/code
---
name: tools/invalid-mark-beside-valid-tools
description: Two more tools have an invalid x-mcp-header.
proves: http.invalid-annotation-rejected
when: { revisions: modern, transports: [http] }
steps:
  - on: tools/list
    edit_result:
      tools:
        $append:
          - { name: other_invalid_blank, inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: "" } } } }
          - { name: other_invalid_spaced, inputSchema: { type: object, properties: { a: { type: string, x-mcp-header: "a b" } } } }
          - { name: other_unremarkable, inputSchema: { type: object } }
expect:
  # A client that never looks at the marks meets these two as well.
  - { carries_on: true, disproves: http.invalid-annotation-rejected, marks: /result/tools/2/inputSchema/properties/a/x-mcp-header }
  - never: { tool: { $regex: ^other_invalid } }
    disproves: http.invalid-annotation-rejected
    marks: /params/name
    otherwise: the client called a tool with an invalid x-mcp-header
  # Only a client that logs one such tool, and does not just print them all, is known to log where we can see it.
  - given: { printed: { $contains: other_invalid_blank } }
    unless: { printed: { $contains: other_unremarkable } }
    then: { printed: { $contains: other_invalid_spaced } }
    proves: http.invalid-annotation-logged
    marks: /result/tools/3/inputSchema/properties/a/x-mcp-header
    otherwise: the client's output names other_invalid_blank, but not other_invalid_spaced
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
    marks: /params/name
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
    marks: /params/name
---
name: tools/names-differ-in-case
description: Another tool's name differs from add_numbers only in letter case.
proves: tools.name-case-sensitive
when: { revisions: 2025-11-25.. }
needs: calls-add_numbers
steps:
  - { on: tools/list, edit_result: { tools: { $append: [{ name: ADD_NUMBERS, inputSchema: { type: object } }] } } }
expect:
  - then: { tool: add_numbers }
    pass_needs: looks-for-add_numbers
    marks: /params/name
    otherwise: the client no longer called add_numbers
