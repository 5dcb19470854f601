- id: auth.framework-followed
  binds: server
  level: should
  tags: [authorization]
  sections:
    2025-03-26..: basic/authorization#protocol-requirements
  transports: [http]
  says: A server that wants credentials over HTTP uses the OAuth framework of the specification.
  broken: the server asks for credentials, but does not tell clients how to sign in with OAuth
  help: serve /.well-known/oauth-protected-resource, and give its URL as `resource_metadata` in the `WWW-Authenticate` header of each 401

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
  says: An authorization server implements OAuth 2.1. For example, its token response has the standard form, and it redeems a code only once, and only with the PKCE `code_verifier` that matches it.
  broken: the authorization server broke a rule of OAuth 2.1
  help: check `code_verifier` against the `code_challenge`, and return `access_token` and `token_type`

- id: auth.grant-types-fit-audience
  binds: server
  level: should
  tags: [authorization]
  sections:
    2025-03-26: basic/authorization#oauth-grant-types
  transports: [http]
  says: A server offers the OAuth grant types that suit its users, whether they are people or other programs.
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
  says: "A client authenticates at the token endpoint with exactly one method: the one that it registered, or one that the authorization server offers."
  broken: the client did not authenticate properly at the token endpoint
  help: use a method from `token_endpoint_auth_methods_supported`, and only one
