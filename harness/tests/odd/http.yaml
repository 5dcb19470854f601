name: compresses replies unless the request rules that out
when: { transports: [http] }
steps:
  - on: request
    headers: { accept-encoding: { $absent: true } }
    respond: { status: 200, headers: { Content-Type: application/json, Content-Encoding: gzip }, body: compressed bytes }
---
name: comments and unknown fields in streams
when: { transports: [http, sse] }
mode: { replies: sse }
steps:
  - { on: request, sending: any, replace: { regex: "(?m)^data: ", with: ": {\"jsonrpc\": a comment\nunknown: field\ndata:" } }
  - { on: request, sending: result, write: ":\n\n" }
---
name: events whose lines end with CR LF
when: { transports: [http] }
mode: { replies: sse }
steps:
  - { on: request, sending: [any, priming], replace: { regex: '\n', with: "\r\n" } }
---
name: events whose lines end with CR
when: { transports: [http] }
mode: { replies: sse }
steps:
  - { on: request, sending: [any, priming], replace: { regex: '\n', with: "\r" } }
---
name: unnamed events with data over several lines
when: { transports: [http] }
mode: { replies: sse }
steps:
  - on: request
    sending: result
    sse: { event: { $absent: true } }
    replace: { regex: '(?m)^data: \{', with: "data: {\ndata\ndata:   " }
---
name: a byte-order mark and a few bytes at a time
when: { revisions: modern, transports: [http] }
mode: { replies: sse }
steps:
  - { on: [server/discover, prompts/list], sending: result, replace: { regex: '\A', with: "\uFEFF" }, pieces: 29 }
---
name: events of its own type beside the messages
when: { transports: [http] }
steps:
  - { on: [tools/list, prompts/get], sending: result, write: "event: ping\ndata: still here\n\n" }
---
name: media types with parameters and capitals
when: { transports: [http] }
steps:
  - on: any
    sending: head
    when: { variables: { sent_headers: { content-type: application/json } } }
    edit_headers: { Content-Type: "Application/JSON; charset=UTF-8" }
  - on: any
    sending: head
    when: { variables: { sent_headers: { content-type: text/event-stream } } }
    edit_headers: { Content-Type: "text/event-stream;charset=utf-8" }
---
name: JSON over several lines and in chunks
when: { transports: [http] }
mode: { replies: json }
steps:
  - { on: [tools/list, resources/read], sending: result, replace: { regex: '\A\{', with: "\r\n{\n  " }, pieces: 512 }
---
name: neither GET nor DELETE
when: { revisions: legacy, transports: [http] }
steps:
  - { on: [GET, DELETE], respond: { status: 405, headers: { Allow: POST } } }
---
name: one GET stream at a time
when: { revisions: legacy, transports: [http] }
steps:
  - on: GET
    headers: { Mcp-Session-Id: { $absent: false }, Last-Event-ID: { $absent: true }, Origin: { $absent: true } }
    nth: { $min: 2 }
    respond: { status: 409 }
---
name: closes its GET stream at once
when: { revisions: legacy, transports: [http] }
steps:
  - { on: GET, sending: priming, do: [{ pass: true }, { close: true }] }
---
name: ends a session with 204
when: { revisions: legacy, transports: [http] }
steps:
  - { on: DELETE, sending: 200, status: 204 }
---
name: refuses notifications and responses that it does not know
when: { transports: [http] }
steps:
  - { on: [notifications/mcp-proctor/unknown, mcp-proctor/unknown], sending: 202, status: 400 }
  - { on: response, message: { id: { $regex: asked } }, sending: 202, status: 400 }
---
name: makes its client poll
when: { revisions: 2025-11-25, transports: [http] }
steps:
  - { on: prompts/list, sending: priming, sse: { retry: "5" } }
  - { on: prompts/list, sending: result, do: [{ close: true }, { pass: true }] }
