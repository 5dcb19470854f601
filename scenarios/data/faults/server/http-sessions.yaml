name: session-ids-counted
description: Numbers its sessions in order.
breaks: http.session-id-unguessable
when: { revisions: legacy, transports: [http] }
mode: { sessions: false }
steps:
  - { on: initialize, overall: true, sending: head, edit_headers: { Mcp-Session-Id: "session-00000000${nth}" } }
---
name: session-id-with-space
breaks: http.session-id-visible-ascii
also: [http.session-id-unguessable]
when: { revisions: legacy, transports: [http] }
mode: { sessions: false }
steps:
  - { on: initialize, sending: 200, edit_headers: { Mcp-Session-Id: "a session with spaces" } }
---
name: missing-session-404
breaks: http.missing-session-400
when: { revisions: legacy, transports: [http] }
steps:
  - { on: request, headers: { Mcp-Session-Id: { $absent: true } }, sending: 400, status: 404 }
---
name: ended-session-400
breaks: http.ended-session-404
when: { revisions: legacy, transports: [http] }
steps:
  - { on: any, sending: 404, status: 400 }
---
name: delete-ends-nothing
description: Agrees to end a session, and goes on serving it.
breaks: http.ended-session-404
when: { revisions: legacy, transports: [http] }
steps:
  - { on: DELETE, headers: { Origin: { $absent: true }, MCP-Protocol-Version: { $not: "1999-01-01" } }, respond: { status: 200 } }
---
name: progress-to-every-caller
breaks: http.callers-isolated
also:
  - http.message-on-one-stream
  - progress.token-known
  - http.get-stream-unrelated
  - http.stream-primed
  - http.stream-messages-related
when: { revisions: legacy, transports: [http] }
steps:
  - { on: tools/call, sending: notifications/progress, do: [{ pass: true }, { to: others }, { pass: true }] }
---
name: response-cached-by-id
description: Answers a request with the result that another caller got for the same id.
breaks: http.callers-isolated
also: [schema.result]
when: { transports: [http] }
steps:
  - { on: tools/call, share: { busy: "${id}" } }
  - { on: tools/list, message: { id: "${busy?}" }, reply: { content: [] } }
---
name: session-known-to-one-instance
description: Serves a session only under the address at which it began.
breaks: http.session-carries-over
tags: [replica]
when: { revisions: legacy, transports: [http] }
steps:
  - { on: notifications/initialized, set: { home: "${headers.host}" } }
  - on: request
    when: { variables: { home: { $type: string } } }
    headers: { Host: { $not: "${home?}", $regex: "^127" } }
    respond: { status: 404 }
---
name: state-known-to-one-instance
description: Takes a request state only under the address at which it was given.
breaks: mrtr.state-carries-over
tags: [replica]
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, params: { requestState: { $absent: true } }, share: { home: "${headers.host}" } }
  - on: tools/call
    params: { requestState: { $type: string } }
    headers: { Host: { $not: "${home?}" } }
    error: { code: -32602, message: unknown state }
