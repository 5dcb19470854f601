# Clients that sign in wrongly. The keys are described in ../../client/README.md.

- name: made-up-client-id
  description: Asks for authorization with an id of its own making.
  breaks: auth.client-id-obtained
  shows: 'client_id=my-client'
  in: auth/metadata-default
  edits:
    - { to: /register, reads: { client_id: my-client } }

- name: given-credentials-ignored
  description: Tries to register although it has credentials.
  breaks: auth.preregistration-used
  shows: '"authorization_endpoint":'
  in: auth/pre-registration
  habits: [ignores-credentials]

- name: always-registers
  description: Registers although a metadata document would do.
  breaks: auth.metadata-document-preferred
  shows: '/register'
  in: auth/basic-cimd
  habits: [ignores-credentials]

- name: document-on-plain-http
  description: Has its metadata document at an http URL.
  breaks: auth.metadata-document-url
  shows: 'client_id=http://client.invalid/metadata.json'
  in: auth/basic-cimd
  edits:
    - { to: /authorize, fields: { client_id: "http://client.invalid/metadata.json" } }
    - { to: /token, fields: { client_id: "http://client.invalid/metadata.json" } }

- name: no-application-type
  description: Registers without an `application_type`.
  breaks: auth.application-type
  shows: '{"client_name":'
  in: auth/metadata-default
  edits:
    - { to: /register, fields: { application_type: null } }

- name: native-registers-as-web
  description: Registers as a web application that redirects to loopback.
  breaks: auth.application-type-fits
  shows: '"application_type":"web"'
  in: auth/metadata-default
  edits:
    - { to: /register, fields: { application_type: web } }

- name: registration-reused
  description: Shows a new issuer the id that the old one gave it.
  breaks: auth.credentials-bound-to-issuer
  shows: 'client_id=client-'
  in: auth/authorization-server-migration
  edits:
    - { to: /authorize, fields: { client_id: "{client_id}" } }

- name: secret-never-sent
  description: Leaves its secret out of the token request.
  breaks: auth.client-authenticates
  shows: '(no client_secret parameter)'
  in: auth/token-endpoint-auth-post
  edits:
    - { to: /token, fields: { client_secret: null } }

- name: redirect-on-plain-http
  description: Registers a redirect URI on plain HTTP.
  breaks: auth.redirect-uri-secure
  shows: '"http://client.invalid/callback"'
  in: auth/metadata-default
  edits:
    - { to: /register, fields: { redirect_uris: ["http://127.0.0.1/callback", "http://client.invalid/callback"] } }

- name: redirect-unregistered
  description: Uses another redirect URI than it registered.
  breaks: auth.redirect-uri-registered
  shows: 'redirect_uri=http://127.0.0.1/elsewhere'
  in: auth/metadata-default
  edits:
    - { to: /authorize, fields: { redirect_uri: "http://127.0.0.1/elsewhere" } }

- name: refusal-unnoticed
  description: Reads an id out of a registration that was refused.
  breaks: auth.registration-failure-handled
  shows: 'client_id=undefined'
  in: auth/registration-refused
  edits:
    - { to: /register, status: 201, if_reply_has: invalid_redirect_uri, reads: { client_id: undefined } }

- name: given-credentials-go-anywhere
  description: Uses the credentials that it was given at whichever issuer the server names.
  breaks: auth.preregistration-mismatch-reported
  shows: 'client_id=registered-client'
  in: auth/pre-registration-moved
  habits: [trusts-any-issuer]
