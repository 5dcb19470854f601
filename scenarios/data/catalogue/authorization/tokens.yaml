- id: auth.resource-parameter
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25:
      - basic/authorization#resource-parameter-implementation
      - basic/authorization#token-audience-binding-and-validation
      - basic/authorization#access-token-privilege-restriction
      - basic/authorization#canonical-server-uri
    2026-07-28:
      - basic/authorization#resource-parameter-implementation
      - basic/authorization/security-considerations#token-audience-binding-and-validation
      - basic/authorization/security-considerations#access-token-privilege-restriction
      - basic/authorization#canonical-server-uri
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc8707#section-2
  says: Both the authorization request and the token request carry `resource`.
  broken: a request to the authorization server has no `resource`
  help: send the server's URL as `resource` in both requests

- id: auth.resource-identifies-server
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-06-18..: [basic/authorization#resource-parameter-implementation, basic/authorization#canonical-server-uri]
  transports: [http]
  says: The `resource` is an absolute URI, without a fragment, that identifies the MCP server.
  broken: the `resource` does not identify the MCP server
  help: send the `resource` of the protected resource metadata

- id: auth.resource-specific
  binds: client
  level: should
  tags: [authorization]
  sections:
    2025-06-18..: basic/authorization#canonical-server-uri
  transports: [http]
  says: The `resource` is as specific as the client can make it, and has no needless trailing slash.
  broken: the `resource` is less specific than the one that the server published, or is spelt differently
  help: send the `resource` of the protected resource metadata unchanged

- id: auth.resource-case-tolerated
  binds: both
  level: should
  tags: [authorization]
  sections:
    2025-06-18..: basic/authorization#canonical-server-uri
  transports: [http]
  says: A resource URI is accepted with its scheme and host in upper case.
  broken: the {peer} refused a resource URI whose scheme and host are in upper case
  help: parse both URIs before comparing them

- id: auth.bearer-on-every-request
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-03-26..: basic/authorization#token-requirements
  transports: [http]
  says: 'Once it has a token, a client sends it as `Authorization: Bearer` with every request to the server.'
  broken: the client sent a request without its bearer token
  help: add the header to every POST, GET and DELETE

- id: auth.no-token-in-query
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-03-26..: basic/authorization#token-requirements
  transports: [http]
  says: A client never puts an access token in a query string.
  broken: the client put its access token in a URL
  help: send the token in the Authorization header alone

- id: auth.query-token-refused
  binds: server
  level: unclear
  tags: [authorization]
  sections:
    2025-03-26..: basic/authorization#token-requirements
  transports: [http]
  source: https://datatracker.ietf.org/doc/html/draft-ietf-oauth-v2-1-13#section-5.1
  says: A server ignores an access token in the query string, as OAuth 2.1 requires. The MCP specification itself only forbids clients to put one there.
  broken: the server accepted a token from the query string
  help: read the token from the Authorization header alone

- id: auth.only-own-tokens
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25: basic/authorization#token-handling
    2026-07-28: [basic/authorization#token-handling, basic/authorization#refresh-tokens]
  transports: [http]
  says: A client shows the server only access tokens from that server's authorization server, and never a refresh token.
  broken: the client sent the server a token that was not issued for it
  help: send the `access_token` that was issued for this server, and nothing else

- id: auth.unauthorized-status
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#error-handling, basic/authorization#example-authorization-code-grant]
    2025-06-18..: basic/authorization#error-handling
  transports: [http]
  says: A request that needs authorization and has none gets 401.
  broken: a request without a token was refused with a status other than 401
  help: answer 401, which is what makes a host start the sign-in

- id: auth.every-request-checked
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#token-requirements, basic/authorization#token-handling]
    2025-06-18..2025-11-25: [basic/authorization#access-token-privilege-restriction, basic/authorization#token-handling]
    2026-07-28:
      - basic/authorization/security-considerations#access-token-privilege-restriction
      - basic/authorization#token-handling
  transports: [http]
  says: A server checks the token of each request before it serves it. A session id is no substitute.
  broken: the server served a request that had no valid token
  help: check the token on every request, also within a session
  explains: [auth.session-bound-to-user]

- id: auth.session-bound-to-user
  binds: server
  level: note
  tags: [authorization]
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  source: https://modelcontextprotocol.io/specification/2025-11-25/basic/security_best_practices#session-hijacking
  says: A session belongs to the user who opened it, so another user who learns its id cannot act in it.
  broken: one user can end another user's session
  help: store the user (`sub` in a JWT) with each session, and answer 404 when the token of a request is another user's

- id: auth.invalid-token-refused
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#token-handling, basic/authorization#error-handling]
    2025-06-18..2025-11-25:
      - basic/authorization#token-handling
      - basic/authorization#error-handling
      - basic/authorization#access-token-privilege-restriction
    2026-07-28:
      - basic/authorization#token-handling
      - basic/authorization#error-handling
      - basic/authorization/security-considerations#access-token-privilege-restriction
  transports: [http]
  says: A token that is not valid, such as a JWT with a wrong signature, gets 401. A malformed Authorization header gets 400 or 401.
  broken: an invalid token was not answered with 401
  help: validate every token, and answer 401 when that fails

- id: auth.expired-token-refused
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-03-26..: basic/authorization#token-handling
  transports: [http]
  says: A token that has expired gets 401.
  broken: an expired token was not answered with 401
  help: check the expiry on every request

- id: auth.audience-validated
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25:
      - basic/authorization#token-handling
      - basic/authorization#token-audience-binding-and-validation
      - basic/authorization#access-token-privilege-restriction
    2026-07-28:
      - basic/authorization#token-handling
      - basic/authorization/security-considerations#token-audience-binding-and-validation
      - basic/authorization/security-considerations#access-token-privilege-restriction
  transports: [http]
  says: A server accepts only tokens that were issued for it, and answers others with 401.
  broken: a token that was not issued for this server was not answered with 401
  help: check that the token's audience (`aud` in a JWT) is this server's own URL

- id: auth.no-token-passthrough
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25: [basic/authorization#access-token-privilege-restriction, basic/authorization#token-handling]
    2026-07-28:
      - basic/authorization/security-considerations#access-token-privilege-restriction
      - basic/authorization#token-handling
  transports: [http]
  says: A server never forwards its client's token to another service.
  unobservable: What a server sends upstream does not reach its client.

- id: auth.refresh-grant-registered
  binds: client
  level: should
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization#refresh-tokens
  transports: [http]
  says: A client that wants refresh tokens lists `refresh_token` in its `grant_types`.
  broken: the client wants refresh tokens, and did not register that grant
  help: add "refresh_token" to `grant_types`

- id: auth.offline-access-only-if-listed
  binds: client
  level: unclear
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization#refresh-tokens
  transports: [http]
  says: A client asks for the scope `offline_access` only if the authorization server lists it. The specification implies this, and does not state it.
  broken: the client asked for `offline_access`, which the authorization server does not list
  help: look in the authorization server's `scopes_supported` first

- id: auth.refresh-token-not-assumed
  binds: client
  level: must
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization#refresh-tokens
  transports: [http]
  says: A client works without a refresh token when none is issued.
  broken: the client tried to refresh although it was given no refresh token
  help: authorize again when there is no refresh token

- id: auth.offline-access-not-demanded
  binds: server
  level: should
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization#refresh-tokens
  transports: [http]
  says: A server names `offline_access` neither in its challenge nor in its `scopes_supported`.
  broken: the server lists `offline_access` as one of its scopes
  help: remove it from `scopes_supported` and `WWW-Authenticate`; only the authorization server should list it
