- id: subscriptions.only-requested-notifications
  binds: server
  level: must
  sections:
    2026-07-28: basic/patterns/subscriptions#opening-a-stream
  says: A server sends only the kinds of change notification that a subscription asked for.
  broken: the server sent a notification that no subscription asked for
  help: send a notification only on an open subscriptions/listen request that asked for that kind

- id: subscriptions.acknowledged-first
  binds: server
  level: must
  sections:
    2026-07-28: basic/patterns/subscriptions#acknowledgment
  says: A subscription's first message is `notifications/subscriptions/acknowledged`.
  broken: the server did not start a subscription with its acknowledgment
  help: send notifications/subscriptions/acknowledged before any other notification

- id: subscriptions.acknowledges-subset
  binds: server
  level: unclear
  sections:
    2026-07-28: basic/patterns/subscriptions#acknowledgment
  says: The acknowledgment of a subscription lists those of the requested notifications that the server will send.
  broken: the server acknowledged something that was not requested or that it does not support
  help: acknowledge only what is both requested and supported

- id: subscriptions.client-checks-acknowledgment
  binds: client
  level: should
  sections:
    2026-07-28: basic/patterns/subscriptions#acknowledgment
  says: A client copes with an acknowledgment that grants less than it asked for.
  broken: the client failed when part of its subscription was declined
  help: compare the acknowledged filter with yours, and carry on

- id: subscriptions.id-on-every-message
  binds: server
  level: must
  sections:
    2026-07-28: [basic#_meta, basic/patterns/subscriptions#acknowledgment, basic/patterns/subscriptions#receiving-notifications, basic/patterns/subscriptions#graceful-closure]
  says: Every message of a subscription has the id of its `subscriptions/listen` request in `_meta`, with the same type and value.
  broken: the server sent a subscription's message without the right subscription id
  help: set io.modelcontextprotocol/subscriptionId to the listen request's id

- id: subscriptions.client-correlates
  binds: client
  level: must
  sections:
    2026-07-28: [basic/patterns/subscriptions#receiving-notifications, basic/transports/stdio#receiving-messages]
  transports: [stdio]
  says: Over stdio, a client assigns notifications to subscriptions by their subscription id.
  unobservable: Which listener gets a notification is decided inside the client, and nothing is sent back.

- id: subscriptions.closed-with-result
  binds: server
  level: should
  sections:
    2026-07-28: [basic/patterns/subscriptions#graceful-closure, basic/patterns/subscriptions#cancellation]
  says: A server that ends a subscription first answers the listen request with a result.
  broken: the server ended a subscription without a closing result
  help: send a result for the subscriptions/listen request, and then close the stream

- id: subscriptions.teardown-cancelled
  binds: server
  level: unclear
  sections:
    2026-07-28: basic/patterns/cancellation
  says: A server that ends a subscription sends `notifications/cancelled` for it. Another page of the specification ends one with only a result.
  broken: the server ended a subscription with neither a cancellation nor a result
  help: send notifications/cancelled for the listen request, and its closing result

- id: subscriptions.renewed-after-reconnect
  binds: client
  level: must
  sections:
    2026-07-28: [basic/patterns/subscriptions#graceful-closure, basic/transports/stdio#unexpected-termination]
  transports: [stdio]
  says: After reconnecting over stdio, a client sends `subscriptions/listen` again for what it still wants.
  broken: the client did not subscribe again after restarting the server
  help: repeat each active listen request on the new process
