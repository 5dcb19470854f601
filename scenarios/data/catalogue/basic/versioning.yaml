- id: versioning.unsupported-version-error
  binds: server
  level: must
  sections:
    2026-07-28: [basic/versioning#protocol-version-negotiation, basic/transports/streamable-http#protocol-version-header]
  says: A request in a revision that the server does not support gets error -32022, with the supported revisions.
  broken: the server did not answer an unsupported revision with -32022 and those that it supports
  help: return -32022 with data.supported and data.requested

- id: versioning.retries-with-supported-version
  binds: client
  level: should
  sections:
    2026-07-28: basic/versioning#protocol-version-negotiation
  says: After -32022, a client retries in a listed revision that it shares, or reports that there is none.
  broken: the client did not move to a revision that the server listed
  help: choose from data.supported and retry

- id: versioning.extension-id-format
  binds: both
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  says: An extension's identifier is a valid `_meta` key with a prefix.
  broken: the {peer} declared an extension with a malformed identifier
  help: write identifiers like com.example/name

- id: versioning.extension-needs-both-sides
  binds: both
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  says: If only one side supports an extension, it keeps to the core protocol or refuses the request with an error.
  broken: the {peer} used an extension that the other side did not declare
  help: check capabilities.extensions first

- id: versioning.extension-fallback-documented
  binds: both
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  says: An extension documents what happens when the other side lacks it.
  unobservable: It concerns documentation, which never shows on the wire.

- id: versioning.stdio-discovers-first
  binds: client
  level: should
  sections:
    2026-07-28: [basic/transports/stdio#backward-compatibility, server/discover#when-to-call, basic/versioning#compatibility-matrix]
  transports: [stdio]
  says: Over stdio, a client's first request is `server/discover`, above all if it also speaks a legacy revision.
  broken: the client did not start with server/discover
  help: probe with server/discover before any other request

- id: versioning.fallback-on-any-error
  binds: client
  level: must
  sections:
    2026-07-28: basic/transports/stdio#backward-compatibility
  transports: [stdio]
  says: A dual-era client falls back to `initialize` on silence and on any error that is not a modern one, not on one code alone.
  broken: the client's fallback to initialize depends on how the probe fails
  help: fall back on every error that is not a modern one, and on a timeout

- id: versioning.no-fallback-on-modern-error
  binds: client
  level: should
  sections:
    2026-07-28: [basic/transports/streamable-http#backward-compatibility, basic/transports/stdio#backward-compatibility, basic/versioning#backward-compatibility-with-initialization-based-versions]
  says: A modern error marks a modern server, so the client corrects its request rather than falling back. Over HTTP it reads the body of a 400 to tell.
  broken: the client fell back to initialize after a modern error
  help: read the error, then retry in a supported revision

- id: versioning.http-falls-back
  binds: client
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#backward-compatibility
  transports: [http]
  says: A dual-era client falls back to `initialize` when a 400 has an empty body or no modern error.
  broken: the dual-era client did not fall back to initialize
  help: treat a 400 without a modern error as a legacy server

- id: versioning.era-remembered
  binds: client
  level: should
  sections:
    2026-07-28: basic/versioning#backward-compatibility-with-initialization-based-versions
  says: A client remembers a server's era for as long as the process or origin lasts.
  broken: the client probed the same server's era again
  help: keep the result of the first probe

- id: versioning.initialize-error-names-versions
  binds: server
  level: should
  sections:
    2026-07-28: basic/versioning#backward-compatibility-with-initialization-based-versions
  says: A server with no legacy revision names its revisions when it refuses `initialize`.
  broken: the server refused initialize without naming the revisions that it supports
  help: list them in the error's message

- id: versioning.legacy-survives-discover
  binds: server
  level: note
  sections:
    ..2025-11-25: basic/lifecycle#initialization
  source: https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/stdio#backward-compatibility
  says: Dual-era hosts send `server/discover` before `initialize`. A legacy server that dies on it, or stays silent, breaks or delays them.
  broken: the legacy server died on, or never answered, server/discover
  help: answer unknown methods with an error, before initialize too

- id: versioning.eras-offer-the-same
  binds: server
  level: note
  sections:
    2026-07-28: basic/versioning#backward-compatibility-with-initialization-based-versions
  says: If a dual-era server offers different things in its two eras, what users get depends on their host.
  broken: the server offers different things in its two eras
  help: serve both eras from the same tools, prompts and resources
