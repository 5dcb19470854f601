- id: auth.challenge-on-401
  binds: server
  level: { ..2025-06-18: must, 2025-11-25..: unclear }
  tags: [authorization]
  sections:
    2025-03-26..2025-06-18: basic/authorization#token-handling
    2025-11-25:
      - basic/authorization#token-handling
      - basic/authorization#protected-resource-metadata-discovery-requirements
    2026-07-28:
      - basic/authorization#token-handling
      - basic/authorization/authorization-server-discovery#protected-resource-metadata-discovery-requirements
  transports: [http]
  source: https://datatracker.ietf.org/doc/html/draft-ietf-oauth-v2-1-13#section-5.3.1
  says: "A 401 response has a well-formed `WWW-Authenticate: Bearer` header, which is called the challenge. OAuth 2.1 requires it, although from 2025-11-25 a client can find the authorization server without it."
  broken: "a 401 response has no valid `WWW-Authenticate: Bearer` header"
  help: 'send `WWW-Authenticate: Bearer resource_metadata="…"` with every 401'

- id: auth.challenge-names-metadata
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-06-18: basic/authorization#authorization-server-location
  transports: [http]
  says: The `WWW-Authenticate` header of a 401 gives the URL of the protected resource metadata, the document that tells a client where to sign in.
  broken: the `WWW-Authenticate` header of a 401 has no `resource_metadata`
  help: add `resource_metadata="…"` to the header, with the URL of your /.well-known/oauth-protected-resource document

