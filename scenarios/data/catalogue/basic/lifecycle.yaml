- id: lifecycle.base-protocol
  binds: both
  level: must
  sections:
    2024-11-05: basic#protocol-layers
    2025-03-26..: basic
  says: Every implementation supports the base protocol. That includes the `initialize` handshake or, from 2026-07-28, the revision and capabilities in each request.
  broken: the {peer} does not speak the base protocol
  help: implement initialize or, for 2026-07-28, per-request metadata and server/discover

- id: lifecycle.initialize-first
  binds: client
  level: must
  sections:
    ..2025-11-25: basic/lifecycle#initialization
  says: A client opens with an `initialize` request that gives its revision, capabilities and identity.
  broken: the client did not open with a complete initialize request
  help: send initialize first, with protocolVersion, capabilities and clientInfo

- id: lifecycle.initialize-not-batched
  binds: client
  level: must
  sections:
    2025-03-26: basic/lifecycle#initialization
  says: "`initialize` is never part of a batch."
  broken: the client sent initialize in a batch
  help: send initialize by itself

- id: lifecycle.initialize-answered
  binds: server
  level: must
  sections:
    ..2025-11-25: basic/lifecycle#initialization
  says: A server answers a valid `initialize` with its own capabilities and identity, whatever capabilities the client declares.
  broken: the server did not answer initialize with its capabilities and identity
  help: return protocolVersion, capabilities and serverInfo

- id: lifecycle.initialized-sent
  binds: client
  level: must
  sections:
    ..2025-11-25: basic/lifecycle#initialization
  says: After a successful `initialize`, a client sends `notifications/initialized`.
  broken: the client did not send notifications/initialized after the initialize result
  help: send it as soon as the result arrives

- id: lifecycle.client-waits-for-initialize
  binds: client
  level: should
  sections:
    ..2025-11-25: basic/lifecycle#initialization
  says: Until `initialize` is answered, a client's only other request is `ping`.
  broken: the client sent a request before initialize was answered
  help: wait for the initialize result

- id: lifecycle.server-waits-for-initialized
  binds: server
  level: should
  sections:
    ..2025-11-25: basic/lifecycle#initialization
  says: Until `notifications/initialized` arrives, a server sends no request but `ping`. It may send log messages.
  broken: the server sent a request before notifications/initialized
  help: hold requests until the notification arrives

- id: lifecycle.client-offers-supported-version
  binds: client
  level: must
  sections:
    ..2025-11-25: basic/lifecycle#version-negotiation
  says: The revision in `initialize` is one that the client supports.
  broken: the client offered a revision that it does not support
  help: offer a published revision that you implement

- id: lifecycle.client-offers-latest-version
  binds: client
  level: should
  sections:
    ..2025-11-25: basic/lifecycle#version-negotiation
  says: A client offers the newest revision that it supports.
  broken: the client offered an older revision than one that it accepts
  help: offer your newest revision

- id: lifecycle.supported-version-echoed
  binds: server
  level: must
  sections:
    ..2025-11-25: basic/lifecycle#version-negotiation
  says: If a server supports the revision that the client offers in `initialize`, it answers with that same revision.
  broken: the server answered with another revision although it supports the offered one
  help: return the offered revision when you support it

- id: lifecycle.unsupported-version-countered
  binds: server
  level: must
  sections:
    ..2025-11-25: basic/lifecycle#version-negotiation
  says: If a server does not support the revision that the client offers in `initialize`, it answers with one that it does support.
  broken: the server answered with a revision that it cannot support
  help: look the client's protocolVersion up in a list of those that you support; if it is not there, answer with your newest

- id: lifecycle.unsupported-version-not-refused
  binds: server
  level: unclear
  sections:
    ..2025-11-25: [basic/lifecycle#version-negotiation, basic/lifecycle#error-handling]
  says: A server answers an unsupported revision in `initialize` with one of its own, and not with an error. The specification's own example does show such an error.
  broken: the server refused an unsupported revision instead of offering its own
  help: answer with your newest revision, and let the client decide

- id: lifecycle.counter-offer-is-latest
  binds: server
  level: should
  sections:
    ..2025-11-25: basic/lifecycle#version-negotiation
  says: When a server answers `initialize` with another revision than the client's, that is the newest one that it supports.
  broken: the server answered an unsupported revision with one that is not its newest
  help: fall back to your newest revision

- id: lifecycle.client-leaves-unsupported-version
  binds: client
  level: should
  sections:
    ..2025-11-25: basic/lifecycle#version-negotiation
  says: A client disconnects if it does not support the revision that the server chose.
  broken: the client carried on in a revision that it cannot support
  help: check protocolVersion in the initialize result

- id: lifecycle.negotiated-version-respected
  binds: both
  level: { ..2025-03-26: should, 2025-06-18..2025-11-25: must }
  sections:
    ..2025-11-25: basic/lifecycle#operation
  says: Both sides keep to the revision that they agreed.
  broken: the {peer} used something that the negotiated revision does not have
  help: choose methods and content types by the negotiated revision

- id: lifecycle.negotiated-capabilities-only
  binds: both
  level: { ..2025-03-26: should, 2025-06-18..2025-11-25: must }
  sections:
    ..2025-11-25: basic/lifecycle#operation
  says: Both sides use only the capabilities that were declared during initialization.
  broken: the {peer} used a capability that was not declared in initialize
  help: declare each capability that you use, and check the other side's before relying on one

- id: lifecycle.requests-time-out
  binds: both
  level: should
  sections:
    2024-11-05: basic/lifecycle#error-handling
    2025-03-26..2025-11-25: basic/lifecycle#timeouts
    2026-07-28: basic/patterns/cancellation#timeouts
  says: A sender puts a time limit on each request, with a maximum that progress does not extend.
  broken: the {peer} kept waiting for a request after its own time limit
  help: when the time limit is reached, cancel the request and also fail the call that waits for it
  unobservable:
    server: No length is given, so a server that is still waiting may just have a longer limit.

- id: lifecycle.cancels-on-timeout
  binds: both
  level: should
  sections:
    2025-03-26..2025-11-25: basic/lifecycle#timeouts
    2026-07-28: [basic/patterns/cancellation#timeouts, basic/patterns/cancellation]
  says: A sender that gives up on a request cancels it.
  broken: the {peer} gave up on a request without cancelling it
  help: when a request times out, send notifications/cancelled with its id, and let that go out before closing the connection
  unobservable:
    server: A server chooses its own timeout, so one that has given up looks the same as one that still waits.

- id: lifecycle.timeouts-configurable
  binds: both
  level: should
  sections:
    2025-03-26..2025-11-25: basic/lifecycle#timeouts
    2026-07-28: basic/patterns/cancellation#timeouts
  says: An SDK lets its users set the time limit of each request.
  unobservable: It concerns a programming interface, which never shows on the wire.

- id: lifecycle.handles-failed-negotiation
  binds: both
  level: should
  sections:
    ..2025-11-25: basic/lifecycle#error-handling
  says: A peer copes with a revision mismatch, a missing capability and a timeout.
  broken: the {peer} crashed or hung when negotiation failed
  help: report the failure and end the connection cleanly
  unobservable:
    server: What shows of it on the wire is judged under the entries on revisions and capabilities.
