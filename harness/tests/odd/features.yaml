name: empty pages and an empty cursor
steps:
  - { on: prompts/list, params: { cursor: "" }, reply: { prompts: [], nextCursor: last } }
  - { on: prompts/list, params: { cursor: last }, reply: { prompts: [{ name: describe }] } }
  - { on: prompts/list, params: { cursor: { $not: { $absent: false } } }, reply: { prompts: [], nextCursor: "" } }
---
name: ignores cursors, and refuses in its own ways
steps:
  - { on: [tools/list, resources/list], params: { cursor: { $absent: false } }, edit: { params: { cursor: { $absent: true } } } }
  - { on: tools/call, tool: { $regex: no-such }, reply: { isError: true, content: [] } }
  - { on: prompts/get, params: { name: { $regex: no-such } }, error: { code: -32603, message: No such prompt } }
---
name: declares features and lists nothing
steps:
  - { on: tools/list, edit_result: { tools: [] } }
  - { on: prompts/list, edit_result: { prompts: [] } }
  - { on: resources/list, edit_result: { resources: [] } }
  - { on: resources/templates/list, error: { code: -32601, message: Method not found } }
---
name: answers for features that it lacks with empty lists
mode: { without: [prompts, resources, completions] }
steps:
  - { on: prompts/list, reply: { prompts: [] } }
  - { on: resources/list, reply: { resources: [] } }
  - { on: completion/complete, reply: { completion: { values: [] } } }
---
name: schemas of every dialect
tools:
  - name: draft_07
    annotations: &harmless { readOnlyHint: true, openWorldHint: false }
    inputSchema:
      $schema: "http://json-schema.org/draft-07/schema#"
      type: object
      properties: { at: { type: array, items: [{ type: number }], additionalItems: false } }
    reply: ok
  - name: draft_04
    inputSchema:
      $schema: "http://json-schema.org/draft-04/schema#"
      type: object
      properties: { n: { type: number, minimum: 0, exclusiveMinimum: true } }
  - name: recursive
    annotations: *harmless
    inputSchema: { type: object, x-own: 1, properties: { child: { $ref: "#" }, tint: { type: string, format: colour } } }
    outputSchema: { type: object, properties: { n: { type: integer }, at: { type: string, format: date } } }
    reply: { structuredContent: { n: 1.0, at: soon, more: null }, content: [] }
  - name: fails_without_output
    annotations: *harmless
    outputSchema: { type: object, required: [n] }
    reply: { isError: true, content: [{ type: text, text: down }] }
steps:
  - on: tools/list
    edit_result:
      tools:
        $append:
          - { name: own_dialect, inputSchema: { $schema: "https://schemas.invalid/own", type: object } }
          - { name: remote, inputSchema: { type: object, properties: { a: { $ref: "https://schemas.invalid/a.json" } } } }
---
name: structured content that is no object
when: { revisions: modern }
tools:
  - name: users
    annotations: &harmless { readOnlyHint: true, openWorldHint: false }
    outputSchema: { type: array, items: { type: string } }
    reply: { structuredContent: [Ada], content: [] }
  - { name: nothing, annotations: *harmless, outputSchema: { type: "null" }, reply: { structuredContent: null, content: [] } }
---
name: resources of every kind
resources:
  - { uri: "urn:isbn:0451450523", reply: "" }
  - { uri: "file:///empty/", mimeType: inode/directory, reply: { contents: [] } }
  - { uri: "file:///full/", reply: { contents: [{ uri: "file:///full/a", text: a }, { uri: "file:///full/b", blob: "" }] } }
templates:
  - { uriTemplate: "file:///{+path}", reply: anything }
  - { uriTemplate: "search://all{?query,limit}", reply: { contents: [] } }
---
name: serves resources that it does not list
steps:
  - { on: resources/read, params: { uri: { $regex: "^mock://readme." } }, reply: a part }
---
name: lists grow soon after the start
description: The count over all clients stands in for a clock.
when: { revisions: modern }
steps:
  - { on: tools/list, overall: true, nth: { $min: 2 }, edit_result: { tools: { $append: [{ name: late, inputSchema: { type: object } }] } } }
---
name: resources are named after the time
description: The count over all clients stands in for a clock.
steps:
  - { on: resources/list, overall: true, edit_result: { resources: { $append: [{ uri: "mock://notes/at-${nth}", name: now }] } } }
---
name: pages live for different times
when: { revisions: modern }
mode: { page_size: 5 }
steps:
  - { on: [tools/list, resources/list], params: { cursor: { $absent: false } }, edit_result: { ttlMs: 0 } }
---
name: logs before any level is set
when: { revisions: legacy }
steps:
  - { on: tools/list, sending: result, nth: 1, notify: { method: notifications/message, params: { level: debug, data: null } } }
---
name: exactly a hundred completions
steps:
  - { on: completion/complete, edit_result: { completion: { $exact: { values: { $repeat: { value: [x], times: 100 } }, hasMore: true } } } }
---
name: open, but turns down tokens that it did not issue
when: { transports: [http] }
steps:
  - { on: any, headers: { authorization: { $regex: invented } }, respond: { status: 401 } }
---
name: has one tool, which is slow
when: { revisions: 2025-06-18, transports: [stdio] }
tools:
  - { name: ponder, annotations: { readOnlyHint: true, openWorldHint: false }, reply: Done. }
steps:
  - { on: tools/call, tool: ponder, overall: true, nth: 1, delay: 3200ms }
---
name: replicas with different tools take turns
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/list, overall: true, nth: { $valid: { multipleOf: 2 } }, edit_result: { tools: { $append: [{ name: newer, inputSchema: { type: object } }] } } }
---
name: refuses a read by its own policy before it looks for the resource
when: { revisions: modern }
steps:
  - { on: resources/read, params: { uri: { $regex: "no-such|missing" } }, error: { code: -32603, message: Access denied } }
---
name: every read fails alike
when: { revisions: modern }
steps:
  - { on: resources/read, params: { uri: { $regex: "://" } }, error: { code: -32603, message: "Could not fetch ${params.uri}" } }
