- id: versioning.unsupported-version-error
  binds: server
  level: must
  sections:
    2026-07-28: [basic/versioning#protocol-version-negotiation, basic/transports/streamable-http#protocol-version-header]
  says: A request in a revision that the server does not support gets error -32022, with the supported revisions.
  broken: the server did not answer an unsupported revision with error -32022 and a list of those that it supports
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
  says: Over stdio, a client's first request is `server/discover`. That matters most if it also supports revisions before 2026-07-28.
  broken: the client did not start with server/discover
  help: send server/discover before any other request

- id: versioning.fallback-on-any-error
  binds: client
  level: must
  sections:
    2026-07-28: basic/transports/stdio#backward-compatibility
  transports: [stdio]
  says: A client that also supports older revisions falls back to `initialize` if `server/discover` times out, or gets any error other than those that 2026-07-28 defines.
  broken: the client falls back to initialize after only some failures of server/discover
  help: fall back on a timeout, and on every error other than -32020, -32021 and -32022

- id: versioning.no-fallback-on-modern-error
  binds: client
  level: should
  sections:
    2026-07-28: [basic/transports/streamable-http#backward-compatibility, basic/transports/stdio#backward-compatibility, basic/versioning#backward-compatibility-with-initialization-based-versions]
  says: An error that 2026-07-28 defines shows that the server supports such a revision, so the client corrects its request and does not fall back to `initialize`. Over HTTP it reads the body of a 400 to tell.
  broken: the client fell back to initialize after an error that only a 2026-07-28 server sends
  help: read the error, then retry in a supported revision

- id: versioning.http-falls-back
  binds: client
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#backward-compatibility
  transports: [http]
  says: A client that also supports older revisions falls back to `initialize` when a 400 has none of the errors that 2026-07-28 defines.
  broken: the client did not fall back to initialize for an older server
  help: send initialize after a 400 whose body has none of the errors -32020, -32021 and -32022

- id: versioning.era-remembered
  binds: client
  level: should
  sections:
    2026-07-28: basic/versioning#backward-compatibility-with-initialization-based-versions
  says: A client remembers whether a server uses `initialize`, for as long as the server's process or origin lasts.
  broken: the client tested again whether the same server uses initialize
  help: remember the result of the first test

- id: versioning.initialize-error-names-versions
  binds: server
  level: should
  sections:
    2026-07-28: basic/versioning#backward-compatibility-with-initialization-based-versions
  says: A server that supports no revision before 2026-07-28 names its revisions when it refuses `initialize`.
  broken: the server refused initialize without naming the revisions that it supports
  help: list them in the error's message

- id: versioning.legacy-survives-discover
  binds: server
  level: note
  sections:
    ..2025-11-25: basic/lifecycle#initialization
  source: https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/stdio#backward-compatibility
  says: Hosts that support 2026-07-28 send `server/discover` before `initialize`. An older server that exits on it, or never answers, breaks or delays them.
  broken: the server exited or did not answer when server/discover came before initialize
  help: answer unknown methods with error -32601, even before initialize

- id: versioning.eras-offer-the-same
  binds: server
  level: note
  sections:
    2026-07-28: basic/versioning#backward-compatibility-with-initialization-based-versions
  says: A server that supports both 2026-07-28 and older revisions offers the same things in each. Otherwise what users get depends on their host.
  broken: the server offers different things in 2026-07-28 than in older revisions
  help: serve every revision from the same tools, prompts and resources
