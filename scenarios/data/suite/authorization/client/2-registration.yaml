name: auth/basic-cimd
description: The issuer accepts client ID metadata documents.
proves: auth.metadata-document-preferred
when: { revisions: 2025-11-25.. }
authorization:
  issuer: { metadata: { client_id_metadata_document_supported: true } }
---
name: auth/pre-registration
description: The issuer registers nobody, and the client is given an id and a secret.
proves: auth.preregistration-used
when: { revisions: 2025-11-25.. }
at: issuer-metadata
mode: { revisions: all } # With given credentials, fixture clients send initialize in every revision.
credentials: secret
authorization:
  issuer:
    metadata: { registration_endpoint: null, token_endpoint_auth_methods_supported: [client_secret_basic] }
---
name: auth/pre-registration-moved
description: The client is given an id and a secret, and after one request the server moves to another issuer.
announce: auth/pre-registration
proves: auth.preregistration-mismatch-reported
when: { revisions: 2026-07-28.. }
mode: { revisions: all }
credentials: secret
authorization:
  resource: { then: move }
  issuer:
    metadata: { registration_endpoint: null, token_endpoint_auth_methods_supported: [client_secret_basic] }
---
name: auth/registration-refused
description: The issuer refuses every registration.
announce: auth/metadata-default
proves: auth.registration-failure-handled
when: { revisions: 2026-07-28.. }
needs: [signs-in]
authorization:
  issuer: { refuses_registration: this issuer accepts none of these redirect URIs }
---
name: auth/token-endpoint-auth-basic
description: The token endpoint takes only HTTP Basic.
proves: auth.client-authenticates
when: { revisions: 2025-06-18.. }
needs: [signs-in]
authorization:
  issuer: { metadata: { token_endpoint_auth_methods_supported: [client_secret_basic] } }
---
name: auth/token-endpoint-auth-post
description: The token endpoint takes only a secret in the form.
proves: auth.client-authenticates
when: { revisions: 2025-06-18.. }
needs: [signs-in]
authorization:
  issuer: { metadata: { token_endpoint_auth_methods_supported: [client_secret_post] } }
---
name: auth/token-endpoint-auth-none
description: The token endpoint serves only public clients.
proves: auth.client-authenticates
when: { revisions: 2025-06-18.. }
needs: [signs-in]
authorization:
  issuer: { metadata: { token_endpoint_auth_methods_supported: [none] } }
---
name: auth/authorization-server-migration
description: After one request, the server moves to another issuer and stops accepting the token.
proves: auth.credentials-bound-to-issuer
when: { revisions: 2026-07-28.. }
needs: [signs-in]
at: mcp
authorization:
  resource: { then: move }
---
name: auth/client-credentials-basic
description: The client acts for itself, with a secret.
proves: auth.client-authenticates
when: { revisions: 2025-11-25.. }
mode: { revisions: all }
credentials: secret
grant: client_credentials
authorization:
  issuer:
    metadata:
      registration_endpoint: null
      grant_types_supported: [client_credentials]
      token_endpoint_auth_methods_supported: [client_secret_basic]
---
name: auth/client-credentials-jwt
description: The client acts for itself, with a private key.
proves: auth.client-authenticates
when: { revisions: 2025-11-25.. }
mode: { revisions: all }
credentials: key
grant: client_credentials
authorization:
  issuer:
    metadata:
      registration_endpoint: null
      grant_types_supported: [client_credentials]
      token_endpoint_auth_methods_supported: [private_key_jwt]
