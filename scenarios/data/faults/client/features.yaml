- name: roots-undeclared
  breaks: roots.capability-declared
  shows: '"result":{"roots"'
  in: features/roots
  steps:
    - { sending: { method: initialize }, edit: { message: { params: { capabilities: { roots: { $absent: true } } } } } }

- name: roots-not-served
  breaks: roots.declared-is-served
  shows: '"code":-32601'
  in: features/roots
  steps:
    - sending: { answers: roots/list }
      edit: { message: { result: { $absent: true }, error: { code: -32601, message: refused } } }

- name: roots-change-silently
  breaks: roots.list-change-notified
  shows: '"roots":[]'
  in: features/roots
  steps:
    - { sending: { answers: roots/list }, nth: 2, edit: { message: { result: { roots: [] } } } }

- name: root-is-a-path
  breaks: roots.file-uri
  shows: '"uri":"/work"'
  in: features/roots
  steps:
    - { sending: { answers: roots/list }, edit: { message: { result: { roots: [{ uri: /work }] } } } }

- name: root-is-a-path-in-a-retry
  breaks: roots.file-uri
  shows: '"uri":"/work"'
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: {} } } }
      nth: 1
      edit: { message: { params: { inputResponses: { Roots: { roots: [{ uri: /work }] } } } } }

- name: no-roots-wrong-code
  breaks: roots.unsupported-error
  shows: '"code":-32600'
  in: features/roots
  steps:
    - { sending: { method: initialize }, edit: { message: { params: { capabilities: { roots: { $absent: true } } } } } }
    - sending: { answers: roots/list }
      edit: { message: { result: { $absent: true }, error: { code: -32600, message: refused } } }

- name: sampling-undeclared
  breaks: sampling.capability-declared
  shows: '"result":{"role"'
  in: features/sampling
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { capabilities: { sampling: { $absent: true } } } } }

- name: sampling-not-served
  breaks: sampling.declared-is-served
  shows: '"code":-32601'
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { $absent: true }, error: { code: -32601, message: refused } } }

- name: undeclared-tools-used
  breaks: sampling.undeclared-tools-refused
  shows: '"content":{"type":"tool_use"'
  in: features/sampling-with-tools
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { capabilities: { sampling: { tools: { $absent: true } } } } } }

- name: tool-choice-ignored
  breaks: sampling.tool-choice-obeyed
  shows: '"content":{"type":"text"'
  in: features/sampling-with-tools
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { content: { $exact: { type: text, text: hi } } } } }

- name: sample-without-role
  breaks: sampling.message-has-role-and-content
  shows: '"0":{'
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: {} } } }
      nth: 1
      edit: { message: { params: { inputResponses: { "0": { role: { $absent: true } } } } } }

- name: max-tokens-ignored
  breaks: sampling.max-tokens-respected
  shows: '"content":{"type":"text","text":"and on'
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: { sample: {} } } } }
      edit: { message: { params: { inputResponses: { sample: { content: { text: { $repeat: { value: "and on ", times: 50 } } } } } } } }

- name: earlier-sample-remembered
  breaks: sampling.messages-not-retained
  shows: '"text":"You said 16180339'
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: { sample: {} } } } }
      edit: { message: { params: { inputResponses: { sample: { content: { text: You said 16180339. } } } } } }

- name: missing-tool-result-served
  breaks: sampling.invalid-tool-messages-error
  shows: '"result":{"role"'
  in: features/missing-tool-result
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { error: { $absent: true }, result: { role: assistant, model: none, content: { type: text, text: hi } } } }

- name: invalid-message-served
  breaks: sampling.content-validated
  shows: '"result":{"role"'
  in: features/invalid-sampling
  steps:
    - sending: { answers: sampling/createMessage }
      nth: 1
      edit: { message: { error: { $absent: true }, result: { role: assistant, model: none, content: { type: text, text: hi } } } }

- name: elicitation-undeclared
  breaks: elicitation.capability-declared
  shows: '"result":{"action":"accept"'
  in: features/form-modes
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { capabilities: { elicitation: { $absent: true } } } } }

- name: elicitation-not-served
  breaks: elicitation.declared-is-served
  shows: '"code":-32601'
  in: features/form-modes
  steps:
    - sending: { answers: elicitation/create }
      edit: { message: { result: { $absent: true }, error: { code: -32601, message: refused } } }

- name: mode-demanded
  breaks: elicitation.form-is-default-mode
  shows: '"code":-32602'
  in: features/form-modes
  steps:
    - sending: { answers: elicitation/create, asked: { mode: { $absent: true } } }
      edit: { message: { result: { $absent: true }, error: { code: -32602, message: refused } } }

