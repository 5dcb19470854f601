name: origin-not-checked
description: Serves a request from any Origin.
breaks: http.origin-validated
shows: HTTP 200
when: { transports: [http, sse] }
steps:
  - { on: any, edit_headers: { Origin: { $absent: true } } }
---
name: origin-not-checked-on-get
breaks: http.origin-validated
shows: HTTP 200
when: { revisions: legacy, transports: [http] }
steps:
  - { on: GET, edit_headers: { Origin: { $absent: true } } }
---
name: origin-not-checked-on-delete
breaks: http.origin-validated
shows: HTTP 200
when: { revisions: legacy, transports: [http] }
steps:
  - { on: DELETE, edit_headers: { Origin: { $absent: true } } }
---
name: origin-not-checked-on-subscriptions
breaks: http.origin-validated
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: subscriptions/listen, edit_headers: { Origin: { $absent: true } } }
---
name: origin-not-checked-on-old-stream
breaks: http.origin-validated
shows: HTTP 200
when: { revisions: legacy, transports: [sse] }
steps:
  - { on: GET, edit_headers: { Origin: { $absent: true } } }
---
name: origin-checked-by-prefix
description: Trusts any Origin that begins with `http://localhost`.
breaks: http.origin-validated
shows: HTTP 200
when: { transports: [http, sse] }
steps:
  - { on: any, headers: { Origin: { $regex: "^http://localhost" } }, edit_headers: { Origin: { $absent: true } } }
---
name: origin-compared-with-host
description: Trusts an Origin that equals the Host, as it does after DNS rebinding.
breaks: http.origin-validated
shows: HTTP 200
when: { transports: [http, sse] }
steps:
  - on: any
    headers: { Origin: "http://${headers.host}" }
    edit_headers: { Origin: { $absent: true }, Host: localhost }
---
name: null-origin-trusted
breaks: http.origin-validated
shows: HTTP 200
tags: [only-warning]
when: { transports: [http, sse] }
steps:
  - { on: any, headers: { Origin: "null" }, edit_headers: { Origin: { $absent: true } } }
---
name: origin-not-checked-remotely
description: Serves a request from any Origin, which is only a warning beyond loopback.
breaks: http.remote-origin-validated
shows: HTTP 200
tags: [remote]
when: { transports: [http, sse] }
steps:
  - { on: any, edit_headers: { Origin: { $absent: true } } }
---
name: origin-refused-with-400
breaks: http.origin-refused-with-403
shows: HTTP 400
when: { transports: [http] }
steps:
  - { on: any, sending: 403, status: 400 }
---
name: host-not-checked
breaks: http.host-validated
shows: HTTP 200
when: { transports: [http, sse] }
steps:
  - { on: any, edit_headers: { Host: localhost } }
---
name: reads-not-taken-by-post
description: Answers the POST of a read with 405.
breaks: http.single-endpoint
shows: HTTP 405
when: { transports: [http] }
steps:
  - { on: resources/read, sending: result, respond: { status: 405 } }
---
name: notification-gets-200
breaks: http.notification-accepted-with-202
shows: HTTP 200
when: { transports: [http] }
steps:
  - { on: notification, sending: 202, status: 200 }
---
name: notification-gets-202-with-body
breaks: http.notification-accepted-with-202
shows: Accepted
when: { revisions: legacy, transports: [http] }
steps:
  - { on: notifications/initialized, do: [{ respond: { status: 202, body: Accepted } }] }
---
name: response-gets-204
breaks: http.notification-accepted-with-202
shows: HTTP 204
when: { revisions: legacy, transports: [http] }
steps:
  - { on: response, sending: 202, status: 204 }
---
name: reply-as-plain-text
description: Labels the JSON of one method's response as text.
breaks: http.reply-content-type
shows: "content-type: text/plain"
when: { transports: [http] }
steps:
  - { on: prompts/list, sending: 200, edit_headers: { Content-Type: text/plain } }
---
name: request-gets-202
breaks: http.reply-content-type
shows: HTTP 202
when: { transports: [http] }
steps:
  - { on: prompts/list, respond: { status: 202 } }
---
name: get-gets-400
breaks: http.get-stream-or-405
shows: HTTP 400
mode: { get_stream: false }
when: { revisions: legacy, transports: [http] }
steps:
  - { on: GET, sending: 405, status: 400 }
---
name: get-gets-404
description: Has no route for GET.
breaks: http.get-stream-or-405
shows: HTTP 404
mode: { get_stream: false }
when: { revisions: legacy, transports: [http] }
steps:
  - { on: GET, sending: 405, status: 404 }
---
name: version-header-not-checked
description: Serves calls whatever their version header says.
breaks: http.unsupported-version-400
shows: HTTP 200
when: { revisions: legacy, transports: [http] }
steps:
  - { on: tools/call, edit_headers: { MCP-Protocol-Version: { $absent: true } } }
---
name: unsupported-version-with-200
breaks: http.unsupported-version-400
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: request, sending: { error: { code: -32022 } }, status: 200 }
---
name: version-header-required
breaks: http.missing-version-header-assumed
shows: HTTP 400
when: { revisions: legacy, transports: [http] }
steps:
  - { on: ping, headers: { MCP-Protocol-Version: { $absent: true } }, respond: { status: 400 } }
---
name: unknown-method-with-200
breaks: http.unknown-method-404
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: request, sending: { error: { code: -32601 } }, status: 200 }
---
name: modern-delete-gets-404
breaks: http.get-and-delete-405
shows: HTTP 404
when: { transports: [http] }
mode: { revisions: modern }
steps:
  - { on: DELETE, sending: 405, status: 404 }
---
name: modern-session-id-echoed
breaks: http.legacy-headers-ignored
shows: "mcp-session-id:"
when: { transports: [http] }
mode: { revisions: modern }
steps:
  - { on: request, sending: head, edit_headers: { Mcp-Session-Id: "${headers.mcp-session-id?}" } }
---
name: get-gets-a-page
description: Answers GET with a web page, whatever its headers.
breaks: http.get-stream-or-405
shows: "content-type: text/html"
when: { revisions: legacy, transports: [http] }
steps:
  - { on: GET, respond: { status: 200, headers: { Content-Type: text/html }, body: <h1>Welcome</h1> } }
---
name: unsupported-version-with-404
breaks: http.unsupported-version-400
shows: HTTP 404
when: { revisions: 2025-06-18..2025-11-25, transports: [http] }
steps:
  - { on: request, headers: { MCP-Protocol-Version: { $regex: "^(1999|2099|not)" } }, sending: 400, status: 404 }
---
name: accept-header-compared-as-text
description: Wants the two accepted types in one order.
breaks: jsonrpc.request-answered
shows: HTTP 406
when: { transports: [http] }
steps:
  - { on: request, headers: { Accept: { $regex: ^text/event-stream } }, respond: { status: 406 } }
