- id: auth.challenge-names-scope
  binds: server
  level: should
  tags: [authorization]
  sections:
    2025-11-25: basic/authorization#protected-resource-metadata-discovery-requirements
    2026-07-28: basic/authorization#scope-selection-strategy
  transports: [http]
  says: The `WWW-Authenticate` header of a 401 names the scopes that the request needs.
  broken: the `WWW-Authenticate` header of a 401 has no `scope`
  help: add `scope="…"` to the header, with the scopes that the request needs

- id: auth.challenged-scope-requested
  binds: client
  level: unclear
  tags: [authorization]
  sections:
    2025-11-25:
      - basic/authorization#protected-resource-metadata-discovery-requirements
      - basic/authorization#scope-selection-strategy
    2026-07-28: basic/authorization#scope-selection-strategy
  transports: [http]
  says: A client asks for the scopes in the server's `WWW-Authenticate` header, whatever `scopes_supported` lists. One passage makes this a MUST and another a SHOULD.
  broken: the client did not ask for the scopes that `WWW-Authenticate` named
  help: request the `scope` from that header when there is one
  explains: [auth.step-up]

- id: auth.scope-selection
  binds: client
  level: should
  tags: [authorization]
  sections:
    2025-11-25:
      - basic/authorization#scope-selection-strategy
      - basic/authorization#protected-resource-metadata-discovery-requirements
    2026-07-28: basic/authorization#scope-selection-strategy
  transports: [http]
  says: "A client asks for no more scopes than it needs: those in `WWW-Authenticate`, or else those in the resource metadata, or else none."
  broken: the client chose other scopes than the server indicated
  help: if `WWW-Authenticate` has no `scope`, request all of `scopes_supported`; if that is absent too, leave `scope` out

- id: auth.scopes-consistent
  binds: server
  level: should
  tags: [authorization]
  sections:
    2025-11-25:
      - basic/authorization#protected-resource-metadata-discovery-requirements
      - basic/authorization#runtime-insufficient-scope-errors
    2026-07-28: [basic/authorization#scope-selection-strategy, basic/authorization#runtime-insufficient-scope-errors]
  transports: [http]
  says: A server decides consistently which scopes it asks for, and avoids making users authorize again and again.
  unobservable: The specification gives no measure of consistency, and lets the sets differ freely.

- id: auth.insufficient-scope-status
  binds: server
  level: { ..2025-06-18: must, 2025-11-25..: unclear }
  tags: [authorization]
  sections:
    2025-03-26..2025-06-18: basic/authorization#error-handling
    2025-11-25..: [basic/authorization#error-handling, basic/authorization#runtime-insufficient-scope-errors]
  transports: [http]
  says: A valid token that lacks a needed scope gets 403. From 2025-11-25, one passage makes this a MUST and another a SHOULD.
  broken: a token with too little scope was refused with a status other than 403
  help: answer 403, and keep 401 for tokens that are absent or invalid

- id: auth.insufficient-scope-challenge
  binds: server
  level: should
  tags: [authorization]
  sections:
    2025-11-25..: basic/authorization#runtime-insufficient-scope-errors
  transports: [http]
  says: A 403 for lack of scope has a Bearer challenge with `error="insufficient_scope"`, `resource_metadata`, and all the scopes that the request needs.
  broken: a 403 does not tell the client how to get more scope
  help: 'send `WWW-Authenticate: Bearer error="insufficient_scope", scope="…", resource_metadata="…"`'

- id: auth.scope-hierarchies
  binds: server
  level: must
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization#step-up-authorization-flow
  transports: [http]
  says: A server accepts a broad scope in place of the narrower ones that it implies.
  unobservable: Which scope implies which is the server's own knowledge, and is published nowhere.

- id: auth.step-up
  binds: client
  level: should
  tags: [authorization]
  sections:
    2025-11-25..: basic/authorization#step-up-authorization-flow
  transports: [http]
  says: When a request gets `insufficient_scope`, a client that acts for a user authorizes again, with the scopes that the response names.
  broken: the client did not ask for the scope that a 403 demanded
  help: on 403 with `insufficient_scope`, authorize again and repeat the request

- id: auth.step-up-keeps-scopes
  binds: client
  level: should
  tags: [authorization]
  sections:
    2026-07-28: [basic/authorization#step-up-authorization-flow, basic/authorization#scope-selection-strategy]
  transports: [http]
  says: When it authorizes again, a client asks for its earlier scopes as well as the new ones.
  broken: the client dropped earlier scopes when it asked for more
  help: request the earlier scopes together with those that the 403 names

- id: auth.retry-limit
  binds: client
  level: should
  tags: [authorization]
  sections:
    2025-11-25..: basic/authorization#step-up-authorization-flow
  transports: [http]
  says: A client gives up after a few authorizations that do not help.
  broken: the client kept authorizing for a request that is always refused
  help: count the attempts for each operation, and stop after three