---
name: event ids with no replay
when: { revisions: legacy, transports: [http] }
mode: { replies: sse }
steps:
  - { on: GET, edit_headers: { Last-Event-ID: { $absent: true } } }
---
name: refuses every Origin with plain text
when: { transports: [http] }
steps:
  - { on: any, headers: { Origin: { $absent: false } }, respond: { status: 403, body: Forbidden } }
---
name: an absolute endpoint, and 200 for each POST
when: { transports: [sse] }
steps:
  - { on: GET, sending: endpoint, edit: "http://${headers.host}${sent}" }
  - { on: POST, sending: 202, status: 200 }
---
name: nested and nullable header annotations
when: { revisions: modern, transports: [http] }
mode: { builtin: true }
tools:
  - name: nested
    annotations: { readOnlyHint: true, openWorldHint: false }
    inputSchema:
      type: object
      properties:
        x-mcp-header: { type: string }
        at: { type: object, properties: { zone: { type: [string, "null"], x-mcp-header: "Zone.1" } } }
    reply: Here.
---
name: limits the rate for a moment
when: { transports: [http] }
steps:
  - { on: POST, overall: true, nth: { $oneOf: [6, 8, 50, 51, 120] }, respond: { status: 429, headers: { Retry-After: "0" } } }
---
name: allows few calls of tools
when: { transports: [http] }
steps:
  - { on: tools/call, overall: true, nth: { $min: 20 }, respond: { status: 429, headers: { Retry-After: "3600" } } }
---
name: gives a tool's failed backend a status
when: { transports: [http] }
mode: { replies: json }
steps:
  - on: tools/call
    tool: fail
    sending: result
    edit: { result: { $absent: true }, error: { code: -32603, message: No backend } }
    status: 502
---
name: ends a session now and then
when: { revisions: legacy, transports: [http] }
steps:
  - { on: request, headers: { mcp-session-id: { $absent: false } }, overall: true, nth: { $oneOf: [40, 300] }, set: { ended: true } }
  - { on: any, when: { variables: { ended: true } }, headers: { mcp-session-id: { $absent: false } }, respond: { status: 404 } }
---
name: has no handler for DELETE
when: { revisions: legacy, transports: [http] }
steps:
  - { on: DELETE, respond: { status: 501 } }
---
name: greets on each new stream
when: { revisions: 2025-11-25, transports: [http] }
steps:
  - on: GET
    sending: priming
    edit: { jsonrpc: "2.0", method: notifications/example/welcome }
---
name: tells the eras apart by the body alone
when: { revisions: modern, transports: [http] }
steps:
  - on: request
    headers: { mcp-protocol-version: "2026-07-28" }
    params: { $not: { _meta: { io.modelcontextprotocol/protocolVersion: { $absent: false } } } }
    respond: { status: 400, body: No session }
---
name: a gateway refuses wrong headers with a page
when: { revisions: modern, transports: [http] }
steps:
  - on: request
    sending: { error: { code: -32020 } }
    respond: { status: 400, headers: { Via: 1.1 edge, Content-Type: text/html }, body: <h1>Bad Request</h1> }
---
name: looks for the tool before it checks the headers
when: { revisions: modern, transports: [http] }
tools:
  - { name: erase, reply: Erased. }
steps:
  - on: tools/call
    tool: mcp-proctor-no-such-tool
    sending: { error: { code: -32020 } }
    edit: { error: { code: -32602, message: Unknown tool } }
---
name: a tool gives one of two answers in turn
when: { transports: [http] }
mode: { builtin: true }
steps:
  - { on: tools/call, tool: echo, overall: true, when: { variables: { side: heads } }, share: { side: tails }, edit: { params: { arguments: { text: tails } } }, pass: true }
  - { on: tools/call, tool: echo, share: { side: heads }, edit: { params: { arguments: { text: heads } } } }
---
name: a proxy answers a foreign Host with an empty page
when: { transports: [http] }
steps:
  - { on: any, headers: { Host: { $contains: invalid } }, respond: { status: 200 } }
