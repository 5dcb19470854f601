name: tools/undeclared
breaks: tools.capability-declared
shows: '"tools":['
steps:
  - { on: [initialize, server/discover], edit_result: { capabilities: { tools: { $absent: true } } } }
---
name: tools/list-not-served
breaks: tools.list-served
shows: '"error":{"code":-32601'
steps:
  - { on: tools/list, error: { code: -32601, message: Method not found } }
---
name: tools/unlocked-by-a-call
description: Lists one more tool on a connection that has called `echo`.
breaks: tools.list-independent-of-connection
shows: '"name":"unlocked"'
when: { revisions: modern, transports: [stdio] }
steps:
  - { on: start, set: { unlocked: false } }
  - { on: tools/call, tool: echo, set: { unlocked: true } }
  - on: tools/list
    when: { variables: { unlocked: true } }
    edit_result: { tools: { $append: [{ name: unlocked, inputSchema: { type: object } }] } }
---
name: tools/different-on-each-stream
description: Names a tool after its connection.
breaks: tools.list-independent-of-connection
shows: '"name":"connection_'
when: { revisions: modern, transports: [stdio] }
steps:
  - { on: start, overall: true, set: { connection: "${nth}" } }
  - { on: tools/list, edit_result: { tools: { $append: [{ name: "connection_${connection}", inputSchema: { type: object } }] } } }
---
name: tools/new-on-each-connection
description: Names a tool after a count, as a server that numbers its HTTP connections would.
breaks: tools.list-independent-of-connection
shows: '"name":"connection_'
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/list, edit_result: { tools: { $append: [{ name: "connection_${nth}", inputSchema: { type: object } }] } } }
---
name: tools/order-changes
breaks: tools.list-order-stable
shows: '"name":"b"'
when: { revisions: modern }
steps:
  - on: tools/list
    nth: 1
    edit_result: { tools: { $append: [&a { name: a, inputSchema: { type: object } }, &b { name: b, inputSchema: { type: object } }] } }
  - { on: tools/list, nth: { $min: 2 }, edit_result: { tools: { $append: [*b, *a] } } }
---
name: tools/change-unannounced
breaks: tools.list-change-notified
shows: '"name":"extra"'
when: { revisions: legacy }
mode: { lists_change: true }
steps:
  - { on: any, sending: notifications/tools/list_changed, drop: true }
---
name: tools/change-unannounced-to-subscribers
breaks: tools.list-change-notified
shows: '"name":"extra"'
when: { revisions: modern, transports: [http] }
mode: { lists_change: true }
steps:
  - { on: any, sending: notifications/tools/list_changed, drop: true }
---
name: tools/schema-with-unknown-type
breaks: tools.schema-valid
shows: '"type":"int"'
when: { revisions: ..2025-06-18 }
steps:
  - on: tools/list
    edit_result:
      tools:
        $append:
          - { name: odd, inputSchema: { type: object, properties: { n: { type: int } } } }
---
name: tools/name-too-long
breaks: tools.name-length
shows: '"name":"a123456789a1'
tools:
  - { name: a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789a123456789 }
---
name: tools/name-with-space
breaks: tools.name-characters
shows: '"name":"get weather"'
tools:
  - { name: get weather }
---
name: tools/name-in-any-case
breaks: tools.name-case-sensitive
shows: '"result":{'
steps:
  - { on: tools/call, tool: ECHO, reply: hello }
---
name: tools/name-twice-on-two-pages
breaks: tools.name-unique
shows: '"name":"add"'
mode: { page_size: 20 }
steps:
  - { on: tools/list, params: { cursor: tools-after-20 }, edit_result: { tools: { $append: [{ name: add, inputSchema: { type: object } }] } } }
---
name: tools/password-in-header
breaks: tools.no-secrets-in-headers
shows: '"x-mcp-header":"Password"'
tools:
  - { name: login, inputSchema: { type: object, properties: { password: { type: string, x-mcp-header: Password } } } }
