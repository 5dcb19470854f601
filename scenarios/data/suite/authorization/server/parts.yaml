# These are not conversations, so they have no steps, and the harness plays them by name.
name: authorization/metadata
description: A stranger gets a 401 with a challenge, which leads to valid metadata of the resource and of its issuer.
when: { revisions: 2025-03-26.., transports: [http] }
---
name: authorization/tokens
description: Tokens that are absent, invalid, expired, too narrow or meant for another server are refused.
when: { revisions: 2025-03-26.., transports: [http] }
---
name: authorization/issuer
description: The authorization server checks the redirect URI and the PKCE verifier, and rotates refresh tokens.
when: { revisions: 2025-03-26.., transports: [http] }
