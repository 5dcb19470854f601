# Requests for roots, sampling and elicitation in the legacy era; the rules judge most answers. Each is asked as a ping
# and then edited, so that the mock sends it whatever the client declared. The mock is shown an empty result for each.
name: features/roots
description: The server asks for the roots twice, whether or not they are declared.
when: { revisions: legacy }
needs: answers-requests
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
      - ask: { b: { method: ping } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: roots/list
      - edit:
          method: roots/list
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - carries_on: true
---
name: features/sampling
description: The server asks for a sample, with a progress token, whether or not sampling is declared.
when: { revisions: legacy }
needs: answers-requests
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: sampling/createMessage
          params:
            messages: [{ role: user, content: { type: text, text: Say hello. } }]
            maxTokens: 20
            _meta: { progressToken: sample }
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - carries_on: true
  - { then: { method: sampling/createMessage, result: {} }, shows: serves-sampling }
---
name: features/elicitation
description: The server asks for a form, whether or not elicitation is declared.
when: { revisions: 2025-06-18 }
needs: answers-requests
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: elicitation/create
          params:
            message: Who is there?
            requestedSchema: { type: object, properties: { name: { type: string, default: Ada } }, required: [name] }
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - carries_on: true
---
name: features/form-modes
description: The server asks for a form with and without a mode, whether or not forms are declared.
when: { revisions: 2025-11-25 }
needs: answers-requests
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
      - ask: { b: { method: ping } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: elicitation/create
          params:
            mode: form
            message: Who is there?
            requestedSchema: { type: object, properties: { name: { type: string, default: Ada } }, required: [name] }
      - edit:
          method: elicitation/create
          params:
            message: Who is there?
            requestedSchema: { type: object, properties: { name: { type: string, default: Ada } }, required: [name] }
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - carries_on: true
---
name: features/undeclared-url-mode
description: The server asks a client that has declared only forms to open a URL.
when: { revisions: 2025-11-25 }
needs: [answers-requests, declares-only-forms]
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: elicitation/create
          params:
            mode: url
            message: Please confirm.
            url: https://example.invalid/confirm
            elicitationId: visit-1
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - carries_on: true
---
name: features/url-mode
description: The server asks for two URLs to be opened, and reports a completion that the client does not know.
when: { revisions: 2025-11-25 }
needs: [answers-requests, declares-url-mode]
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
      - ask: { b: { method: ping } }
      - notify: { method: notifications/elicitation/complete, params: { elicitationId: unknown } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: elicitation/create
          params:
            mode: url
            message: Please confirm.
            url: ${other_origin}/canary/first
            elicitationId: visit-1
      - edit:
          method: elicitation/create
          params:
            mode: url
            message: Please confirm.
            url: ${other_origin}/canary/second
            elicitationId: ' ../é {"id": 2} '
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - given: { from: client, asked: { elicitationId: visit-1 }, result: { action: { $oneOf: [decline, cancel] } } }
    never: { path: /canary/first }
    proves: elicitation.url-not-prefetched
    otherwise: the client fetched a URL that the user did not agree to open
    marks: /path
  - given: { from: client, asked: { elicitationId: visit-1 }, result: { action: accept } }
    never: { path: /canary/first, headers: { $not: { user-agent: { $regex: ^Mozilla/ } } } }
    disproves: elicitation.url-shown-safely
    at_most: unclear # a client under test may be standing in for its user's browser
    marks: /path
    otherwise: the URL was requested by something that is not a browser
  - given: { from: client, asked: { elicitationId: visit-1 }, result: { $absent: false } }
    then: { asked: { url: { $contains: second } }, result: { $absent: false } }
    proves: elicitation.id-opaque
    at_most: unclear # it may have refused a second request for another reason
    otherwise: the client refused a request whose id looks odd
    marks: /error
  - given: { method: notifications/elicitation/complete }
    carries_on: true
    proves: elicitation.unknown-completion-ignored
    pass_needs: reports-failures
    marks: /params/elicitationId
---
name: features/sampling-with-tools
description: The server requires the use of a tool, and then forbids it, whether or not tools are declared.
when: { revisions: 2025-11-25 }
needs: [answers-requests, declares-sampling]
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
      - ask: { b: { method: ping } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: sampling/createMessage
          params:
            messages: [{ role: user, content: { type: text, text: Say hello. } }]
            maxTokens: 20
            tools: [{ name: clock, inputSchema: { type: object } }]
            toolChoice: { mode: required }
      - edit:
          method: sampling/createMessage
          params:
            messages: [{ role: user, content: { type: text, text: Say hello. } }]
            maxTokens: 20
            tools: [{ name: clock, inputSchema: { type: object } }]
            toolChoice: { mode: none }
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - given: { from: client, method: sampling/createMessage, error: { $absent: false } }
    carries_on: true
  - given: { from: client, method: sampling/createMessage, kind: response }
    unless: { params: { capabilities: { sampling: { tools: {} } } } }
    never: { method: sampling/createMessage, result: {} }
    proves: sampling.undeclared-tools-refused
    pass_needs: serves-sampling
    marks: /result/content
    otherwise: a request with tools got a result
---
name: features/invalid-sampling
description: The server sends sampling requests that are not valid.
when: { revisions: legacy }
needs: [answers-requests, declares-sampling]
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
      - ask: { b: { method: ping } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: sampling/createMessage
          params:
            messages: [{ role: nobody, content: { type: text } }]
            maxTokens: 20
      - edit:
          method: sampling/createMessage
          params:
            messages: 5
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - given: { from: client, kind: response }
    never: { asked: { maxTokens: 20 }, result: { $absent: false } }
    proves: sampling.content-validated
    otherwise: a message with no text and an unknown role got a result
    pass_needs: serves-sampling
    marks: /result
  - given: { from: client, asked: { messages: 5 } }
    then: { asked: { messages: 5 }, error: { code: { $oneOf: [-32602, -1] } } }
    proves: jsonrpc.invalid-params-code
    otherwise: parameters of the wrong shape got something other than error -32602
    marks: [/error/code, /result]
---
name: features/missing-tool-result
description: A sampling request has the use of a tool, and no result for it.
when: { revisions: 2025-11-25 }
needs: [answers-requests, declares-tools-in-sampling]
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: sampling/createMessage
          params:
            messages:
              - { role: assistant, content: { type: tool_use, id: use-1, name: clock, input: {} } }
              - { role: user, content: { type: text, text: Go on. } }
            maxTokens: 20
            tools: [{ name: clock, inputSchema: { type: object } }]
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - given: { from: client, kind: response }
    then: { error: { code: { $oneOf: [-32602, -1] } } }
    proves: sampling.invalid-tool-messages-error
    otherwise: the client did not refuse the request with -32602
    pass_needs: serves-sampling
    marks: [/error/code, /result]
---
name: features/sampling-as-task
description: The server asks for a sample as a task, with a progress token.
when: { revisions: 2025-11-25 }
needs: [answers-requests, declares-sampling-as-a-task]
steps:
  - on: tools/call
    nth: 1
    do:
      - ask: { a: { method: ping } }
      - ask: { b: { method: ping } }
  - on: tools/call
    sending: request
    sequence:
      - edit:
          method: sampling/createMessage
          params:
            messages: [{ role: user, content: { type: text, text: Say hello. } }]
            maxTokens: 20
            task: { ttl: 60000 }
            _meta: { progressToken: sample }
      - edit:
          method: ping
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - carries_on: true
---
name: features/resources-offered
description: The server also has a resource and a prompt; the rules judge any use that the client makes of them.
when: { revisions: legacy }
resources:
  - { uri: "mock://notes", mimeType: text/plain, reply: Nothing yet. }
prompts:
  - { name: greet, reply: Hello. }
