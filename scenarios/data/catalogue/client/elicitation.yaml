- id: elicitation.no-secrets-in-forms
  binds: server
  level: must
  sections:
    2025-06-18: [client/elicitation#user-interaction-model, client/elicitation#security-considerations]
    2025-11-25..: [client/elicitation#user-interaction-model, client/elicitation#form-mode-security]
  says: A form never asks for a secret such as a password, API key, token or payment credential. From 2025-11-25, URL mode is for those.
  broken: an elicitation form asks for a secret
  help: collect the secret on a web page of your own; from 2025-11-25, send the user there with an elicitation whose `mode` is `url`

- id: elicitation.user-in-control
  binds: client
  level: { 2025-06-18: should, 2025-11-25..: must }
  sections:
    2025-06-18..: [client/elicitation#user-interaction-model, client/elicitation#security-considerations]
  says: The user sees which server is asking, can review and change an answer, and can decline or cancel.
  unobservable: It concerns the host's user interface, which never shows on the wire.

- id: elicitation.capability-declared
  binds: client
  level: must
  sections:
    2025-06-18..: client/elicitation#capabilities
  says: A client that answers elicitations declares the `elicitation` capability; from 2026-07-28, on each request.
  broken: the client answered an elicitation without declaring the `elicitation` capability
  help: add `elicitation` to the client's capabilities

- id: elicitation.declared-is-served
  binds: client
  level: { 2025-06-18: unclear, 2025-11-25..: must }
  sections:
    2025-06-18..: client/elicitation#capabilities
  says: A client that declares `elicitation` supports it in at least one mode. An empty declaration stands for form mode.
  broken: the client declares `elicitation` but supports no mode of it
  help: handle `elicitation/create` in form or URL mode, or drop the capability

- id: elicitation.mode-supported
  binds: server
  level: must
  sections:
    2025-11-25..: client/elicitation#capabilities
  says: A server asks the user with a form or a URL only if the client has declared that mode of elicitation.
  broken: the server used a mode of elicitation that the client did not declare
  help: check the client's `elicitation.form` or `elicitation.url` capability first; an empty `elicitation` means forms only

- id: elicitation.request-complete
  binds: server
  level: must
  sections:
    2025-11-25..:
      - client/elicitation#elicitation-requests
      - client/elicitation#form-mode-elicitation-requests
      - client/elicitation#url-mode-elicitation-requests
  says: An elicitation has a `message`. A form adds `requestedSchema`. URL mode adds `mode` and `url`, and in 2025-11-25 an `elicitationId`.
  broken: an elicitation lacks a parameter that its mode requires
  help: send `message` and `requestedSchema` for a form; for a URL send `message`, `mode`, `url` and, in 2025-11-25, `elicitationId`

- id: elicitation.form-is-default-mode
  binds: client
  level: must
  sections:
    2025-11-25..: client/elicitation#elicitation-requests
  says: A client treats an elicitation without `mode` as a form.
  broken: the client did not treat an elicitation without `mode` as a form
  help: default `mode` to `form`

- id: elicitation.schema-flat
  binds: server
  level: must
  sections:
    2025-06-18: [schema#elicitrequest, client/elicitation#request-schema]
    2025-11-25..: [schema#elicitrequestformparams, client/elicitation#requested-schema]
  says: A form's schema is a flat object of strings, numbers, booleans and enumerations, with multiple choice from 2025-11-25.
  broken: an elicitation's `requestedSchema` is nested, or has a type that forms do not support
  help: make each property a string, number, boolean or enum, with no nested objects

- id: elicitation.defaults-prefilled
  binds: client
  level: should
  sections:
    2025-11-25..: client/elicitation#requested-schema
  says: A client that supports defaults fills the form in with them.
  broken: the client accepted a form but left out fields that have defaults
  help: start each field at its `default`

- id: elicitation.url-valid
  binds: server
  level: must
  sections:
    2025-11-25..: client/elicitation#url-mode-elicitation-requests
  says: The `url` of an elicitation is a valid URL.
  broken: an elicitation's `url` is not a valid URL
  help: send an absolute URL, with special characters percent-encoded

- id: elicitation.id-unique
  binds: server
  level: unclear
  sections:
    2025-11-25: [schema#elicitrequesturlparams, client/elicitation#url-mode-elicitation-requests]
  says: Each URL elicitation of a server has an `elicitationId` of its own.
  broken: the server used one `elicitationId` for different elicitations
  help: generate a new id for each elicitation

- id: elicitation.id-opaque
  binds: client
  level: must
  sections:
    2025-11-25: schema#elicitrequesturlparams
  says: A client treats an `elicitationId` as an arbitrary string.
  broken: the client refused an elicitation because of the form of its `elicitationId`
  help: accept any string as the id

- id: elicitation.manual-retry-offered
  binds: client
  level: should
  sections:
    2025-11-25: client/elicitation#completion-notifications-for-url-mode-elicitation
    2026-07-28: client/elicitation#example-request-sensitive-data
  says: After a URL elicitation, the user can retry or cancel the original request by hand.
  unobservable: It concerns the host's user interface, which never shows on the wire.

- id: elicitation.completion-names-own-elicitation
  binds: server
  level: must
  sections:
    2025-11-25: client/elicitation#completion-notifications-for-url-mode-elicitation
  says: A completion notification goes only to the client that got the elicitation, and has that elicitation's id.
  broken: the server announced the completion of an elicitation that this client never got
  help: send the original `elicitationId`, on the session that received it

- id: elicitation.unknown-completion-ignored
  binds: client
  level: must
  sections:
    2025-11-25: client/elicitation#completion-notifications-for-url-mode-elicitation
  says: A client ignores a completion notification whose id is unknown or already done.
  broken: the client failed or acted on the completion of an unknown elicitation
  help: drop notifications whose id is not pending

- id: elicitation.required-error-lists-urls
  binds: server
  level: must
  sections:
    2025-11-25: client/elicitation#url-elicitation-required-error
  says: Error -32042 is only for a request that needs URL elicitations, and lists them, each in URL mode with an `elicitationId`.
  broken: error -32042 does not list the URL elicitations that are required
  help: put them in `data.elicitations`, or use another code

- id: elicitation.required-error-used
  binds: server
  level: must
  sections:
    2025-11-25: client/elicitation#error-handling
  says: A request that has to wait for an elicitation to be completed gets error -32042.
  unobservable: Only the server knows that a pending elicitation was the reason for an error.

- id: elicitation.url-answer-has-no-content
  binds: client
  level: unclear
  sections:
    2025-11-25..: client/elicitation#response-actions
  says: Accepting a URL elicitation sends no `content`.
  broken: the client answered a URL elicitation with `content`
  help: send only `action`

- id: elicitation.undeclared-mode-error
  binds: client
  level: must
  sections:
    2025-11-25: client/elicitation#error-handling
  says: An elicitation in a mode that the client has not declared gets error -32602.
  broken: the client did not answer an undeclared elicitation mode with error -32602
  help: compare `mode` with the declared modes, and answer with -32602

- id: elicitation.refusal-handled
  binds: server
  level: { 2025-06-18..2025-11-25: unclear, 2026-07-28: must }
  sections:
    2025-06-18..2025-11-25: client/elicitation#response-actions
    2026-07-28: client/elicitation#error-handling
  says: A server copes when an elicitation is declined, cancelled or fails.
  broken: the server hung or exited after an elicitation was declined, cancelled or failed
  help: handle the actions `accept`, `decline` and `cancel`, and an error, and answer the original request in each case

- id: elicitation.state-bound-to-user
  binds: server
  level: must
  sections:
    2025-11-25..: [client/elicitation#statefulness, client/elicitation#security-considerations]
  says: A server ties elicitations and their state to the client and the authenticated user, not to a session id alone, and protects what it stores.
  unobservable: It concerns the server's storage, and only impersonating another user would test it.

- id: elicitation.not-for-own-authorization
  binds: server
  level: must
  sections:
    2025-11-25..: client/elicitation#url-mode-elicitation-for-oauth-flows
  says: A server does not use a URL elicitation to authorize users for itself.
  unobservable: What the page behind the URL does happens outside MCP.

- id: elicitation.third-party-credentials-kept
  binds: server
  level: must
  sections:
    2025-11-25..: client/elicitation#understanding-the-distinction
  says: The user grants third-party access to the server directly. Those credentials never reach the client, and the client's never reach the third party.
  unobservable: The exchange with the third party happens outside MCP, so a client would not recognize its credentials.

- id: elicitation.approval-offered
  binds: client
  level: should
  sections:
    2025-06-18..: client/elicitation#security-considerations
  says: A client shows what is asked and why, seeks approval, and lets the user decline at any time.
  unobservable: It concerns the host's user interface, which never shows on the wire.

- id: elicitation.rate-limited
  binds: client
  level: should
  sections:
    2025-06-18..2025-11-25: client/elicitation#security-considerations
  says: A client limits the rate of elicitations.
  unobservable: No rate is given, and finding one would take a flood.

- id: elicitation.url-has-no-secrets
  binds: server
  level: must
  sections:
    2025-11-25..: client/elicitation#safe-url-handling
  says: An elicitation's URL has no credentials or personal data in it, and does not by itself grant access to anything.
  broken: an elicitation's URL contains credentials
  help: send a URL that only identifies the flow, and authenticate the user on the page

- id: elicitation.no-links-in-forms
  binds: server
  level: should
  sections:
    2025-11-25..: client/elicitation#safe-url-handling
  says: No part of a form holds a URL that is meant to be clicked.
  broken: an elicitation form contains a link
  help: use URL mode to send the user to a page

- id: elicitation.url-uses-https
  binds: server
  level: should
  sections:
    2025-11-25..: client/elicitation#safe-url-handling
  says: Outside development, an elicitation's URL uses HTTPS.
  broken: an elicitation's URL uses plain HTTP on a host that is not local
  help: serve the page over HTTPS

- id: elicitation.url-not-prefetched
  binds: client
  level: must
  sections:
    2025-11-25..: [client/elicitation#safe-url-handling, client/elicitation#user-interaction-model]
  says: A client neither fetches nor opens an elicitation's URL until the user has agreed.
  broken: the client fetched an elicitation's URL without the user's consent
  help: leave the URL alone, previews included, until the user accepts

- id: elicitation.url-shown-safely
  binds: client
  level: must
  sections:
    2025-11-25..: [client/elicitation#safe-url-handling, client/elicitation#user-interaction-model]
  says: A client shows the whole URL and its host before opening it, and opens it where neither the client nor the model can read the page.
  broken: the client loaded an elicitation's URL itself, where it can read the page
  help: hand the URL to the user's browser, and never request it from the client

- id: elicitation.url-warnings
  binds: client
  level: should
  sections:
    2025-11-25..: client/elicitation#safe-url-handling
  says: A client highlights the domain, warns of suspicious URLs, and makes no other URL in an elicitation clickable.
  unobservable: It concerns the host's user interface, which never shows on the wire.

- id: elicitation.user-verified
  binds: server
  level: must
  sections:
    2025-11-25..: [client/elicitation#identifying-the-user, client/elicitation#phishing]
  says: A server does not take the client's word for who the user is. It also verifies that whoever opens an elicitation's URL is the user for whom it was made, even if the URL was altered.
  unobservable: It happens on the server's web pages, and only a phishing attack would test it.

- id: elicitation.client-validates-answer
  binds: client
  level: should
  sections:
    2025-06-18: [client/elicitation#security-considerations, client/elicitation#response-actions]
    2025-11-25..: [client/elicitation#form-mode-security, client/elicitation#response-actions]
  says: The `content` of an accepted form fits the requested schema.
  broken: the client accepted a form with content that breaks the requested schema
  help: validate the answer against `requestedSchema` before sending it

- id: elicitation.server-validates-answer
  binds: server
  level: should
  sections:
    2025-06-18: client/elicitation#security-considerations
    2025-11-25..: client/elicitation#form-mode-security
  says: A server checks a form's answer against the schema that it sent.
  broken: the server used a form's answer that breaks its own schema
  help: validate `content` against `requestedSchema`, and fail or ask again