- name: defaults-left-out
  breaks: elicitation.defaults-prefilled
  shows: '"content":{}'
  in: elicitation-sep1034-client-defaults
  steps:
    - { sending: { answers: elicitation/create }, edit: { message: { result: { content: { $exact: {} } } } } }

- name: id-must-be-plain
  breaks: elicitation.id-opaque
  shows: '"error":{"code":-32602'
  in: features/url-mode
  steps:
    - sending: { answers: elicitation/create }
      nth: 2
      edit: { message: { result: { $absent: true }, error: { code: -32602, message: refused } } }

- name: dies-on-unknown-completion
  breaks: elicitation.unknown-completion-ignored
  shows: '"elicitationId":"unknown"'
  in: features/url-mode
  steps:
    - { receiving: { message: { method: notifications/elicitation/complete } }, fail: true }

- name: url-answer-with-content
  breaks: elicitation.url-answer-has-no-content
  shows: '"content":{"done"'
  in: features/url-mode
  steps:
    - sending: { answers: elicitation/create }
      edit: { message: { result: { action: accept, content: { done: true } } } }

- name: undeclared-mode-declined
  breaks: elicitation.undeclared-mode-error
  shows: '"result":{"action":"decline"'
  in: features/undeclared-url-mode
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { capabilities: { elicitation: { $exact: {} } } } } }

- name: url-prefetched
  breaks: elicitation.url-not-prefetched
  shows: '/canary/first'
  in: features/url-mode
  steps:
    - { receiving: { message: { method: elicitation/create } }, fetch: "${message.params.url}" }

- name: url-loaded-by-the-client
  breaks: elicitation.url-shown-safely
  shows: '/canary/first'
  in: features/url-mode
  steps:
    - { sending: { asked: { mode: url } }, edit: { message: { result: { action: accept } } }, fetch: "${asked.url}" }

- name: answer-breaks-form
  breaks: elicitation.client-validates-answer
  shows: '"content":{"name":5'
  in: features/form-modes
  steps:
    - { sending: { answers: elicitation/create }, edit: { message: { result: { content: { name: 5 } } } } }

- name: icon-fetched-over-http
  breaks: icons.fetched-safely
  shows: '/canary/icon.png'
  severity: warning
  in: tools/addresses-not-fetched
  when: { transports: [http] }
  steps:
    - { receiving: &has-icons { message: { result: { tools: { $contains: { icons: { $type: array } } } } } }, fetch: "${message.result.tools[0].icons[1].src}" }

- name: icon-fetched-from-another-origin
  breaks: icons.fetched-safely
  shows: '/canary/foreign.png'
  severity: error
  in: tools/addresses-not-fetched
  when: { transports: [http] }
  steps:
    - { receiving: *has-icons, fetch: "${message.result.tools[0].icons[0].src}" }

- name: reference-fetched
  breaks: json-schema.no-network-refs
  shows: '/canary/schema.json'
  in: tools/addresses-not-fetched
  steps:
    - { receiving: *has-icons, fetch: "${message.result.tools[0].outputSchema.properties.extra[$ref]}" }

- name: reads-schemas-as-draft-7
  breaks: json-schema.default-dialect-supported
  shows: '"prefixItems"'
  in: tools/default-dialect
  steps:
    - { receiving: { message: { result: { structuredContent: { parts: { $contains: 1 } } } } }, fail: true }

- name: unresolved-reference-allows-all
  breaks: json-schema.unresolved-ref-rejected
  shows: '"$ref":"urn:example:nowhere"'
  in: tools/unresolved-reference
  steps:
    - { receiving: &listed { message: { result: { tools: { $type: array } } } }, edit: { message: { result: { tools: { $each: { outputSchema: { properties: { $absent: true } } } } } } } }

- name: dialect-ignored
  breaks: json-schema.unsupported-dialect-handled
  shows: '"$schema":"urn:example:dialect"'
  in: tools/unknown-dialect
  steps:
    - { receiving: *listed, edit: { message: { result: { tools: { $each: { outputSchema: { $schema: { $absent: true } } } } } } } }

- name: output-not-validated
  breaks: tools.client-validates-output
  shows: '"structuredContent":{}'
  in: tools/output-breaks-schema
  steps:
    - { receiving: *listed, edit: { message: { result: { tools: { $each: { outputSchema: { $absent: true } } } } } } }

- name: error-text-hidden
  breaks: tools.execution-error-reaches-model
  shows: '"text":"Try a number'
  in: tools/error-result
  steps:
    - { receiving: { message: { result: { isError: true } } }, fail: true }

- name: root-climbs-out
  breaks: roots.exposed-safely
  shows: '"uri":"file:///work/../'
  in: features/roots
  steps:
    - { sending: { answers: roots/list }, edit: { message: { result: { roots: [{ uri: "file:///work/../other" }] } } } }

