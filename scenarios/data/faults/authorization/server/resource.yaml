name: key-without-oauth
description: Wants a token, and publishes nothing about how to get one.
breaks: auth.framework-followed
tags: [no-sign-in]
authorization:
  resource: { metadata_at: null, scheme: null }
---
name: forbidden-without-token
description: Answers a request without a token with 403.
breaks: auth.unauthorized-status
authorization:
  resource: { statuses: { absent: 403 } }
---
name: no-challenge
description: Sends 401 without WWW-Authenticate.
breaks: auth.challenge-on-401
authorization:
  resource: { scheme: null }
---
name: basic-challenge
description: Challenges with the Basic scheme.
breaks: auth.challenge-on-401
authorization:
  resource: { scheme: Basic }
---
name: challenge-without-metadata
description: Leaves `resource_metadata` out of the challenge.
breaks: auth.challenge-names-metadata
authorization:
  resource: { challenge: { resource_metadata: null } }
---
name: challenge-without-scope
description: Leaves `scope` out of the challenge.
breaks: auth.challenge-names-scope
authorization:
  resource: { challenge: { scope: null } }
---
name: challenge-points-nowhere
description: Names resource metadata at a URL that has none.
breaks: auth.resource-metadata
authorization:
  resource: { challenge: { resource_metadata: "{origin}/metadata.json" } }
---
name: metadata-without-resource
description: Leaves `resource` out of its metadata.
breaks: auth.resource-metadata
authorization:
  resource: { metadata: { resource: null } }
---
name: metadata-of-another-resource
description: Publishes the metadata of another server.
breaks: auth.resource-metadata-matches
authorization:
  resource: { metadata: { resource: "https://another-resource.invalid/mcp" } }
---
name: no-authorization-servers
description: Lists no authorization server.
breaks: auth.authorization-servers-listed
authorization:
  resource: { metadata: { authorization_servers: [] } }
---
name: offline-access-demanded
description: Lists `offline_access` among its own scopes.
breaks: auth.offline-access-not-demanded
authorization:
  resource: { metadata: { scopes_supported: ["mcp:basic", offline_access] } }
---
name: session-needs-no-token
description: Checks the token only when a session opens.
breaks: auth.every-request-checked
when: { revisions: legacy }
authorization:
  resource: { lapses: [trusts-sessions] }
---
name: any-token-accepted
description: Serves a request with any token.
breaks: auth.invalid-token-refused
authorization:
  resource: { statuses: { invalid: 200 } }
---
name: invalid-token-crashes
description: Answers an invalid token with 500.
breaks: auth.invalid-token-refused
authorization:
  resource: { statuses: { invalid: 500 } }
---
name: expiry-ignored
description: Serves a request whose token has expired.
breaks: auth.expired-token-refused
authorization:
  resource: { statuses: { expired: 200 } }
---
name: audience-ignored
description: Serves a request whose token is for another resource.
breaks: auth.audience-validated
authorization:
  resource: { statuses: { audience: 200 } }
---
name: token-taken-from-query
description: Accepts a token in the query string.
breaks: auth.query-token-refused
authorization:
  resource: { lapses: [takes-query-token] }
---
name: narrow-token-unauthorized
description: Answers a token that lacks a scope with 401.
breaks: auth.insufficient-scope-status
authorization:
  resource: { statuses: { scope: 401 } }
---
name: needed-scope-untold
description: Does not say which scope a 403 is about.
breaks: auth.insufficient-scope-challenge
authorization:
  resource: { scope_challenge: { scope: null } }