---
name: tools/embeds-without-resources
breaks: tools.embedded-resources-capability
shows: '"type":"resource"'
mode: { without: [resources] }
---
name: tools/structured-content-alone
breaks: tools.structured-content-also-text
shows: '"structuredContent":{"sum"'
steps:
  - { on: tools/call, tool: add, edit_result: { content: [] } }
---
name: tools/output-of-wrong-type
breaks: tools.output-matches-schema
shows: '"sum":"3"'
steps:
  - on: tools/call
    tool: add
    sending: { result: { structuredContent: {} } }
    edit_result: { structuredContent: { sum: "3" }, content: [{ type: text, text: '{"sum":"3"}' }] }
---
name: tools/output-missing-for-one-choice
description: One tool among dozens breaks its promise, and for only one value of an argument.
breaks: tools.output-matches-schema
shows: '"result":{'
tools:
  - { name: "before_${index}", count: 30, annotations: &harmless { readOnlyHint: true, openWorldHint: false }, reply: ok }
  - name: measure
    annotations: *harmless
    inputSchema: { type: object, properties: { unit: { enum: [m, km, mile] } }, required: [unit] }
    outputSchema: { type: object }
    reply: { structuredContent: {}, content: [{ type: text, text: "{}" }] }
  - { name: "after_${index}", count: 30, annotations: *harmless, reply: ok }
steps:
  - { on: tools/call, tool: measure, arguments: { unit: mile }, reply: one mile }
---
name: tools/unknown-tool-succeeds
breaks: tools.unknown-tool-refused
shows: '"result":{'
steps:
  - { on: tools/call, tool: { $regex: no-such }, reply: Unknown tool }
---
name: tools/call-without-name-succeeds
breaks: tools.malformed-call-refused
shows: '"result":{'
when: { revisions: legacy }
steps:
  - { on: tools/call, params: { name: { $absent: true } }, reply: Done }
---
name: tools/failure-as-protocol-error
breaks: tools.execution-error-in-result
shows: '"error":{"code":-32603'
steps:
  - { on: tools/call, tool: fail, error: { code: -32603, message: The tool failed } }
---
name: tools/bad-value-as-protocol-error
breaks: tools.execution-error-in-result
shows: '"error":{"code":-32602'
when: { revisions: 2025-11-25.. }
steps:
  - { on: tools/call, tool: echo, arguments: { text: { $type: object } }, error: { code: -32602, message: Not text } }
---
name: tools/required-argument-not-checked
breaks: tools.inputs-validated
shows: '"content":[{"type":"text","text":"undefined"'
steps:
  - { on: tools/call, tool: echo, arguments: { text: { $absent: true } }, reply: undefined }
---
name: json-schema/draft-07
breaks: json-schema.recommended-dialect
shows: '"$schema":"http://json-schema.org/draft-07'
tags: [only-note]
tools:
  - { name: old, inputSchema: { $schema: "http://json-schema.org/draft-07/schema#", type: object } }
---
name: json-schema/tuple-of-another-dialect
description: Uses the tuples of draft-07 in a schema that names no dialect.
breaks: json-schema.valid-in-dialect
shows: '"items":[{"type":"number"}]'
steps:
  - on: tools/list
    edit_result:
      tools:
        $append:
          - { name: point, inputSchema: { type: object, properties: { at: { type: array, items: [{ type: number }] } } } }
---
name: json-schema/reference-to-nowhere
breaks: json-schema.valid-in-dialect
shows: '"$ref":"#/$defs/User"'
steps:
  - on: tools/list
    edit_result:
      tools:
        $append:
          - { name: lost, inputSchema: { type: object }, outputSchema: { type: object, properties: { user: { $ref: "#/$defs/User" } } } }
---
name: tools/required-is-one-name
description: The revision's own schema forbids that, so it is not reported again as an invalid JSON Schema.
breaks: schema.result
shows: '"required":"text"'
when: { revisions: legacy }
steps:
  - { on: tools/list, edit_result: { tools: { $append: [{ name: odd, inputSchema: { type: object, required: text } }] } } }
