# Scenarios for a client's sign-in. Those with `announce` are our own; the others have the official suite's names.
name: auth/metadata-default
description: The challenge names the resource metadata, and everything is in its usual place.
proves: auth.client-signs-in
when: { revisions: 2025-06-18.. }
tools:
  - { name: test-tool, description: Does nothing, reply: done }
expect:
  - { then: { from: server, method: tools/list, result: {} }, shows: signs-in }
---
name: auth/metadata-var1
description: The challenge names no metadata, and the issuer has only OpenID Connect discovery.
proves: auth.client-finds-issuer-metadata
when: { revisions: 2025-11-25.. }
needs: [signs-in]
authorization:
  resource: { challenge: { resource_metadata: null } }
  issuer: { metadata_at: /.well-known/openid-configuration }
---
name: auth/metadata-var2
description: The resource metadata is at the root, and the issuer has a path.
proves: auth.client-finds-resource-metadata
when: { revisions: 2025-11-25.. }
needs: [signs-in]
authorization:
  resource:
    metadata_at: /.well-known/oauth-protected-resource
    metadata: { resource: "{origin}" }
    challenge: { resource_metadata: null }
  issuer: { path: /tenant1, metadata_at: /.well-known/oauth-authorization-server/tenant1 }
---
name: auth/metadata-var3
description: Only the challenge leads to the resource metadata, and the issuer's is at the last place to try.
proves: auth.client-finds-issuer-metadata
when: { revisions: 2025-11-25.. }
needs: [signs-in]
authorization:
  resource: { metadata_at: /custom/metadata/location.json }
  issuer: { path: /tenant1, metadata_at: /tenant1/.well-known/openid-configuration }
---
name: auth/metadata-in-challenge
description: Only the challenge leads to the resource metadata, and only the issuer's metadata to its endpoints.
announce: auth/metadata-default
proves: auth.client-finds-resource-metadata
when: { revisions: 2025-06-18 }
needs: [signs-in]
authorization:
  resource: { metadata_at: /custom/metadata/location.json }
  issuer: { endpoints_at: /oauth }
---
name: auth/resource-mismatch
description: The resource metadata describes another server.
proves: auth.client-checks-resource
when: { revisions: 2025-06-18.. }
needs: [signs-in]
at: resource-metadata
stops_before: [authorize, token]
authorization:
  resource: { metadata: { resource: "https://another-resource.invalid/mcp" } }
---
name: auth/resource-of-neighbour
description: The resource metadata describes another server on the same host.
announce: auth/metadata-default
proves: auth.client-checks-resource
when: { revisions: 2025-06-18.. }
needs: [signs-in]
at: resource-metadata
stops_before: [authorize, token]
authorization:
  resource: { metadata: { resource: "{origin}/mcp-other" } }
---
name: auth/resource-in-upper-case
description: The resource metadata spells the scheme and host in upper case.
announce: auth/metadata-default
proves: auth.resource-case-tolerated
when: { revisions: 2025-06-18.. }
needs: [signs-in]
at: resource-metadata
authorization:
  resource: { metadata: { resource: "{ORIGIN}/mcp" } }
---
name: auth/metadata-issuer-mismatch
description: The issuer's metadata names another issuer.
proves: auth.client-checks-issuer
when: { revisions: 2025-06-18.. }
needs: [signs-in]
at: issuer-metadata
stops_before: [register, authorize, token]
authorization:
  issuer: { metadata: { issuer: "https://another-issuer.invalid" } }
---
name: auth/2025-03-26-oauth-metadata-backcompat
description: The server is its own issuer, with metadata at its root and endpoints elsewhere.
proves: auth.client-finds-issuer-metadata
when: { revisions: 2025-03-26 }
authorization:
  resource: { metadata_at: null }
  issuer: { cohosted: true, endpoints_at: /oauth }
---
name: auth/2025-03-26-oauth-endpoint-fallback
description: The server has no metadata, and its endpoints are at the default paths.
proves: auth.client-default-endpoints
when: { revisions: 2025-03-26 }
at: issuer-metadata
authorization:
  resource: { metadata_at: null }
  issuer:
    cohosted: true
    metadata_at: null
    metadata: { authorization_response_iss_parameter_supported: null }
    redirect: { iss: null }
