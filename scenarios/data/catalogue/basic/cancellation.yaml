- id: cancellation.names-own-active-request
  binds: both
  level: must
  sections:
    ..2025-11-25: basic/utilities/cancellation#behavior-requirements
    2026-07-28: basic/patterns/cancellation#behavior-requirements
  says: A cancellation names a request that its sender made and believes to be running. In 2026-07-28 a server's cancellation names a subscription instead.
  broken: the {peer} cancelled a request that it never made or knew to be finished
  help: cancel only requests that you have sent and that have had no response, with the id in its original type

- id: cancellation.not-initialize
  binds: client
  level: must
  sections:
    ..2025-11-25: basic/utilities/cancellation#behavior-requirements
  says: A client never cancels `initialize`.
  broken: the client cancelled initialize
  help: close the connection instead

- id: cancellation.tasks-use-tasks-cancel
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/cancellation#behavior-requirements
  says: A request that asked for a task is cancelled with `tasks/cancel`, not with `notifications/cancelled`.
  broken: the {peer} used notifications/cancelled on a request that asked for a task
  help: send tasks/cancel

- id: cancellation.stops-work
  binds: both
  level: should
  sections:
    ..2025-11-25: basic/utilities/cancellation#behavior-requirements
    2026-07-28: [basic/patterns/cancellation#behavior-requirements, basic/transports/stdio#cancellation, basic/transports/streamable-http#cancellation]
  says: A receiver stops a cancelled request, frees what it held and sends no response, unless the request is finished or cannot be cancelled.
  broken: the {peer} answered a request that had been cancelled
  help: when notifications/cancelled arrives, stop the request's handler and send no response for it, not even an error
  explains: [cancellation.nothing-sent-afterward]

- id: cancellation.nothing-sent-afterward
  binds: server
  level: unclear
  sections:
    2026-07-28: [basic/transports/stdio#cancellation, basic/transports/streamable-http#cancellation, basic/patterns/cancellation#behavior-requirements]
  says: A server sends nothing more for a cancelled request. One page requires this; another lets it ignore a cancellation that it cannot honor.
  broken: the server kept sending messages for a cancelled request
  help: drop the request's notifications and response once it is cancelled

- id: cancellation.late-response-ignored
  binds: both
  level: should
  sections:
    ..2025-11-25: basic/utilities/cancellation#behavior-requirements
    2026-07-28: basic/patterns/cancellation#behavior-requirements
  says: A sender ignores a response that arrives after it cancelled the request.
  broken: the {peer} acted on the response to a request that it had cancelled
  help: forget a request when you cancel it, and drop any response whose id is not pending
  unobservable:
    server: A client cannot make a server cancel a request of its own, and what it does with a late answer stays inside it.

- id: cancellation.survived
  binds: both
  level: must
  tags: [answering]
  sections:
    ..2025-11-25: basic/utilities/cancellation#timing-considerations
    2026-07-28: basic/patterns/cancellation#timing-considerations
  says: A peer goes on working after a cancellation, whether it arrives before or after the request finishes.
  broken: the {peer} exited or stopped answering after a cancellation
  help: let a cancellation stop only the request that it names, and catch the error that aborting its handler raises
  explains: [jsonrpc.request-answered]

- id: cancellation.invalid-ignored
  binds: both
  level: should
  sections:
    ..2025-11-25: basic/utilities/cancellation#error-handling
    2026-07-28: basic/patterns/cancellation#error-handling
  says: A cancellation that is malformed, or names an unknown or finished request, is ignored.
  broken: the {peer} reacted to an invalid cancellation
  help: ignore a notifications/cancelled that is malformed or names no running request, and send nothing back

- id: cancellation.logged-and-shown
  binds: both
  level: should
  sections:
    ..2025-11-25: basic/utilities/cancellation#implementation-notes
    2026-07-28: basic/patterns/cancellation#implementation-notes
  says: Reasons for cancelling are logged, and a user interface shows that cancellation was asked for.
  unobservable: It concerns logs and the user interface, which never show on the wire.

- id: cancellation.stdio-sends-notification
  binds: client
  level: must
  sections:
    2026-07-28: [basic/transports/stdio#cancellation, basic/patterns/cancellation#transport-specific-cancellation, basic/patterns/cancellation]
  transports: [stdio]
  says: Over stdio, a client cancels by sending `notifications/cancelled` with the request's id.
  broken: the client abandoned a request over stdio without telling the server
  help: send notifications/cancelled with the request's id, as stdio has no stream to close

- id: cancellation.disconnect-cancels
  binds: server
  level: must
  sections:
    2026-07-28: [basic/transports/streamable-http#cancellation, basic/patterns/cancellation#transport-specific-cancellation]
  transports: [http]
  says: A server treats the closing of a response stream as cancelling its request.
  unobservable: The closed stream was the only way for news of the request to reach the client, so it cannot see whether the work went on.

- id: cancellation.server-cancels-only-subscriptions
  binds: server
  level: must
  sections:
    2026-07-28: [basic/patterns/cancellation, basic/patterns/cancellation#behavior-requirements]
  says: A server sends `notifications/cancelled` only to end a `subscriptions/listen` request.
  broken: the server cancelled something other than a subscription
  help: to stop any other request, answer it with an error
