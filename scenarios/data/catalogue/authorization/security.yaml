- id: auth.oauth-best-practice
  binds: both
  level: must
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#implementation-requirements, basic/authorization#security-considerations]
    2025-06-18..2025-11-25: [basic/authorization#security-considerations, basic/authorization#token-theft]
    2026-07-28:
      - basic/authorization#security-considerations
      - basic/authorization/security-considerations
      - basic/authorization/security-considerations#token-theft
  transports: [http]
  says: Both sides follow the security advice of OAuth 2.1, and store tokens safely.
  unobservable: Storage and internal practice never show on the wire. The parts that do show have entries of their own.

- id: auth.short-lived-tokens
  binds: authorization-server
  level: should
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#implementation-requirements, basic/authorization#security-considerations]
    2025-06-18..2025-11-25: basic/authorization#token-theft
    2026-07-28: basic/authorization/security-considerations#token-theft
  transports: [http]
  says: Access tokens live for a short time. The specification sets no bound, so mcp-proctor passes a day or less, and reports 30 days or more.
  broken: the authorization server issues access tokens that are valid for a month or more
  help: let access tokens expire after about an hour, and issue refresh tokens for longer access

- id: auth.refresh-token-rotated
  binds: authorization-server
  level: { 2025-03-26: should, 2025-06-18..: must }
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#implementation-requirements, basic/authorization#security-considerations]
    2025-06-18..2025-11-25: basic/authorization#token-theft
    2026-07-28: basic/authorization/security-considerations#token-theft
  transports: [http]
  source: https://datatracker.ietf.org/doc/html/draft-ietf-oauth-v2-1-13#section-4.3.1
  says: A public client gets a new refresh token each time that it uses one.
  broken: the authorization server did not rotate a public client's refresh token
  help: issue a new refresh token with each refresh, and revoke the old one

- id: auth.issuer-https
  binds: authorization-server
  level: must
  tags: [authorization]
  sections:
    2025-03-26: basic/authorization#security-considerations
    2025-06-18..2025-11-25: basic/authorization#communication-security
    2026-07-28: basic/authorization/security-considerations#communication-security
  transports: [http]
  says: An authorization server's endpoints use HTTPS. mcp-proctor exempts loopback.
  broken: an endpoint of the authorization server does not use HTTPS
  help: serve every endpoint over HTTPS, and check what a proxy makes of the URLs in the metadata

- id: auth.redirect-uri-secure
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-03-26: basic/authorization#security-considerations
    2025-06-18..2025-11-25: basic/authorization#communication-security
    2026-07-28: basic/authorization/security-considerations#communication-security
  transports: [http]
  says: A redirect URI points to localhost or uses HTTPS.
  broken: a redirect URI is neither on localhost nor HTTPS
  help: redirect to a loopback address or an https URL

- id: auth.pkce
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-03-26: basic/authorization#implementation-requirements
    2025-06-18..2025-11-25: basic/authorization#authorization-code-protection
    2026-07-28: basic/authorization/security-considerations#authorization-code-protection
  transports: [http]
  source: https://datatracker.ietf.org/doc/html/draft-ietf-oauth-v2-1-13#section-4.1.1
  says: A client sends an S256 code challenge, and redeems the code with the verifier that matches it.
  broken: the client did not use PKCE with S256 correctly
  help: send `code_challenge` and `code_challenge_method=S256`, and later the `code_verifier`

- id: auth.pkce-support-verified
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-11-25: basic/authorization#authorization-code-protection
    2026-07-28: basic/authorization/security-considerations#authorization-code-protection
  transports: [http]
  says: A client does not go on when the metadata has no `code_challenge_methods_supported`.
  broken: the client asked for authorization from a server that does not advertise PKCE
  help: stop when `code_challenge_methods_supported` is absent

- id: auth.pkce-advertised
  binds: authorization-server
  level: must
  tags: [authorization]
  sections:
    2025-11-25: [basic/authorization#authorization-code-protection, basic/authorization#overview]
    2026-07-28:
      - basic/authorization/security-considerations#authorization-code-protection
      - basic/authorization#overview
  transports: [http]
  says: An authorization server that issues codes lists S256 in `code_challenge_methods_supported`. Without that, clients have to refuse it.
  broken: the authorization server does not advertise PKCE with S256
  help: 'add `"code_challenge_methods_supported": ["S256"]` to the metadata'

- id: auth.redirect-uri-registered
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25: basic/authorization#open-redirection
    2026-07-28: basic/authorization/security-considerations#open-redirection
  transports: [http]
  says: A client uses only redirect URIs that it has registered.
  broken: the client used a redirect URI that it did not register
  help: list the URI in `redirect_uris`

- id: auth.redirect-uri-validated
  binds: authorization-server
  level: must
  tags: [authorization]
  sections:
    2025-03-26: basic/authorization#security-considerations
    2025-06-18..2025-11-25: basic/authorization#open-redirection
    2026-07-28: basic/authorization/security-considerations#open-redirection
  transports: [http]
  says: An authorization server redirects only to a URI that the client registered.
  broken: the authorization server redirected to a URI that was never registered
  help: compare the whole `redirect_uri` with the registered ones, and show an error page when it is none of them

- id: auth.state-verified
  binds: client
  level: should
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25: basic/authorization#open-redirection
    2026-07-28: basic/authorization/security-considerations#open-redirection
  transports: [http]
  says: A client sends `state`, and discards a response that does not return it unchanged.
  broken: the client does not send or does not verify `state`
  help: send a random `state`, and compare it before exchanging the code for a token

- id: auth.iss-sent
  binds: authorization-server
  level: should
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization#authorization-response-validation
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc9207#section-2
  says: An authorization response names its issuer in `iss`.
  broken: the authorization server does not identify itself in its responses
  help: add `iss` to each response, and set `authorization_response_iss_parameter_supported`

- id: auth.iss-advertised
  binds: authorization-server
  level: must
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization#authorization-response-validation
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc9207#section-2.3
  says: An authorization server that sends `iss` says so in its metadata.
  broken: the authorization server sends `iss` without advertising it
  help: set `authorization_response_iss_parameter_supported` to true

- id: auth.iss-validated
  binds: client
  level: must
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization#authorization-response-validation
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc9207#section-2.4
  says: Before it exchanges a code for a token, a client checks that the response's `iss` is exactly the expected issuer. If the authorization server advertises `iss`, a response without it is rejected too.
  broken: the client used a code from a response with a wrong or missing `iss`
  help: compare `iss` with the `issuer` of the metadata, as plain strings

- id: auth.foreign-error-ignored
  binds: client
  level: must
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization#authorization-response-validation
  transports: [http]
  says: A client neither shows nor acts on the error in a response whose `iss` is wrong.
  broken: the client showed an error that came from another issuer
  help: check `iss` before you read `error`, and report only the mismatch

- id: auth.redirect-host-shown
  binds: authorization-server
  level: must
  tags: [authorization]
  sections:
    2025-11-25: basic/authorization#localhost-redirect-uri-risks
    2026-07-28: basic/authorization/security-considerations#localhost-redirect-uri-risks
  transports: [http]
  says: The consent page shows the redirect URI's host, and preferably warns when that is only localhost.
  unobservable: It concerns a page that only the signed-in user sees.

- id: auth.proxy-obtains-consent
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-06-18..2025-11-25: basic/authorization#confused-deputy-problem
    2026-07-28: basic/authorization/security-considerations#confused-deputy-problem
  transports: [http]
  says: A server that signs in to a third party under one fixed client id gets the user's consent for each of its own clients.
  unobservable: Consent is given in the user's browser, and a client cannot tell that a third party stands behind the server.

- id: auth.third-party-sessions
  binds: server
  level: must
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#session-binding-requirements, basic/authorization#security-considerations-2]
  transports: [http]
  says: A server that lets a third party authorize its users ties its own tokens to that party's tokens, stores those safely, and handles their expiry and failure.
  unobservable: The exchange with the third party happens out of the sight of the client.
