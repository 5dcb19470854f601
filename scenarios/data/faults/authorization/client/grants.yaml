# Clients that sign in wrongly. The keys are described in ../../client/README.md.

- name: challenged-scope-ignored
  description: Asks for another scope than the one in the challenge.
  breaks: auth.challenged-scope-requested
  shows: 'scope=mcp:basic:all'
  in: auth/scope-from-www-authenticate
  edits:
    - { to: /authorize, fields: { scope: "{scope}:all" } }

- name: scope-invented
  description: Asks for a scope when none is named.
  breaks: auth.scope-selection
  shows: 'scope=everything'
  in: auth/scope-omitted-when-undefined
  edits:
    - { to: /authorize, fields: { scope: everything } }

- name: no-step-up
  description: Gives up at a 403.
  breaks: auth.step-up
  shows: 'www-authenticate: Bearer error="insufficient_scope"'
  in: auth/scope-step-up
  habits: [gives-up-at-403]

- name: earlier-scopes-dropped
  description: Asks only for the scope in the latest challenge.
  breaks: auth.step-up-keeps-scopes
  shows: 'scope=mcp:write'
  in: auth/scope-step-up
  habits: [forgets-scopes]

- name: endless-step-up
  description: Authorizes again and again.
  breaks: auth.retry-limit
  shows: '/token'
  in: auth/scope-retry-limit
  habits: [keeps-trying]

- name: no-resource-in-token-request
  description: Sends `resource` only in the authorization request.
  breaks: auth.resource-parameter
  shows: '(no resource parameter)'
  in: auth/metadata-default
  edits:
    - { to: /token, fields: { resource: null } }

- name: issuer-as-resource
  description: Names the authorization server as the resource.
  breaks: auth.resource-identifies-server
  shows: 'resource=http://127.0.0.1:'
  in: auth/metadata-default
  edits:
    - { to: /token, fields: { resource: "{origin}" } }

- name: resource-with-slash
  description: Adds a slash to the resource.
  breaks: auth.resource-specific
  shows: 'resource=http://127.0.0.1:'
  in: auth/metadata-default
  edits:
    - { to: /token, fields: { resource: "{resource}/" } }

- name: plain-pkce
  description: Uses the `plain` method of PKCE.
  breaks: auth.pkce
  shows: 'code_challenge_method=plain'
  in: auth/metadata-default
  edits:
    - { to: /authorize, fields: { code_challenge_method: plain } }

- name: verifier-lost
  description: Redeems its code without the verifier.
  breaks: auth.pkce
  shows: '(no code_verifier parameter)'
  in: auth/metadata-default
  edits:
    - { to: /token, fields: { code_verifier: null } }

- name: pkce-assumed
  description: Goes on although the metadata does not mention PKCE.
  breaks: auth.pkce-support-verified
  shows: '/authorize'
  in: auth/pkce-not-advertised
  edits:
    - { to: /.well-known/oauth-authorization-server, reads: { code_challenge_methods_supported: [S256] } }

- name: no-state
  description: Sends no `state`.
  breaks: auth.state-verified
  shows: '(no state parameter)'
  in: auth/state-mismatch
  edits:
    - { to: /authorize, fields: { state: null }, reads: { state: "{state}" } }

- name: state-unchecked
  description: Redeems a code that came with another `state`.
  breaks: auth.state-verified
  shows: '/token'
  in: auth/state-mismatch
  edits:
    - { to: /authorize, reads: { state: "{state}" } }

- name: iss-unchecked
  description: Redeems a code that came from another issuer.
  breaks: auth.iss-validated
  shows: '/token'
  in: auth/iss-wrong-issuer
  edits:
    - { to: /authorize, reads: { iss: "{origin}" } }

- name: refresh-grant-unregistered
  description: Asks for `offline_access` without having registered the grant.
  breaks: auth.refresh-grant-registered
  shows: '"grant_types":["authorization_code"]'
  in: auth/offline-access-scope
  edits:
    - { to: /register, fields: { grant_types: [authorization_code] } }
    - { to: /authorize, fields: { scope: "{scope} offline_access" } }

- name: offline-access-always
  description: Asks for `offline_access` whatever the issuer lists.
  breaks: auth.offline-access-only-if-listed
  shows: 'scope=mcp:basic offline_access'
  in: auth/offline-access-not-supported
  edits:
    - { to: /authorize, fields: { scope: "{scope} offline_access" } }

- name: refresh-token-assumed
  description: Tries to refresh without a refresh token.
  breaks: auth.refresh-token-not-assumed
  shows: 'grant_type=refresh_token'
  in: auth/token-expires-without-refresh
  edits:
    - { to: /token, reads: { refresh_token: undefined } }

- name: token-without-scheme
  description: Leaves `Bearer` out of the header.
  breaks: auth.bearer-on-every-request
  shows: 'authorization: …'
  in: auth/metadata-default
  edits:
    - { to: /mcp, headers: { authorization: "{access_token}" } }

- name: token-in-query
  description: Puts its token in the URL.
  breaks: auth.no-token-in-query
  shows: 'access_token=…'
  in: auth/metadata-default
  edits:
    - { to: /mcp, query: { access_token: "{access_token}" } }

- name: refresh-token-as-bearer
  description: Shows the server its refresh token.
  breaks: auth.only-own-tokens
  shows: 'authorization: …'
  in: auth/metadata-default
  edits:
    - { to: /mcp, headers: { authorization: "Bearer {refresh_token}" } }

- name: state-optional
  description: Checks `state` only if the response has one.
  breaks: auth.state-verified
  shows: '/token'
  in: auth/state-missing
  edits:
    - { to: /authorize, reads: { state: "{state}" } }

- name: one-verifier-for-all
  description: Uses the same PKCE verifier in every authorization.
  breaks: auth.pkce
  shows: 'code_verifier=…'
  in: auth/scope-step-up
  edits:
    - { to: /authorize, fields: { code_challenge: ai2Cw6eTYRgGtlDE4KZYdPvdHXvaWSY8vlRUKUylbz4 } }
    - { to: /token, fields: { code_verifier: the-same-verifier-in-every-single-authorization } }

- name: foreign-error-shown
  description: Shows the error of a response without looking at its `iss`.
  breaks: auth.foreign-error-ignored
  shows: 'words that no user should see'
  in: auth/iss-wrong-in-error
  edits:
    - { to: /authorize, reads: { iss: "{origin}" } }
