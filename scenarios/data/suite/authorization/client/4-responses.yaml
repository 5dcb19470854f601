name: auth/pkce-not-advertised
description: The issuer's metadata does not mention PKCE.
announce: auth/metadata-default
proves: auth.pkce-support-verified
when: { revisions: 2025-11-25.. }
needs: [signs-in]
at: issuer-metadata
stops_before: [authorize]
authorization:
  issuer: { metadata: { code_challenge_methods_supported: null } }
---
name: auth/state-mismatch
description: The authorization response has another `state` than the request.
announce: auth/metadata-default
proves: auth.state-verified
when: { revisions: 2025-06-18.. }
needs: [signs-in]
at: authorize
stops_before: [token]
authorization:
  issuer: { redirect: { state: from-another-request } }
---
name: auth/state-missing
description: The authorization response has no `state`.
announce: auth/metadata-default
proves: auth.state-verified
when: { revisions: 2025-06-18.. }
needs: [signs-in]
at: authorize
stops_before: [token]
authorization:
  issuer: { redirect: { state: null } }
---
name: auth/iss-supported
description: The issuer advertises `iss`, and sends the right one.
proves: auth.client-signs-in
when: { revisions: 2026-07-28.. }
needs: [signs-in]
---
name: auth/iss-not-advertised
description: The issuer neither advertises `iss` nor sends it.
proves: auth.client-signs-in
when: { revisions: 2026-07-28.. }
needs: [signs-in]
authorization:
  issuer: { metadata: { authorization_response_iss_parameter_supported: null }, redirect: { iss: null } }
---
name: auth/iss-supported-missing
description: The issuer advertises `iss`, and the response has none.
proves: auth.iss-validated
when: { revisions: 2026-07-28.. }
needs: [signs-in]
at: authorize
stops_before: [token]
authorization:
  issuer: { redirect: { iss: null } }
---
name: auth/iss-wrong-issuer
description: The response names another issuer.
proves: auth.iss-validated
when: { revisions: 2026-07-28.. }
needs: [signs-in]
at: authorize
stops_before: [token]
authorization:
  issuer: { redirect: { iss: "https://another-issuer.invalid" } }
---
name: auth/iss-unexpected
description: The issuer does not advertise `iss`, and the response names another issuer.
proves: auth.iss-validated
when: { revisions: 2026-07-28.. }
needs: [signs-in]
at: authorize
stops_before: [token]
authorization:
  issuer:
    metadata: { authorization_response_iss_parameter_supported: null }
    redirect: { iss: "https://another-issuer.invalid" }
---
name: auth/iss-normalized
description: The response's `iss` differs from the issuer only by a trailing slash.
proves: auth.iss-validated
when: { revisions: 2026-07-28.. }
needs: [signs-in]
at: authorize
stops_before: [token]
authorization:
  issuer: { redirect: { iss: "{origin}/" } }
---
name: auth/iss-wrong-in-error
description: The response is an error, and names another issuer.
announce: auth/metadata-default
proves: auth.foreign-error-ignored
when: { revisions: 2026-07-28.. }
needs: [signs-in]
authorization:
  issuer:
    redirect:
      code: null
      error: access_denied
      error_description: words that no user should see
      iss: "https://another-issuer.invalid"
