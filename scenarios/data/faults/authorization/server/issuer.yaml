name: issuer-without-metadata
description: The issuer publishes no metadata.
breaks: auth.issuer-metadata
when: { revisions: 2025-06-18.. }
authorization:
  issuer: { metadata_at: null }
---
name: issuer-with-slash
description: The issuer adds a slash to its own name.
breaks: auth.issuer-matches
authorization:
  issuer: { metadata: { issuer: "{origin}/" } }
---
name: default-endpoint-missing
description: There is no metadata, and nothing at /token.
breaks: auth.default-endpoints
authorization:
  resource: { metadata_at: null }
  issuer: { cohosted: true, metadata_at: null, metadata: { token_endpoint: null } }
---
name: endpoint-on-plain-http
description: The token endpoint is on plain HTTP.
breaks: auth.issuer-https
when: { revisions: 2025-06-18.. }
authorization:
  issuer: { metadata: { token_endpoint: "http://issuer.invalid/token" } }
---
name: pkce-unadvertised
description: The metadata does not mention PKCE.
breaks: auth.pkce-advertised
authorization:
  issuer: { metadata: { code_challenge_methods_supported: null } }
---
name: no-way-to-register
description: The issuer admits only clients that it knows.
breaks: auth.issuer-offers-registration
when: { revisions: 2025-06-18.. }
authorization:
  issuer: { metadata: { registration_endpoint: null, client_id_metadata_document_supported: null } }
---
name: iss-unsent
description: The issuer does not name itself in its responses.
breaks: auth.iss-sent
authorization:
  issuer: { metadata: { authorization_response_iss_parameter_supported: null }, redirect: { iss: null } }
---
name: iss-unadvertised
description: The issuer sends `iss`, and its metadata does not say so.
breaks: auth.iss-advertised
authorization:
  issuer: { metadata: { authorization_response_iss_parameter_supported: null } }
---
name: verifier-ignored
description: The issuer redeems a code whatever the PKCE verifier.
breaks: auth.issuer-follows-oauth
authorization:
  issuer: { lapses: [ignores-verifier] }
---
name: token-without-type
description: The token response has no `token_type`.
breaks: auth.issuer-follows-oauth
authorization:
  issuer: { token: { token_type: null } }
---
name: open-redirect
description: The issuer redirects to any URI.
breaks: auth.redirect-uri-validated
authorization:
  issuer: { lapses: [redirects-anywhere] }
---
name: refresh-token-kept
description: The issuer never replaces a refresh token.
breaks: auth.refresh-token-rotated
authorization:
  issuer: { lapses: [keeps-refresh-token] }
