# These scenarios have no steps, because they are written in Rust, in harness/src/server/oauth.
name: authorization/metadata
description: A request without a token gets a 401 with a challenge, which leads to valid metadata of the resource and of its issuer.
when: { revisions: 2025-03-26.., transports: [http] }
---
name: authorization/tokens
description: Tokens that are absent, forged, expired, too narrow or meant for another server are refused, also within a session.
when: { revisions: 2025-03-26.., transports: [http] }
---
name: authorization/issuer
description: The authorization server checks the redirect URI and the PKCE verifier, redeems a code once, and issues short-lived tokens that it rotates.
when: { revisions: 2025-03-26.., transports: [http] }
