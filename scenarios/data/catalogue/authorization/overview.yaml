- id: auth.framework-followed
  binds: server
  level: should
  tags: [authorization]
  sections:
    2025-03-26..: basic/authorization#protocol-requirements
  transports: [http]
  says: A server that wants credentials over HTTP uses the OAuth framework of the specification.
  broken: the server wants credentials, and shows no sign of OAuth
  help: publish protected resource metadata and name it in a Bearer challenge, so that any host can sign in

- id: auth.other-transports-secured
  binds: both
  level: must
  tags: [authorization]
  sections:
    2025-03-26..: basic/authorization#protocol-requirements
  transports: [http]
  says: Authorization over a custom transport follows the established security practice of that transport.
  unobservable: No test peer speaks a custom transport, and the specification names no particular practice.

- id: auth.issuer-follows-oauth
  binds: authorization-server
  level: must
  tags: [authorization]
  sections:
    2025-03-26..: basic/authorization#overview
  transports: [http]
  source: https://datatracker.ietf.org/doc/html/draft-ietf-oauth-v2-1-13#section-3.2.3
  says: An authorization server implements OAuth 2.1. Among other things, it issues bearer tokens in the standard reply, and only for the verifier that matches the code.
  broken: the authorization server broke a rule of OAuth 2.1
  help: compare the PKCE verifier with the challenge, and return `access_token` and `token_type`

- id: auth.grant-types-fit-audience
  binds: server
  level: should
  tags: [authorization]
  sections:
    2025-03-26: basic/authorization#oauth-grant-types
  transports: [http]
  says: A server offers the grants that suit those who use it.
  unobservable: Who a server is meant for does not show on the wire.

- id: auth.client-signs-in
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#example-authorization-code-grant, basic/authorization#overview]
    2025-06-18: basic/authorization#authorization-server-location
    2025-11-25: basic/authorization#protected-resource-metadata-discovery-requirements
    2026-07-28: basic/authorization/authorization-server-discovery#protected-resource-metadata-discovery-requirements
  transports: [http]
  says: A client understands a 401 and its challenge, obtains a token, and tries again with it.
  broken: the client did not complete a valid sign-in
  help: on a 401, discover the authorization server, obtain a token and repeat the request

- id: auth.client-authenticates
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-03-26: [basic/authorization#overview, basic/authorization#implementation-requirements]
    2025-06-18..: [basic/authorization#security-considerations, basic/authorization#overview]
  transports: [http]
  source: https://datatracker.ietf.org/doc/html/draft-ietf-oauth-v2-1-13#section-2.4
  says: A client identifies itself at the token endpoint in the one way that it registered or that the authorization server offers.
  broken: the client did not authenticate properly at the token endpoint
  help: use a method from `token_endpoint_auth_methods_supported`, and only one
