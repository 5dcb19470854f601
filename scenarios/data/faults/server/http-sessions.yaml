name: session-ids-counted
description: Numbers its sessions in order.
breaks: http.session-id-unguessable
shows: "mcp-session-id:"
when: { revisions: legacy, transports: [http] }
mode: { sessions: false }
steps:
  - { on: initialize, overall: true, sending: head, edit_headers: { Mcp-Session-Id: "session-00000000${nth}" } }
---
name: session-id-with-space
breaks: http.session-id-visible-ascii
shows: "mcp-session-id:"
when: { revisions: legacy, transports: [http] }
mode: { sessions: false }
steps:
  # The number is repeated so that two ids differ enough.
  - on: initialize
    overall: true
    sending: head
    edit_headers: { Mcp-Session-Id: "id ${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}" }
---
name: missing-session-404
breaks: http.missing-session-400
shows: HTTP 404
when: { revisions: legacy, transports: [http] }
steps:
  - { on: request, headers: { Mcp-Session-Id: { $absent: true } }, sending: 400, status: 404 }
---
name: ended-session-400
breaks: http.ended-session-404
shows: HTTP 400
when: { revisions: legacy, transports: [http] }
steps:
  - { on: any, sending: 404, status: 400 }
---
name: unknown-session-400
description: Answers 404 for a session that was ended with DELETE, and 400 for any other that it does not know.
breaks: http.unknown-session-404
shows: HTTP 400
when: { revisions: legacy, transports: [http] }
steps:
  - { on: DELETE, sending: 200, share: { deleted: "${headers.mcp-session-id}" } }
  - { on: request, sending: 404, when: { variables: { deleted: { $absent: true } } }, status: 400 }
  - { on: request, sending: 404, headers: { Mcp-Session-Id: { $not: "${deleted?}" } }, status: 400 }
---
name: delete-ends-nothing
description: Agrees to end a session, and goes on serving it.
breaks: http.ended-session-404
shows: HTTP 200
when: { revisions: legacy, transports: [http] }
steps:
  - { on: DELETE, headers: { Origin: { $absent: true }, MCP-Protocol-Version: { $not: "1999-01-01" } }, respond: { status: 200 } }
---
name: session-id-never-looked-up
description: Issues ids, keeps no sessions, and so agrees to a DELETE that ends nothing.
breaks: http.ended-session-404
shows: HTTP 200
tags: [only-warning]
when: { revisions: legacy, transports: [http] }
mode: { sessions: false }
steps:
  - on: initialize
    overall: true
    sending: head
    edit_headers: { Mcp-Session-Id: "id-${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}${nth}" }
  - { on: DELETE, headers: { Origin: { $absent: true }, MCP-Protocol-Version: { $not: "1999-01-01" } }, respond: { status: 204 } }
---
name: progress-to-every-caller
breaks: http.callers-isolated
shows: '"progressToken":"main-'
when: { revisions: legacy, transports: [http] }
steps:
  - on: tools/call
    sending: { method: notifications/progress, params: { progressToken: { $regex: ^main- } } }
    share: { progress: "${sent}" }
  - on: request
    when: { variables: { progress: { $type: object } } }
    params: { _meta: { progressToken: { $regex: ^other- } } }
    sending: result
    do: [{ send: "${progress}" }, { share: { progress: null } }]
---
name: response-cached-by-id
description: Answers a request with the result that another caller got for the same id.
breaks: http.callers-isolated
shows: '"result":{"content":[]'
when: { transports: [http] }
steps:
  - { on: tools/call, share: { busy: "${id}" } }
  - { on: tools/list, message: { id: "${busy?}" }, reply: { content: [] } }
---
name: running-calls-kept-by-id
description: Forgets a running call when another caller's has the same id, so that it is never answered.
breaks: http.callers-isolated
shows: '"id":'
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, tool: wait, message: { id: "${running?}" }, stall: true }
  - { on: tools/call, tool: wait, share: { running: "${id}" } }
  - { on: tools/call, tool: wait, sending: response, share: { running: null } }
---
name: call-result-kept-by-id
description: Gives a call the result of another caller's that has the same id.
breaks: http.callers-isolated
shows: '"result":{"content"'
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, tool: echo, message: { id: { $type: string, $allOf: ["${running?}"] } }, reply: "${text_of_running}" }
  - { on: tools/call, tool: echo, share: { running: "${id}", text_of_running: "${arguments.text?}" } }
---
name: session-known-to-one-instance
description: Serves a session only under the address at which it began.
breaks: http.session-carries-over
shows: HTTP 404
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
shows: '"error":{"code":-32602'
tags: [replica]
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, params: { requestState: { $absent: true } }, share: { home: "${headers.host}" } }
  - on: tools/call
    params: { requestState: { $type: string } }
    headers: { Host: { $not: "${home?}" } }
    error: { code: -32602, message: unknown state }
