# These must not even get a warning or a note.
name: a tool with a schema that only looks like trouble for hosts
mode: { builtin: true }
tools:
  - name: find
    description: Finds notes.
    inputSchema: { type: object, properties: { anyOf: { type: array, items: { type: string } } } }
---
name: answers in JSON, and so has to give a cancelled call some response
when: { revisions: legacy, transports: [http] }
mode: { replies: json }
steps:
  - { on: notifications/cancelled, edit: { params: { requestId: none } } }
  - { on: tools/call, tool: echo, message: { id: { $regex: ^to-cancel } }, delay: 100ms, error: { code: -32800, message: Request cancelled } }
