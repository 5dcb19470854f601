- id: meta.key-format
  binds: both
  level: must
  sections:
    2025-06-18..: basic#_meta
  says: A `_meta` key is an optional prefix and a name. A prefix is dotted labels and a slash; a label starts with a letter and ends with a letter or digit. A name, unless empty, starts and ends with a letter or digit, and may also hold hyphens, underscores and dots.
  broken: the {peer} used a malformed _meta key
  help: write keys like com.example/name

- id: meta.prefix-reverse-dns
  binds: both
  level: should
  sections:
    2025-11-25..: basic#_meta
  says: A key's prefix is a domain name in reverse order.
  broken: the {peer} used a _meta prefix that is not in reverse DNS order
  help: write com.example/ rather than example.com/

- id: meta.reserved-prefix
  binds: both
  level: unclear
  sections:
    2025-06-18..: basic#_meta
  says: A `_meta` prefix whose second label is `mcp` or `modelcontextprotocol` is reserved for the specification and its official extensions. In 2025-06-18, that label may be anywhere but last.
  broken: the {peer} made up a _meta key under a prefix that MCP reserves
  help: use a prefix of your own domain

- id: meta.no-assumptions-about-reserved-keys
  binds: both
  level: must
  sections:
    2025-06-18..: basic#_meta
  says: A peer makes no assumptions about the values of reserved `_meta` keys, so it does not fail on one that it does not know.
  broken: the {peer} failed on a _meta key that it does not know
  help: ignore _meta entries that you do not use

- id: meta.required-fields-sent
  binds: client
  level: must
  sections:
    2026-07-28: [basic#_meta, basic/patterns/mrtr, server/tools, server/resources, server/prompts, server/utilities/completion, server/utilities/pagination]
  says: Every request's `_meta` gives the protocol version and the client's capabilities.
  broken: the client sent a request without the required _meta fields
  help: add io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities

- id: meta.missing-fields-refused
  binds: server
  level: must
  sections:
    2026-07-28: basic#_meta
  says: A request that lacks a required `_meta` field gets error -32602, with status 400 over HTTP.
  broken: the server did not refuse a request without required _meta fields with -32602 (and 400 over HTTP)
  help: answer -32602 to every request whose _meta lacks protocolVersion or clientCapabilities, also after earlier ones had them

- id: meta.client-info-sent
  binds: client
  level: should
  sections:
    2026-07-28: basic#_meta
  says: A client names itself in every request's `_meta`, unless configured not to.
  broken: the client sent a request without clientInfo
  help: add io.modelcontextprotocol/clientInfo to _meta

- id: meta.client-info-optional
  binds: server
  level: must
  sections:
    2026-07-28: basic#_meta
  says: A request is valid without `clientInfo` in its `_meta`, so a server serves it.
  broken: the server failed on a request without clientInfo, which is optional
  help: make io.modelcontextprotocol/clientInfo optional; only protocolVersion and clientCapabilities are required

- id: meta.missing-capability-error
  binds: server
  level: must
  sections:
    2026-07-28: basic#_meta
  says: A server relies on no undeclared capability. A request that needs one gets error -32021 with `data.requiredCapabilities`, and status 400 over HTTP.
  broken: the server did not report a missing client capability properly
  help: answer -32021 with data.requiredCapabilities, and 400 over HTTP

- id: meta.server-info-sent
  binds: server
  level: should
  sections:
    2026-07-28: [basic#_meta, server/discover#discoverresult]
  says: A server names itself in every result's `_meta`, unless configured not to.
  broken: the server sent a result without serverInfo
  help: put your name and version in each result, under _meta["io.modelcontextprotocol/serverInfo"]

- id: meta.identity-does-not-change-behavior
  binds: both
  level: should
  sections:
    2026-07-28: [basic#_meta, server/discover#discoverresult]
  says: Neither behavior nor a security decision depends on the name and version that the other side reports.
  broken: the {peer} behaved differently when only the other side's name or version changed
  help: use clientInfo and serverInfo only for display and logs

- id: meta.trace-context-format
  binds: both
  level: must
  sections:
    2026-07-28: basic#_meta
  source: https://www.w3.org/TR/trace-context/
  says: "`traceparent`, `tracestate` and `baggage` in `_meta` have their W3C formats."
  broken: the {peer} sent malformed trace context in _meta
  help: let an OpenTelemetry propagator write these values
