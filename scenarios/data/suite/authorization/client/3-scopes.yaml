name: auth/scope-from-www-authenticate
description: The challenge names a scope that the resource metadata does not list.
proves: auth.challenged-scope-requested
when: { revisions: 2025-11-25.. }
needs: [signs-in]
scopes: ["mcp:basic"]
authorization:
  resource: { metadata: { scopes_supported: ["mcp:other"] } }
---
name: auth/scope-from-scopes-supported
description: Only the resource metadata names scopes.
proves: auth.scope-selection
when: { revisions: 2025-11-25.. }
needs: [signs-in]
scopes: ["mcp:basic", "mcp:read", "mcp:write"]
authorization:
  resource: { challenge: { scope: null } }
---
name: auth/scope-omitted-when-undefined
description: Nothing names a scope.
proves: auth.scope-selection
when: { revisions: 2025-11-25.. }
needs: [signs-in]
---
name: auth/scope-step-up
description: Connecting needs no token, listing needs one scope, and calling a tool another.
proves: auth.step-up
when: { revisions: 2025-11-25.. }
needs: [signs-in]
scopes: ["mcp:basic"]
authorization:
  resource:
    open: [initialize, notifications/initialized, server/discover, GET, DELETE]
    method_scopes: { tools/call: ["mcp:write"] }
---
name: auth/scope-retry-limit
description: Every token is refused for lack of a scope that it has.
proves: auth.retry-limit
when: { revisions: 2025-11-25.. }
needs: [signs-in]
scopes: ["mcp:admin"]
authorization:
  resource:
    open: [initialize, notifications/initialized, server/discover, GET, DELETE]
    lapses: [insatiable]
---
name: auth/offline-access-scope
description: The issuer lists `offline_access`, which the client is free to ask for.
proves: auth.offline-access-only-if-listed
when: { revisions: 2026-07-28.. }
needs: [signs-in]
scopes: ["mcp:basic"]
authorization:
  issuer: { metadata: { scopes_supported: ["mcp:basic", offline_access] } }
---
name: auth/offline-access-not-supported
description: The issuer does not list `offline_access`.
proves: auth.offline-access-only-if-listed
when: { revisions: 2026-07-28.. }
needs: [signs-in]
scopes: ["mcp:basic"]
authorization:
  issuer: { metadata: { scopes_supported: ["mcp:basic"] } }
---
name: auth/token-expires
description: The token expires after one request, and the client has a refresh token.
announce: auth/metadata-default
proves: auth.client-signs-in
when: { revisions: 2025-06-18.. }
needs: [signs-in]
authorization:
  resource: { then: expire }
---
name: auth/token-expires-without-refresh
description: The token expires after one request, and no refresh token was issued.
announce: auth/metadata-default
proves: auth.refresh-token-not-assumed
when: { revisions: 2026-07-28.. }
needs: [signs-in]
at: mcp
authorization:
  resource: { then: expire }
  issuer: { token: { refresh_token: null } }
