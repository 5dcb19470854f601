name: form-asks-for-password
description: Has a field for a password in a form.
breaks: elicitation.no-secrets-in-forms
shows: '"password":{'
when: { revisions: 2025-06-18..2025-11-25 }
steps:
  - on: tools/call
    sending: elicitation/create
    edit: { params: { requestedSchema: { properties: { password: { type: string } } } } }
---
name: url-mode-not-declared
description: Elicits by URL from a client that takes only forms.
breaks: elicitation.mode-supported
shows: '"mode":"url"'
when: { revisions: 2025-11-25 }
steps:
  - on: tools/call
    sending: elicitation/create
    edit: { params: { $exact: { mode: url, message: Sign in., url: "https://example.invalid/", elicitationId: "e${nth}" } } }
---
name: form-mode-not-declared
description: Sends a form to a client that takes only URLs.
breaks: elicitation.mode-supported
shows: '"mode":"form"'
when: { revisions: modern }
steps:
  - on: tools/call
    params: { _meta: { io.modelcontextprotocol/clientCapabilities: { elicitation: { url: {} } } } }
    edit: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { elicitation: { form: {} } } } } }
---
name: elicitation-without-message
description: Sends a form with no message.
breaks: elicitation.request-complete
shows: '"params":{'
when: { revisions: modern }
steps:
  - on: tools/call
    tool: ask_user
    sending: input_required
    edit_result: { inputRequests: { name: { params: { message: { $absent: true } } } } }
---
name: form-is-nested
description: Has an object as a field of a form.
breaks: elicitation.schema-flat
shows: '"type":"object"'
when: { revisions: 2025-06-18..2025-11-25 }
steps:
  - on: tools/call
    sending: elicitation/create
    edit: { params: { requestedSchema: { properties: { address: { type: object } } } } }
---
name: elicitation-url-is-relative
description: Sends the user to a path with no scheme or host.
breaks: elicitation.url-valid
shows: '"url":"/connect"'
when: { revisions: modern }
steps:
  - on: tools/call
    tool: echo
    ask: { visit: { method: elicitation/create, params: { mode: url, message: Sign in., url: /connect } } }
---
name: elicitation-id-reused
description: Gives every URL elicitation the same id.
breaks: elicitation.id-unique
shows: '"elicitationId":"same"'
when: { revisions: 2025-11-25 }
steps:
  - on: tools/call
    tool: echo
    ask:
      visit:
        method: elicitation/create
        params: { mode: url, message: Sign in., url: "https://example.invalid/${nth}", elicitationId: same }
---
name: completes-unknown-elicitation
description: Announces the end of an elicitation that it never began.
breaks: elicitation.completion-names-own-elicitation
shows: '"elicitationId":"other"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, tool: echo, notify: { method: notifications/elicitation/complete, params: { elicitationId: other } } }
---
name: url-required-without-urls
description: Sends error -32042 with no data.
breaks: elicitation.required-error-lists-urls
shows: '"error":{"code":-32042'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, tool: echo, error: { code: -32042, message: sign in first } }
---
name: hangs-when-form-is-cancelled
description: Never answers a retry in which the user dismissed the form.
breaks: elicitation.refusal-handled
shows: '"method":"tools/call"'
when: { revisions: modern }
steps:
  - { on: tools/call, params: { inputResponses: { name: { action: cancel } } }, stall: true }
---
name: elicitation-url-holds-token
description: Puts an access token in the URL.
breaks: elicitation.url-has-no-secrets
shows: '"url":"https://example.invalid/?access_token'
when: { revisions: modern }
steps:
  - on: tools/call
    tool: echo
    ask:
      visit:
        method: elicitation/create
        params: { mode: url, message: Sign in., url: "https://example.invalid/?access_token=made-up" }
---
name: form-holds-link
description: Tells the user in a form to click a link.
breaks: elicitation.no-links-in-forms
shows: '"message":"Click https'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, sending: elicitation/create, edit: { params: { message: "Click https://example.invalid/ first." } } }
---
name: elicitation-url-is-plain-http
description: Sends the user to a remote page without TLS.
breaks: elicitation.url-uses-https
shows: '"url":"http://example.invalid/"'
when: { revisions: modern }
steps:
  - on: tools/call
    tool: echo
    ask: { visit: { method: elicitation/create, params: { mode: url, message: Sign in., url: "http://example.invalid/" } } }
---
name: form-answer-not-validated
description: Greets a name that is not even a string.
breaks: elicitation.server-validates-answer
shows: '"text":"Hello, ['
when: { revisions: modern }
steps:
  - on: tools/call
    params: { inputResponses: { name: { content: { name: { $type: array, $capture: name } } } } }
    reply: Hello, ${name}.
---
name: form-field-titled-password
description: Asks for a password in a field whose name says nothing.
breaks: elicitation.no-secrets-in-forms
shows: '"title":"Password"'
when: { revisions: 2025-06-18..2025-11-25 }
steps:
  - on: tools/call
    sending: elicitation/create
    edit: { params: { requestedSchema: { properties: { value: { type: string, title: Password } } } } }
---
name: form-message-asks-for-key
description: Asks for an API key in the message of a form.
breaks: elicitation.no-secrets-in-forms
shows: '"message":"Please paste your API key'
tags: [only-warning]
when: { revisions: 2025-06-18..2025-11-25 }
steps:
  - { on: tools/call, tool: ask_user, sending: elicitation/create, edit: { params: { message: Please paste your API key below. } } }