- id: auth.resource-metadata
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-06-18: [basic/authorization#authorization-server-location, basic/authorization#overview]
    2025-11-25:
      - basic/authorization#protected-resource-metadata-discovery-requirements
      - basic/authorization#authorization-server-location
      - basic/authorization#overview
    2026-07-28:
      - basic/authorization/authorization-server-discovery#protected-resource-metadata-discovery-requirements
      - basic/authorization/authorization-server-discovery#authorization-server-location
      - basic/authorization#overview
      - basic/authorization#authorization-server-discovery
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc9728#section-3
  says: "A server that needs a token publishes a JSON object that tells clients where to sign in: the protected resource metadata. It is at the URL given in `WWW-Authenticate`, or at a well-known URL."
  broken: the protected resource metadata, which tells clients where to sign in, is missing or malformed
  help: serve JSON with `resource` and `authorization_servers`, without authentication, at /.well-known/oauth-protected-resource followed by the path of your MCP endpoint

- id: auth.resource-metadata-matches
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25: basic/authorization#authorization-server-location
    2026-07-28: basic/authorization/authorization-server-discovery#authorization-server-location
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc9728#section-3.3
  says: The `resource` of the metadata identifies the server that the client is talking to. A server that is reached at a local address and names a public URL gets only a warning, as it may be right there.
  broken: the `resource` in the server's OAuth metadata is not the URL at which it was reached
  help: set `resource` to the URL at which clients reach the server, with no fragment

- id: auth.authorization-servers-listed
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25: basic/authorization#authorization-server-location
    2026-07-28: basic/authorization/authorization-server-discovery#authorization-server-location
  transports: [http]
  says: The resource metadata lists the issuer URL of one authorization server or more.
  broken: the protected resource metadata names no authorization server
  help: list the issuer URL in `authorization_servers`

- id: auth.issuer-metadata
  binds: authorization-server
  level: { 2025-03-26: should, 2025-06-18..: must }
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#overview, basic/authorization#authorization-base-url]
    2025-06-18..: basic/authorization#overview
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc8414#section-2
  says: An authorization server publishes its metadata at a well-known URL. In 2025-03-26 that URL is at the root of the MCP server. From 2025-11-25, an OpenID Connect discovery document is enough.
  broken: the authorization server metadata is missing or malformed
  help: serve `issuer`, `response_types_supported` and the endpoints at /.well-known/oauth-authorization-server

- id: auth.issuer-matches
  binds: authorization-server
  level: must
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25: basic/authorization#overview
    2026-07-28:
      - basic/authorization/authorization-server-discovery#authorization-server-metadata-discovery
      - basic/authorization#overview
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc8414#section-3.3
  says: The `issuer` in the metadata is, character for character, the URL by which the authorization server was named.
  broken: the authorization server metadata names another issuer
  help: make its `issuer` exactly the URL that `authorization_servers` lists in the protected resource metadata, including any trailing slash

- id: auth.default-endpoints
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#overview, basic/authorization#fallbacks-for-servers-without-metadata-discovery]
  transports: [http]
  says: A server without authorization metadata has its endpoints at /authorize and /token.
  broken: the server has no authorization metadata, and lacks a default endpoint
  help: publish the metadata, or serve /authorize and /token at the root
  explains: [auth.issuer-metadata]

- id: auth.client-finds-resource-metadata
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-06-18: [basic/authorization#overview, basic/authorization#authorization-server-location]
    2025-11-25: [basic/authorization#protected-resource-metadata-discovery-requirements, basic/authorization#overview]
    2026-07-28:
      - basic/authorization/authorization-server-discovery#protected-resource-metadata-discovery-requirements
      - basic/authorization#overview
  transports: [http]
  says: A client fetches the protected resource metadata from the URL in `WWW-Authenticate`. From 2025-11-25, if there is none, it tries the well-known URL first with the endpoint's path and then without.
  broken: the client did not look for the protected resource metadata as required
  help: use `resource_metadata` from `WWW-Authenticate`; without it, try /.well-known/oauth-protected-resource/PATH and then /.well-known/oauth-protected-resource

- id: auth.client-checks-resource
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-06-18..: [basic/authorization#overview, basic/authorization#resource-parameter-implementation]
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc9728#section-3.3
  says: A client does not act on resource metadata that describes some other resource.
  broken: the client signed in with metadata that describes another resource
  help: compare `resource` with the server's URL before going on

- id: auth.client-finds-issuer-metadata
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-03-26:
      - basic/authorization#authorization-base-url
      - basic/authorization#overview
      - basic/authorization#fallbacks-for-servers-without-metadata-discovery
    2025-06-18: [basic/authorization#server-metadata-discovery, basic/authorization#overview]
    2025-11-25: [basic/authorization#authorization-server-metadata-discovery, basic/authorization#overview]
    2026-07-28:
      - basic/authorization/authorization-server-discovery#authorization-server-metadata-discovery
      - basic/authorization#overview
  transports: [http]
  says: A client fetches the authorization server's metadata and uses the endpoints in it. From 2025-11-25 it tries the OAuth and the OpenID Connect locations, in the given order.
  broken: the client did not look for the authorization server metadata as required
  help: for an issuer with the path /PATH, try /.well-known/oauth-authorization-server/PATH, then /.well-known/openid-configuration/PATH, then /PATH/.well-known/openid-configuration

- id: auth.client-checks-issuer
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-06-18: basic/authorization#server-metadata-discovery
    2025-11-25: basic/authorization#authorization-server-metadata-discovery
    2026-07-28: basic/authorization/authorization-server-discovery#authorization-server-metadata-discovery
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc8414#section-3.3
  says: A client does not use metadata whose `issuer` differs from the URL by which it was found.
  broken: the client used metadata that names another issuer
  help: compare `issuer` with the URL from `authorization_servers`, as plain strings

- id: auth.client-default-endpoints
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-03-26: basic/authorization#fallbacks-for-servers-without-metadata-discovery
  transports: [http]
  says: Where there is no metadata, a client uses /register, /authorize and /token at the root of the server.
  broken: the client did not fall back to the default endpoints
  help: if there is no metadata, use /register, /authorize and /token at the root of the server's URL

- id: auth.discovery-version-header
  binds: client
  level: should
  tags: [authorization]
  sections:
    2025-03-26: basic/authorization#server-metadata-discovery-headers
  transports: [http]
  says: A client sends `MCP-Protocol-Version` when it asks for authorization metadata.
  broken: the request for metadata has no MCP-Protocol-Version header
  help: add the header to discovery requests
