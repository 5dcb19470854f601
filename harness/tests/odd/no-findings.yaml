# These must not even get a warning or a note.
name: a tool with a schema that only looks like trouble for hosts
mode: { builtin: true }
tools:
  - name: find
    description: Finds notes.
    inputSchema: { type: object, properties: { anyOf: { type: array, items: { type: string } } } }
---
name: tools that refuse on purpose
description: Refusals in an author's own words, and a backend that cannot be reached, are no bugs.
mode: { builtin: true }
tools:
  - name: find_note
    description: Finds a note.
    annotations: &harmless { readOnlyHint: true, openWorldHint: false }
    reply: { isError: true, content: [{ type: text, text: "Error executing tool find_note: Note 'a' not found" }] }
  - name: quote
    description: Gives a price.
    annotations: *harmless
    reply: { isError: true, content: [{ type: text, text: "ValueError: the basket is empty, so there is no price" }] }
  - name: forecast
    description: Asks a backend.
    annotations: *harmless
    reply: { isError: true, content: [{ type: text, text: "TypeError: fetch failed" }] }
  - name: orders
    description: Asks a database.
    annotations: *harmless
    reply: { isError: true, content: [{ type: text, text: "Error: connect ECONNREFUSED 127.0.0.1:5432" }] }
  - name: read_log
    description: Reads the log.
    annotations: *harmless
    reply: "Line 12 of the log: Cannot read properties of undefined (reading 'id')"
---
name: a tool that works once
description: Its later refusals are due to what it has stored, and not to the era or to missing `arguments`.
mode: { builtin: true }
tools:
  - { name: claim, description: Claims the ticket., annotations: { readOnlyHint: true, openWorldHint: false }, reply: yours }
steps:
  - { on: tools/call, tool: claim, nth: { $min: 2 }, overall: true, error: { code: -32602, message: already claimed } }
---
name: a backend that goes down between the eras
mode: { builtin: true }
tools:
  - { name: rates, description: Asks a backend., annotations: { readOnlyHint: true, openWorldHint: false }, reply: steady }
steps:
  - on: tools/call
    tool: rates
    when: { revisions: modern }
    reply: { isError: true, content: [{ type: text, text: connect ECONNREFUSED 127.0.0.1:5432 }] }
---
name: answers in JSON, and so has to give a cancelled call some response
when: { revisions: legacy, transports: [http] }
mode: { replies: json }
steps:
  - { on: notifications/cancelled, edit: { params: { requestId: none } } }
  - { on: tools/call, tool: echo, message: { id: { $regex: ^to-cancel } }, delay: 100ms, error: { code: -32800, message: Request cancelled } }
