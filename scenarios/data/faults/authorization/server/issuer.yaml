name: issuer-without-metadata
description: The issuer publishes no metadata.
breaks: auth.issuer-metadata
shows: 'HTTP 404'
when: { revisions: 2025-06-18.. }
authorization:
  issuer: { metadata_at: null }
---
name: issuer-with-slash
description: The issuer adds a slash to its own name.
breaks: auth.issuer-matches
shows: '"issuer":"http://127.0.0.1:'
authorization:
  issuer: { metadata: { issuer: "{origin}/" } }
---
name: default-endpoint-missing
description: There is no metadata, and nothing at /token.
breaks: auth.default-endpoints
shows: 'HTTP 404'
authorization:
  resource: { metadata_at: null }
  issuer: { cohosted: true, metadata_at: null, metadata: { token_endpoint: null } }
---
name: endpoint-on-plain-http
description: The token endpoint is on plain HTTP.
breaks: auth.issuer-https
shows: '"token_endpoint":"http://issuer.invalid/token"'
when: { revisions: 2025-06-18.. }
authorization:
  issuer: { metadata: { token_endpoint: "http://issuer.invalid/token" } }
---
name: pkce-unadvertised
description: The metadata does not mention PKCE.
breaks: auth.pkce-advertised
shows: '{"issuer":'
authorization:
  issuer: { metadata: { code_challenge_methods_supported: null } }
---
name: no-way-to-register
description: The issuer admits only clients that it knows.
breaks: auth.issuer-offers-registration
shows: '{"issuer":'
when: { revisions: 2025-06-18.. }
authorization:
  issuer: { metadata: { registration_endpoint: null, client_id_metadata_document_supported: null } }
---
name: iss-unsent
description: The issuer does not name itself in its responses.
breaks: auth.iss-sent
shows: '{"issuer":'
authorization:
  issuer: { metadata: { authorization_response_iss_parameter_supported: null }, redirect: { iss: null } }
---
name: iss-unadvertised
description: The issuer sends `iss`, and its metadata does not say so.
breaks: auth.iss-advertised
shows: 'iss=http://127.0.0.1:'
authorization:
  issuer: { metadata: { authorization_response_iss_parameter_supported: null } }
---
name: verifier-ignored
description: The issuer redeems a code whatever the PKCE verifier.
breaks: auth.issuer-follows-oauth
shows: '"access_token":"…"'
authorization:
  issuer: { lapses: [ignores-verifier] }
---
name: token-without-type
description: The token response has no `token_type`.
breaks: auth.issuer-follows-oauth
shows: '{"scope":"mcp:basic","access_token":"…","expires_in"'
authorization:
  issuer: { token: { token_type: null } }
---
name: open-redirect
description: The issuer redirects to any URI.
breaks: auth.redirect-uri-validated
shows: 'HTTP 302'
authorization:
  issuer: { lapses: [redirects-anywhere] }
---
name: refresh-token-kept
description: The issuer never replaces a refresh token.
breaks: auth.refresh-token-rotated
shows: '"refresh_token":"…"'
authorization:
  issuer: { lapses: [keeps-refresh-token] }
---
name: verifier-optional
description: The issuer checks the PKCE verifier only if one is sent.
breaks: auth.issuer-follows-oauth
shows: '"access_token":"…"'
authorization:
  issuer: { lapses: [verifier-optional] }
---
name: code-kept
description: The issuer redeems one code many times.
breaks: auth.issuer-follows-oauth
shows: '"access_token":"…"'
authorization:
  issuer: { lapses: [keeps-codes] }
---
name: redirect-by-prefix
description: The issuer redirects to any URI that starts with a registered one.
breaks: auth.redirect-uri-validated
shows: 'HTTP 302'
authorization:
  issuer: { lapses: [redirects-by-prefix] }
---
name: upper-case-resource-unknown
description: The issuer takes a resource in upper case for another one.
breaks: auth.resource-case-tolerated
shows: '"error":"invalid_target"'
authorization:
  issuer: { lapses: [compares-resource-as-text] }
---
name: token-for-a-year
description: The issuer gives out access tokens that last a year.
breaks: auth.short-lived-tokens
shows: '"expires_in":31536000'
authorization:
  issuer: { token: { expires_in: 31536000 } }
