- id: transports.custom-keeps-protocol
  binds: both
  level: must
  sections:
    ..2025-11-25: basic/transports#custom-transports
    2026-07-28: basic/transports#custom-transports
  says: A custom transport keeps the JSON-RPC format and the lifecycle or, from 2026-07-28, the message patterns and per-request metadata.
  unobservable: A peer on a standard transport cannot reach a custom one.

- id: transports.custom-documented
  binds: both
  level: should
  sections:
    all: basic/transports#custom-transports
  says: A custom transport documents how it connects and exchanges messages.
  unobservable: It concerns documentation, which never shows on the wire.

- id: transports.custom-reuses-stdio-framing
  binds: both
  level: should
  sections:
    2026-07-28: [basic/transports#custom-transports, basic/transports/stdio]
  says: A custom transport over a reliable byte stream frames messages as stdio does.
  unobservable: A peer on a standard transport cannot reach a custom one.

- id: transports.http-uses-mcp-authorization
  binds: both
  level: should
  sections:
    2025-03-26..: basic#auth
  transports: [http]
  says: Authorization over HTTP follows the specification's framework.
  unobservable: The same section allows custom schemes by agreement, and the wire does not show what was agreed.

- id: transports.stdio-credentials-from-environment
  binds: both
  level: should
  sections:
    2025-03-26..: basic#auth
  transports: [stdio]
  says: Over stdio, credentials come from the environment, not from the authorization framework.
  unobservable: Where a process gets its credentials does not show on its standard streams.
