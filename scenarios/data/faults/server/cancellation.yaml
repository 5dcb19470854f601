name: cancels-the-clients-request
description: Sends a cancellation back, as if the request were its own.
breaks: cancellation.names-own-active-request
shows: '"requestId":"to-cancel'
when: { revisions: legacy, transports: [stdio] }
steps:
  - on: notifications/cancelled
    params: { requestId: { $regex: ^to-cancel } }
    send: ${message}
---
name: cancels-unknown-request
description: Cancels a request that it never made.
breaks: cancellation.names-own-active-request
shows: '"requestId":"never-made"'
when: { revisions: legacy, transports: [http] }
steps:
  - { on: prompts/get, sending: result, notify: { method: notifications/cancelled, params: { requestId: never-made } } }
---
name: cancels-a-task-by-notification
description: Asks for a task, and cancels it as if it were a plain request.
breaks: cancellation.tasks-use-tasks-cancel
shows: '"requestId":"mock-'
when: { revisions: 2025-11-25, transports: [stdio] }
steps:
  - on: tools/call
    tool: ask_model
    when: { capabilities: [tasks] }
    sending: sampling/createMessage
    do:
      - edit: { params: { task: {} } }
      - pass: true
      - notify: { method: notifications/cancelled, params: { requestId: "${sent.id}" } }
---
name: cancelled-request-answered
description: Finishes a cancelled request, and answers it.
breaks: cancellation.stops-work
shows: '"id":"to-cancel'
when: { transports: [stdio] }
steps:
  - { on: notifications/cancelled, params: { requestId: { $regex: ^to-cancel } }, drop: true }
  - { on: tools/call, tool: wait, message: { id: { $regex: ^to-cancel } }, delay: 300ms }
  - { on: tools/call, tool: announce, nth: 1, delay: 400ms }
---
name: progress-after-cancellation
description: Drops the response to a cancelled request, and goes on reporting its progress.
breaks: cancellation.nothing-sent-afterward
shows: '"progressToken":"to-cancel'
when: { revisions: modern, transports: [stdio] }
steps:
  - { on: notifications/cancelled, params: { requestId: { $regex: ^to-cancel } }, drop: true }
  - { on: tools/call, tool: wait, message: { id: { $regex: ^to-cancel } }, delay: 300ms }
  - { on: tools/call, tool: wait, message: { id: { $regex: ^to-cancel } }, sending: response, drop: true }
  - { on: tools/call, tool: announce, nth: 1, delay: 400ms }
---
name: dies-on-cancellation
description: Exits when a request is cancelled.
breaks: cancellation.survived
shows: '"method":"notifications/cancelled"'
when: { transports: [stdio] }
steps:
  - { on: notifications/cancelled, exit: 1 }
---
name: cancellation-hits-another-request
description: Cancels an earlier call along with the one that is named.
breaks: cancellation.survived
shows: '"method":"notifications/cancelled"'
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: notifications/initialized, set: { cancelling: false } }
  - { on: tools/call, tool: echo, set: { cancelling: false }, delay: 100ms }
  - { on: notifications/cancelled, params: { requestId: { $regex: ^to-cancel } }, set: { cancelling: true } }
  - { on: tools/call, tool: echo, sending: response, when: { variables: { cancelling: true } }, drop: true }
---
name: unknown-cancellation-remembered
description: Keeps the id of a cancellation that names nothing, and ignores the next request with that id.
breaks: cancellation.invalid-ignored
shows: '"id":987654321'
when: { transports: [stdio] }
steps:
  - { on: start, set: { cancelled: null } }
  - { on: notifications/cancelled, params: { requestId: { $min: 1000000 } }, set: { cancelled: "${params.requestId}" } }
  - { on: request, message: { id: "${cancelled}" }, drop: true }
---
name: modern-server-cancels-a-call
description: Sends a cancellation for a failing tool call.
breaks: cancellation.server-cancels-only-subscriptions
shows: '"requestId":'
when: { revisions: modern }
steps:
  - { on: tools/call, tool: fail, notify: { method: notifications/cancelled, params: { requestId: "${id}" } } }
---
name: cancelled-request-gets-an-error
description: Stops a cancelled request, and at once answers it with an error that says so.
breaks: cancellation.stops-work
shows: '"error":{"code":0'
when: { transports: [stdio] }
steps:
  - { on: tools/call, tool: echo, message: { id: { $regex: ^to-cancel } }, set: { running: "${id}" }, drop: true }
  - on: notifications/cancelled
    params: { requestId: "${running?}" }
    send: { jsonrpc: "2.0", id: "${running}", error: { code: 0, message: Request cancelled } }
---
name: cancelled-handler-fails
description: Answers each cancelled request at once, with an error that does not say why.
breaks: cancellation.stops-work
shows: '"error":{"code":1'
when: { transports: [stdio] }
steps:
  - { on: tools/call, tool: wait, set: { running: "${id}" } }
  - { on: tools/call, tool: wait, sending: response, set: { running: null } }
  - on: notifications/cancelled
    params: { requestId: { $allOf: ["${running?}", { $type: [string, integer] }] } }
    send: { jsonrpc: "2.0", id: "${running}", error: { code: 1, message: The handler failed } }
  - { on: tools/call, tool: wait, delay: 150ms }
---
name: dies-soon-after-cancellation
description: Answers a few more requests after a running one is cancelled, and then exits.
breaks: cancellation.survived
shows: '"method":"notifications/cancelled"'
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: notifications/cancelled, params: { requestId: { $regex: ^to-cancel } }, set: { doomed: true } }
  - { on: ping, when: { variables: { doomed: true } }, nth: 3, exit: 1 }
---
name: stream-ends-after-cancellation
description: After a cancellation, ends the stream of the next ping with no response.
breaks: cancellation.survived
shows: notifications/cancelled
when: { revisions: legacy, transports: [http] }
mode: { replies: sse, event_store: false }
steps:
  - { on: tools/call, tool: wait, message: { id: { $regex: ^to-cancel } }, set: { running: "${id}" }, delay: 500ms }
  - { on: notifications/cancelled, params: { requestId: "${running?}" }, set: { dead: true } }
  - { on: ping, when: { variables: { dead: true } }, sending: response, set: { dead: false }, drop: true }
