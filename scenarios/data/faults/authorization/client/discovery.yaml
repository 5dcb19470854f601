# Clients that sign in wrongly. The keys are described in ../../client/README.md.

- name: code-never-redeemed
  description: Stops once it has a code.
  breaks: auth.client-signs-in
  shows: 'code=…'
  in: auth/metadata-default
  edits:
    - { to: /token, dropped: true }

- name: challenge-unread
  description: Looks for resource metadata only at the well-known URLs.
  breaks: auth.client-finds-resource-metadata
  shows: 'www-authenticate: Bearer resource_metadata='
  in: auth/metadata-var3
  edits:
    - { to: /location.json, dropped: true }

- name: root-metadata-first
  description: Tries the root before the path of the endpoint.
  breaks: auth.client-finds-resource-metadata
  shows: '/.well-known/oauth-protected-resource'
  in: auth/metadata-var2
  edits:
    - { to: /.well-known/oauth-protected-resource/mcp, path: /.well-known/oauth-protected-resource }
    - { to: /.well-known/oauth-protected-resource, path: /.well-known/oauth-protected-resource/mcp }

- name: resource-unchecked
  description: Acts on the metadata of another resource.
  breaks: auth.client-checks-resource
  shows: '/authorize'
  in: auth/resource-mismatch
  edits:
    - { to: /.well-known/oauth-protected-resource/mcp, reads: { resource: "{origin}/mcp" } }

- name: resource-compared-as-text
  description: Takes a resource in upper case for another one.
  breaks: auth.resource-case-tolerated
  shows: '"resource":"HTTP://127.0.0.1:'
  in: auth/resource-in-upper-case
  edits:
    - { to: /mcp, if_reply_has: "HTTP://", reads: { resource: "https://another-resource.invalid" } }

- name: no-openid-discovery
  description: Does not know OpenID Connect discovery.
  breaks: auth.client-finds-issuer-metadata
  shows: '"authorization_servers":["http://127.0.0.1:'
  in: auth/metadata-var1
  edits:
    - { to: /openid-configuration, dropped: true }

- name: openid-discovery-first
  description: Tries OpenID Connect discovery first.
  breaks: auth.client-finds-issuer-metadata
  shows: '/.well-known/openid-configuration'
  in: auth/metadata-var1
  edits:
    - { to: /.well-known/oauth-authorization-server, path: /.well-known/openid-configuration }
    - { to: /.well-known/openid-configuration, path: /.well-known/oauth-authorization-server }

- name: issuer-unchecked
  description: Uses metadata that names another issuer.
  breaks: auth.client-checks-issuer
  shows: '/register'
  in: auth/metadata-issuer-mismatch
  edits:
    - { to: /.well-known/oauth-authorization-server, reads: { issuer: "{origin}" } }

- name: defaults-below-endpoint
  description: Looks for the default endpoints below the server's path.
  breaks: auth.client-default-endpoints
  shows: '/mcp/register'
  in: auth/2025-03-26-oauth-endpoint-fallback
  edits:
    - { to: /register, path: /mcp/register }

- name: discovery-without-version
  description: Asks for metadata without a protocol version.
  breaks: auth.discovery-version-header
  shows: '(no mcp-protocol-version header)'
  in: auth/2025-03-26-oauth-metadata-backcompat
  edits:
    - { to: /.well-known/oauth-authorization-server, headers: { mcp-protocol-version: null } }

- name: only-origin-compared
  description: Acts on the metadata of another resource on the same host.
  breaks: auth.client-checks-resource
  shows: '/authorize'
  in: auth/resource-of-neighbour
  edits:
    - { to: /.well-known/oauth-protected-resource/mcp, reads: { resource: "{origin}/mcp" } }
