name: key-without-oauth
description: Wants a token, and publishes nothing about how to get one.
breaks: auth.framework-followed
shows: '(no www-authenticate header)'
tags: [no-sign-in]
authorization:
  resource: { metadata_at: null, scheme: null }
---
name: forbidden-without-token
description: Answers a request without a token with 403.
breaks: auth.unauthorized-status
shows: 'HTTP 403'
authorization:
  resource: { statuses: { absent: 403 } }
---
name: no-challenge
description: Sends 401 without WWW-Authenticate.
breaks: auth.challenge-on-401
shows: '(no www-authenticate header)'
authorization:
  resource: { scheme: null }
---
name: basic-challenge
description: Challenges with the Basic scheme.
breaks: auth.challenge-on-401
shows: 'www-authenticate: Basic'
authorization:
  resource: { scheme: Basic }
---
name: challenge-without-metadata
description: Leaves `resource_metadata` out of the challenge.
breaks: auth.challenge-names-metadata
shows: 'www-authenticate: Bearer scope="mcp:basic"'
authorization:
  resource: { challenge: { resource_metadata: null } }
---
name: challenge-without-scope
description: Leaves `scope` out of the challenge.
breaks: auth.challenge-names-scope
shows: 'www-authenticate: Bearer resource_metadata='
authorization:
  resource: { challenge: { scope: null } }
---
name: challenge-points-nowhere
description: Names resource metadata at a URL that has none.
breaks: auth.resource-metadata
shows: 'http://127.0.0.1:'
authorization:
  resource: { challenge: { resource_metadata: "{origin}/metadata.json" } }
---
name: metadata-without-resource
description: Leaves `resource` out of its metadata.
breaks: auth.resource-metadata
shows: '{"authorization_servers":'
authorization:
  resource: { metadata: { resource: null } }
---
name: metadata-of-another-resource
description: Publishes the metadata of another server.
breaks: auth.resource-metadata-matches
shows: '"resource":"https://another-resource.invalid/mcp"'
authorization:
  resource: { metadata: { resource: "https://another-resource.invalid/mcp" } }
---
name: no-authorization-servers
description: Lists no authorization server.
breaks: auth.authorization-servers-listed
shows: '"authorization_servers":[]'
authorization:
  resource: { metadata: { authorization_servers: [] } }
---
name: offline-access-demanded
description: Lists `offline_access` among its own scopes.
breaks: auth.offline-access-not-demanded
shows: '"offline_access"'
authorization:
  resource: { metadata: { scopes_supported: ["mcp:basic", offline_access] } }
---
name: session-needs-no-token
description: Checks the token only when a session opens.
breaks: auth.every-request-checked
shows: 'HTTP 200'
when: { revisions: legacy }
authorization:
  resource: { lapses: [trusts-sessions] }
---
name: any-token-accepted
description: Serves a request with any token.
breaks: auth.invalid-token-refused
shows: 'HTTP 200'
authorization:
  resource: { statuses: { invalid: 200 } }
---
name: invalid-token-crashes
description: Answers an invalid token with 500.
breaks: auth.invalid-token-refused
shows: 'HTTP 500'
authorization:
  resource: { statuses: { invalid: 500 } }
---
name: expiry-ignored
description: Serves a request whose token has expired.
breaks: auth.expired-token-refused
shows: 'HTTP 200'
authorization:
  resource: { statuses: { expired: 200 } }
---
name: audience-ignored
description: Serves a request whose token is for another resource.
breaks: auth.audience-validated
shows: 'HTTP 200'
authorization:
  resource: { statuses: { audience: 200 } }
---
name: token-taken-from-query
description: Accepts a token in the query string.
breaks: auth.query-token-refused
shows: 'HTTP 200'
authorization:
  resource: { lapses: [takes-query-token] }
---
name: narrow-token-unauthorized
description: Answers a token that lacks a scope with 401.
breaks: auth.insufficient-scope-status
shows: 'HTTP 401'
authorization:
  resource: { statuses: { scope: 401 } }
---
name: needed-scope-untold
description: Does not say which scope a 403 is about.
breaks: auth.insufficient-scope-challenge
shows: 'www-authenticate: Bearer error="insufficient_scope"'
authorization:
  resource: { scope_challenge: { scope: null } }
---
name: signature-unchecked
description: Decodes a JWT, and does not verify its signature.
breaks: auth.invalid-token-refused
shows: 'HTTP 200'
authorization:
  resource: { lapses: [ignores-signatures] }
---
name: unsigned-token-accepted
description: Verifies a signature only if the JWT has one.
breaks: auth.invalid-token-refused
shows: 'HTTP 200'
authorization:
  resource: { lapses: [takes-unsigned-tokens] }
---
name: token-checked-once
description: Validates the token when a session opens, and takes any token afterwards.
breaks: auth.every-request-checked
shows: 'HTTP 200'
when: { revisions: legacy }
authorization:
  resource: { lapses: [checks-token-once] }
---
name: session-shared
description: Lets any user act in any session.
breaks: auth.session-bound-to-user
shows: 'HTTP 20'
when: { revisions: legacy }
authorization:
  resource: { lapses: [shares-sessions] }
---
name: audience-optional
description: Checks the audience only if the token names one.
breaks: auth.audience-validated
shows: 'HTTP 200'
authorization:
  resource: { lapses: [audience-optional] }
---
name: audience-by-prefix
description: Accepts any audience that starts with the server's URL.
breaks: auth.audience-validated
shows: 'HTTP 200'
authorization:
  resource: { lapses: [audience-by-prefix] }
---
name: every-refusal-forbidden
description: Answers 403 whatever is wrong with the token.
breaks: auth.unauthorized-status
shows: 'HTTP 403'
authorization:
  resource: { statuses: { absent: 403, invalid: 403, expired: 403, audience: 403 } }
---
name: verifier-throws
description: Answers every token that fails validation with 500.
breaks: auth.invalid-token-refused
shows: 'HTTP 500'
authorization:
  resource: { statuses: { invalid: 500, expired: 500, audience: 500 } }
---
name: resource-on-other-port
description: Names another port as its own.
breaks: auth.resource-metadata-matches
shows: '"resource":"http://127.0.0.1:1/mcp"'
authorization:
  resource: { metadata: { resource: "http://127.0.0.1:1/mcp" } }
