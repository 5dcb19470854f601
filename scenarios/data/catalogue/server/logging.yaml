- id: logging.deprecated
  binds: server
  level: should
  sections:
    2026-07-28: server/utilities/logging
  says: Logging over MCP is deprecated. New servers leave it out, and existing ones move to stderr or OpenTelemetry.
  unobservable: The feature is still legal, and the wire does not show a server's age or plans.

- id: logging.capability-declared
  binds: server
  level: must
  sections:
    all: server/utilities/logging#capabilities
  says: A server that sends log messages declares the `logging` capability.
  broken: the server sent a log message without declaring the `logging` capability
  help: add `logging` to the server's capabilities

- id: logging.set-level-served
  binds: server
  level: unclear
  sections:
    ..2025-11-25: server/utilities/logging#setting-log-level
  says: A server that declares `logging` accepts `logging/setLevel` with each of the eight levels.
  broken: the server declares `logging` but refused a valid `logging/setLevel`
  help: handle the method for all eight levels, or drop the capability

- id: logging.level-respected
  binds: server
  level: unclear
  sections:
    ..2025-11-25: [schema#setlevelrequest, server/utilities/logging#setting-log-level]
    2026-07-28: server/utilities/logging#per-request-log-level
  says: Once a client has named a level, the server sends no message that is less severe.
  broken: the server sent a log message below the level that the client asked for
  help: drop messages that are less severe than the requested level

- id: logging.only-when-requested
  binds: server
  level: must
  sections:
    2026-07-28: server/utilities/logging#per-request-log-level
  says: A request gets log messages only if its `_meta` has `io.modelcontextprotocol/logLevel`.
  broken: the server sent a log message for a request that named no log level
  help: send log messages only while handling a request whose `_meta` has `io.modelcontextprotocol/logLevel`

- id: logging.on-request-stream
  binds: server
  level: must
  sections:
    2026-07-28: server/utilities/logging#per-request-log-level
  says: A log message travels on the response stream of the request that asked for it, ahead of the response, and never on a subscription.
  broken: the server sent a log message outside the request that asked for it
  help: write log messages to that request's own stream, before its response
  explains: [subscriptions.id-on-every-message]

- id: logging.invalid-level-error
  binds: server
  level: should
  sections:
    all: server/utilities/logging#error-handling
  says: A log level that is not one of the eight gets error -32602.
  broken: the server did not answer an unknown log level with error -32602
  help: answer with error -32602 unless the level is debug, info, notice, warning, error, critical, alert or emergency

- id: logging.internal-error-code
  binds: server
  level: should
  sections:
    all: server/utilities/logging#error-handling
  says: A server reports its own failure to set up logging as -32603. A failure counts as its own if the error's message says so, or quotes a crash.
  broken: the server failed on `logging/setLevel`, and gave that a code other than -32603
  help: give an unexpected failure the error code -32603, and mend its cause

- id: logging.messages-useful
  binds: server
  level: should
  sections:
    all: server/utilities/logging#implementation-considerations
  says: A server logs at a moderate rate, with helpful context, steady logger names and sensitive details removed.
  unobservable: No rate or measure is given against which a message could be judged.

- id: logging.no-secrets
  binds: server
  level: must
  sections:
    all: server/utilities/logging#security
  says: Log messages hold no credentials, personal data or internal details that would help an attacker. A client can recognize the credentials that it supplied itself, in a header, a URL, a variable or an argument.
  broken: a log message contains a credential that the server was given
  help: redact tokens and other secrets before logging

- id: logging.handled-securely
  binds: both
  level: should
  sections:
    all: server/utilities/logging#security
  says: Both sides limit the rate of logs, validate their data, restrict who reads them and watch for sensitive content.
  unobservable: These measures are internal, and finding a rate limit would take a flood.
