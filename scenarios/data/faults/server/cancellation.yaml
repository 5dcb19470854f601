name: cancels-the-clients-request
description: Sends a cancellation back, as if the request were its own.
breaks: cancellation.names-own-active-request
when: { revisions: legacy, transports: [stdio] }
steps:
  - on: notifications/cancelled
    params: { requestId: { $regex: ^to-cancel } }
    send: ${message}
---
name: cancels-unknown-request
description: Cancels a request that it never made.
breaks: cancellation.names-own-active-request
when: { revisions: legacy, transports: [http] }
steps:
  - { on: prompts/get, sending: result, notify: { method: notifications/cancelled, params: { requestId: never-made } } }
---
name: cancels-a-task-by-notification
description: Asks for a task, and cancels it as if it were a plain request.
breaks: cancellation.tasks-use-tasks-cancel
also: [tasks.only-when-declared]
when: { revisions: 2025-11-25, transports: [stdio] }
steps:
  - on: tools/call
    tool: ask_model
    sending: sampling/createMessage
    do:
      - edit: { params: { task: {} } }
      - pass: true
      - notify: { method: notifications/cancelled, params: { requestId: "${sent.id}" } }
---
name: cancelled-request-answered
description: Finishes a cancelled request, and answers it.
breaks: cancellation.stops-work
also: [cancellation.nothing-sent-afterward]
when: { transports: [stdio] }
steps:
  - { on: notifications/cancelled, params: { requestId: { $regex: ^to-cancel } }, drop: true }
  - { on: tools/call, tool: wait, message: { id: { $regex: ^to-cancel } }, delay: 300ms }
  - { on: tools/call, tool: announce, nth: 1, delay: 400ms }
---
name: progress-after-cancellation
description: Drops the response to a cancelled request, and goes on reporting its progress.
breaks: cancellation.nothing-sent-afterward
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
# The exit is also blamed on the requests that it leaves unanswered.
also: [jsonrpc.survives-malformed-input, logging.invalid-level-error]
when: { transports: [stdio] }
steps:
  - { on: notifications/cancelled, exit: 1 }
---
name: cancellation-hits-another-request
description: Cancels an earlier call along with the one that is named.
breaks: cancellation.survived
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
when: { transports: [stdio] }
steps:
  - { on: start, set: { cancelled: null } }
  - { on: notifications/cancelled, params: { requestId: { $type: string } }, set: { cancelled: "${params.requestId}" } }
  - { on: request, message: { id: "${cancelled}" }, drop: true }
---
name: modern-server-cancels-a-call
description: Sends a cancellation for a failing tool call.
breaks: cancellation.server-cancels-only-subscriptions
when: { revisions: modern }
steps:
  - { on: tools/call, tool: fail, notify: { method: notifications/cancelled, params: { requestId: "${id}" } } }
