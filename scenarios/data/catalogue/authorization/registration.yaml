- id: auth.issuer-offers-registration
  binds: authorization-server
  level: should
  tags: [authorization]
  sections:
    2025-03-26..2025-06-18: [basic/authorization#dynamic-client-registration, basic/authorization#overview]
    2025-11-25: [basic/authorization#client-id-metadata-documents, basic/authorization#overview]
    2026-07-28: [basic/authorization/client-registration#client-id-metadata-documents, basic/authorization#overview]
  transports: [http]
  says: "An authorization server lets new clients sign in without being set up by hand: by dynamic registration or, from 2025-11-25, by client ID metadata documents."
  broken: clients that the authorization server does not know yet cannot register in the recommended way
  help: support client ID metadata documents and set `client_id_metadata_document_supported`; before 2025-11-25, offer a `registration_endpoint`

- id: auth.client-id-obtained
  binds: client
  level: { ..2025-06-18: should, 2025-11-25: unclear, 2026-07-28: must }
  tags: [authorization]
  sections:
    2025-03-26..2025-06-18: [basic/authorization#dynamic-client-registration, basic/authorization#overview]
    2025-11-25: basic/authorization#client-registration-approaches
    2026-07-28: basic/authorization#client-registration
  transports: [http]
  says: Before it asks for authorization, a client gets an id that the authorization server knows.
  broken: the client asked for authorization with an id that it never registered
  help: register at the `registration_endpoint`, and use the id that it returns

- id: auth.preregistration-used
  binds: client
  level: should
  tags: [authorization]
  sections:
    2025-11-25: [basic/authorization#preregistration, basic/authorization#client-registration-approaches]
    2026-07-28: [basic/authorization/client-registration#pre-registration, basic/authorization/client-registration]
  transports: [http]
  says: A client can be given credentials beforehand, and prefers them to any other registration.
  broken: the client did not use the credentials that it was given
  help: accept a client id and secret in the configuration, and skip registration when they are there

- id: auth.metadata-document-preferred
  binds: client
  level: should
  tags: [authorization]
  sections:
    2025-11-25:
      - basic/authorization#client-id-metadata-documents
      - basic/authorization#overview
      - basic/authorization#discovery
      - basic/authorization#client-registration-approaches
    2026-07-28:
      - basic/authorization/client-registration#client-id-metadata-documents
      - basic/authorization#overview
      - basic/authorization/client-registration#advertising-cimd-support
      - basic/authorization/client-registration
  transports: [http]
  says: A client uses a client ID metadata document where the authorization server advertises support, and only there.
  broken: the client did not heed `client_id_metadata_document_supported`
  help: if the authorization server sets it to true, use the URL of your metadata document as the client id; otherwise register

- id: auth.metadata-document-url
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-11-25: basic/authorization#implementation-requirements
    2026-07-28: basic/authorization/client-registration#implementation-requirements
  transports: [http]
  says: A client id that points to a metadata document is an https URL with a path.
  broken: the client id is a URL, but not an https one with a path
  help: host the document at a URL such as https://example.com/client.json

- id: auth.metadata-document-content
  binds: client
  level: must
  tags: [authorization]
  sections:
    2025-11-25: basic/authorization#implementation-requirements
    2026-07-28: basic/authorization/client-registration#implementation-requirements
  transports: [http]
  says: The metadata document is served at its URL, repeats that URL as `client_id`, and has `client_name` and `redirect_uris`.
  unobservable: The document lies on a third host, and a test server on loopback does not fetch URLs that its client names.

- id: auth.metadata-document-validated
  binds: authorization-server
  level: must
  tags: [authorization]
  sections:
    2025-11-25:
      - basic/authorization#implementation-requirements
      - basic/authorization#client-id-metadata-document-security
    2026-07-28:
      - basic/authorization/client-registration#implementation-requirements
      - basic/authorization/security-considerations#client-id-metadata-document-security
  transports: [http]
  says: An authorization server checks a client's metadata document, its `client_id` and its redirect URIs, and weighs the risks of accepting one.
  unobservable: To provoke it, a client would have to publish faulty documents on a public HTTPS host.

- id: auth.metadata-document-fetched-safely
  binds: authorization-server
  level: should
  tags: [authorization]
  sections:
    2025-11-25:
      - basic/authorization#implementation-requirements
      - basic/authorization#authorization-server-abuse-protection
    2026-07-28:
      - basic/authorization/client-registration#implementation-requirements
      - basic/authorization/security-considerations#authorization-server-abuse-protection
  transports: [http]
  says: An authorization server fetches metadata documents, caches them as HTTP says, and guards the fetch against request forgery.
  unobservable: The fetch goes to a third host, and probing the guard would be an attack.

- id: auth.application-type
  binds: client
  level: must
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization/client-registration#application-type-and-redirect-uri-constraints
  transports: [http]
  says: A dynamic registration states its `application_type`.
  broken: the registration has no valid `application_type`
  help: send "native" or "web"

- id: auth.application-type-fits
  binds: client
  level: should
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization/client-registration#application-type-and-redirect-uri-constraints
  transports: [http]
  says: A client on the user's machine registers as "native", and one on a remote host as "web".
  broken: the `application_type` does not fit the redirect URIs
  help: register as "native" when the redirect goes to localhost

- id: auth.registration-failure-handled
  binds: client
  level: must
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization/client-registration#application-type-and-redirect-uri-constraints
  transports: [http]
  says: A client expects that a registration may be refused, and tells its user or developer why.
  broken: the client did not notice that its registration was refused
  help: check the status of the registration's response, and stop with its `error_description`
  explains: [auth.client-id-obtained]

- id: auth.credentials-bound-to-issuer
  binds: client
  level: must
  tags: [authorization]
  sections:
    2026-07-28:
      - basic/authorization/client-registration#authorization-server-binding
      - basic/authorization/authorization-server-discovery#authorization-server-location
  transports: [http]
  says: A client stores credentials separately for each authorization server. When the MCP server names a new one, the client registers there and reuses nothing from the old one.
  broken: the client reused credentials with a different authorization server, or did not switch to the new one
  help: key the stored registration and tokens by issuer, and repeat discovery after a 401

- id: auth.preregistration-mismatch-reported
  binds: client
  level: should
  tags: [authorization]
  sections:
    2026-07-28: basic/authorization/client-registration#authorization-server-binding
  transports: [http]
  says: A client reports an error when credentials that it was given belong to another authorization server.
  broken: the client tried the credentials that it was given at another authorization server
  help: keep the issuer with the client id and secret, and stop with an error when the server names another
