name: progress is fractional, negative, past its total, or absent
steps:
  - on: [resources/read, prompts/list]
    do:
      - progress: { progress: -1.5 }
      - progress: { progress: 0, total: 0.5 }
      - progress: { progress: 0.25, total: 9 }
      - progress: { progress: 12, total: 9 }
  - { on: tools/call, sending: notifications/progress, drop: true }
---
name: no call can be cancelled
when: { revisions: legacy }
steps:
  - { on: notifications/cancelled, edit: { params: { requestId: none } } }
---
name: withdraws a request that the client has just answered
when: { revisions: legacy }
steps:
  - on: tools/call
    tool: ask_roots
    sending: roots/list
    do: [{ pass: true }, { notify: { method: notifications/cancelled, params: { requestId: "${sent.id}" } } }]
---
name: asks again for as long as the form is refused
when: { revisions: modern }
steps:
  - on: tools/call
    params: { inputResponses: { name: { action: { $oneOf: [decline, cancel] } } } }
    edit: { params: { inputResponses: { $absent: true } } }
---
name: has state that means nothing
when: { revisions: modern }
steps:
  - { on: tools/call, edit: { params: { requestState: { $absent: true } } } }
  - { on: tools/call, sending: input_required, edit_result: { requestState: "" } }
---
name: wants a retry and no input
when: { revisions: modern }
steps:
  - on: [tools/call, prompts/get, resources/read]
    params: { requestState: { $absent: true }, $oneOf: [{ name: echo }, { name: describe }, { uri: "mock://pixel" }] }
    reply: { resultType: input_required, requestState: busy }
  - { on: request, params: { requestState: busy }, edit: { params: { requestState: { $absent: true } } } }
---
name: does without input that the client cannot give
when: { revisions: modern }
steps:
  - { on: tools/call, tool: ask_model, when: { capabilities: ["!sampling"] }, reply: Hello from a template. }
---
name: has forms that only speak of secrets and links
when: { revisions: 2025-11-25 }
steps:
  - on: tools/call
    sending: elicitation/create
    edit:
      params:
        mode: { $absent: true }
        requestedSchema:
          properties:
            resetPassword: { type: boolean }
            maxTokens: { type: string }
            site: { type: string, format: uri, description: "The page to open, such as https://example.invalid/" }
---
name: elicits by URL on a local page, and says when that is done
when: { revisions: 2025-11-25 }
steps:
  - on: tools/call
    tool: echo
    when: { capabilities: [elicitation.url] }
    do:
      - ask:
          visit:
            method: elicitation/create
            params: { mode: url, message: Sign in., url: "http://localhost/connect?flow=${nth}", elicitationId: "e${nth}" }
      - notify: { method: notifications/elicitation/complete, params: { elicitationId: "e${nth}" } }
---
name: grants nothing of a subscription, and ends it at once
when: { revisions: modern }
mode: { without: [subscribe, list-changed] }
steps:
  - on: subscriptions/listen
    do:
      # A log that nobody asked for is not sent, but it has the request checked before anything else is.
      - log: { level: debug, data: listening }
      - notify:
          method: notifications/subscriptions/acknowledged
          params: { notifications: {}, _meta: &tag { io.modelcontextprotocol/subscriptionId: "${id}" } }
      - reply: { _meta: *tag }
---
name: has nothing to subscribe to
when: { revisions: modern }
mode: { without: [subscribe, list-changed] }
steps:
  - { on: subscriptions/listen, error: { code: -32601, message: Method not found } }
---
name: withdraws a request that a cancellation kept it from writing
when: { revisions: legacy, transports: [stdio] }
steps:
  - on: tools/call
    tool: echo
    message: { id: { $regex: ^to-cancel } }
    set: { asking: "${id}" }
    drop: true
  - on: notifications/cancelled
    params: { requestId: "${asking?}" }
    send: { jsonrpc: "2.0", method: notifications/cancelled, params: { requestId: unwritten } }
---
name: lets later responses overtake one that was finished when it was cancelled
when: { transports: [stdio] }
steps:
  - { on: tools/call, tool: echo, message: { id: { $regex: ^to-cancel } }, set: { finished: "${id}" } }
  - { on: tools/call, tool: echo, message: { id: { $regex: ^to-cancel } }, sending: response, delay: 20ms }
  - { on: notifications/cancelled, params: { requestId: "${finished?}" }, drop: true }
---
name: has a form that names a secret and asks for something else
when: { revisions: 2025-11-25 }
steps:
  - on: tools/call
    sending: elicitation/create
    edit: { params: { requestedSchema: { properties: { hint: { type: string, title: Password hint }, key: { type: string, title: Name of the API key } } } } }