- name: fresh-list-outlives-its-change
  breaks: caching.notification-invalidates
  shows: '"method":"notifications/tools/list_changed"'
  in: caching/fresh-list-changes
  steps:
    - sending: { method: tools/list }
      nth: 1
      before: [{ id: listen, method: subscriptions/listen, params: { notifications: { toolsListChanged: true } } }]
    - given: { message: { result: { tools: { $type: array }, ttlMs: 0 } } }
      receiving: { message: { method: notifications/tools/list_changed } }
      after: [{ id: again, method: tools/list }]

- name: names-folded
  breaks: tools.name-case-sensitive
  shows: '"name":"ADD_NUMBERS"'
  in: tools/names-differ-in-case
  steps:
    - receiving: { message: { result: { tools: { $contains: { name: ADD_NUMBERS } } } } }
      edit: { message: { result: { tools: { $at: { 0: { $absent: true }, 1: { $absent: true } } } } } }

- name: unsubscribes-from-nothing
  breaks: resources.unsubscribe-follows-subscribe
  shows: '"uri":"a://b"'
  in: features/resources-offered
  steps:
    - given: { message: { result: { capabilities: { resources: {} } } } }
      sending: { method: tools/call }
      nth: 1
      before: [{ id: x, method: resources/unsubscribe, params: { uri: "a://b" } }]

- name: first-page-only
  breaks: pagination.follows-cursors
  shows: '"nextCursor":"page-2"'
  in: pagination/two-pages
  steps:
    - receiving: { message: { result: { tools: { $type: array } } } }
      edit: { message: { result: { nextCursor: { $absent: true } } } }

- name: short-page-ends-list
  breaks: pagination.any-page-size
  shows: '"nextCursor":"page-3"'
  severity: error
  in: pagination/uneven-pages
  steps:
    - receiving: { message: { result: { nextCursor: page-3 } } }
      edit: { message: { result: { nextCursor: { $absent: true } } } }

- name: empty-page-ends-list
  breaks: pagination.any-page-size
  shows: '"nextCursor":"page-4"'
  severity: warning
  in: pagination/uneven-pages
  steps:
    - receiving: { message: { result: { tools: [] } } }
      edit: { message: { result: { nextCursor: { $absent: true } } } }

- name: empty-cursor-ends-list
  breaks: pagination.empty-cursor-continues
  shows: '"nextCursor":""'
  in: pagination/empty-cursor
  steps:
    - receiving: { message: { result: { nextCursor: "" } } }
      edit: { message: { result: { nextCursor: { $absent: true } } } }

- name: cursor-trimmed
  breaks: pagination.cursor-opaque
  shows: '"cursor":"a+B'
  in: pagination/odd-cursors
  steps:
    - receiving: { message: { result: { nextCursor: { $contains: a+B } } } }
      edit: { message: { result: { nextCursor: "a+B/é%20==" } } }

- name: last-cursor-kept
  breaks: pagination.stops-at-last-page
  shows: '"cursor":"page-2"'
  in: pagination/two-pages
  steps:
    - receiving: { message: { result: { tools: { $contains: { name: echo } }, nextCursor: { $absent: true } } } }
      nth: 1
      after: [{ id: "again-${round}", method: tools/list, params: { cursor: page-2 } }]
      times: 6
      pause: 30ms

- name: cursor-from-last-time
  breaks: pagination.cursor-not-persisted
  shows: '"cursor":"page-2"'
  steps:
    - { sending: { method: tools/list }, nth: 1, edit: { message: { params: { cursor: page-2 } } } }

- name: cached-by-method
  breaks: caching.keyed-by-request
  shows: '"nextCursor":"page-2"'
  in: pagination/fresh-pages
  steps:
    - receiving: { message: { result: { ttlMs: { $above: 0 } } } }
      edit: { message: { result: { nextCursor: { $absent: true } } } }

- name: expired-cursor-sent-again
  breaks: caching.invalid-cursor-restarts
  shows: '"cursor":"old"'
  in: pagination/cursor-expires
  steps:
    - { sending: { method: tools/list }, nth: 3, edit: { message: { params: { cursor: old } } } }

- name: polls-when-ttl-runs-out
  breaks: caching.ttl-not-polled
  shows: '"method":"tools/list"'
  in: messages/slow-call
  steps:
    - receiving: { message: { result: { ttlMs: { $above: 0 } } } }
      nth: 1
      after: [{ id: "poll-${round}", method: tools/list }]
      times: 5
      pause: 120ms

- name: polls-without-backing-off
  breaks: caching.polling-backs-off
  shows: '"method":"tools/list"'
  in: messages/slow-call
  steps:
    - receiving: { message: { result: { ttlMs: { $above: 0 } } } }
      nth: 1
      after: [{ id: "poll-${round}", method: tools/list }]
      times: 14
      pause: 120ms
