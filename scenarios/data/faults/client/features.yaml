- name: roots-undeclared
  breaks: roots.capability-declared
  in: features/roots
  steps:
    - { sending: { method: initialize }, edit: { message: { params: { capabilities: { roots: { $absent: true } } } } } }

- name: roots-not-served
  breaks: roots.declared-is-served
  in: features/roots
  steps:
    - sending: { answers: roots/list }
      edit: { message: { result: { $absent: true }, error: { code: -32601, message: refused } } }

- name: roots-change-silently
  breaks: roots.list-change-notified
  in: features/roots
  steps:
    - { sending: { answers: roots/list }, nth: 2, edit: { message: { result: { roots: [] } } } }

- name: root-is-a-path
  breaks: roots.file-uri
  in: features/roots
  steps:
    - { sending: { answers: roots/list }, edit: { message: { result: { roots: [{ uri: /work }] } } } }

- name: root-is-a-path-in-a-retry
  breaks: roots.file-uri
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: {} } } }
      nth: 1
      edit: { message: { params: { inputResponses: { Roots: { roots: [{ uri: /work }] } } } } }

- name: no-roots-wrong-code
  breaks: roots.unsupported-error
  in: features/roots
  steps:
    - { sending: { method: initialize }, edit: { message: { params: { capabilities: { roots: { $absent: true } } } } } }
    - sending: { answers: roots/list }
      edit: { message: { result: { $absent: true }, error: { code: -32600, message: refused } } }

- name: sampling-undeclared
  breaks: sampling.capability-declared
  in: features/sampling
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { capabilities: { sampling: { $absent: true } } } } }

- name: sampling-not-served
  breaks: sampling.declared-is-served
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { $absent: true }, error: { code: -32601, message: refused } } }

- name: undeclared-tools-used
  breaks: sampling.undeclared-tools-refused
  in: features/sampling-with-tools
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { capabilities: { sampling: { tools: { $absent: true } } } } } }

- name: tool-choice-ignored
  breaks: sampling.tool-choice-obeyed
  in: features/sampling-with-tools
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { content: { $exact: { type: text, text: hi } } } } }

- name: sample-without-role
  breaks: sampling.message-has-role-and-content
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: {} } } }
      nth: 1
      edit: { message: { params: { inputResponses: { "0": { role: { $absent: true } } } } } }

- name: missing-tool-result-served
  breaks: sampling.invalid-tool-messages-error
  in: features/missing-tool-result
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { error: { $absent: true }, result: { role: assistant, model: none, content: { type: text, text: hi } } } }

- name: invalid-message-served
  breaks: sampling.content-validated
  in: features/invalid-sampling
  steps:
    - sending: { answers: sampling/createMessage }
      nth: 1
      edit: { message: { error: { $absent: true }, result: { role: assistant, model: none, content: { type: text, text: hi } } } }

- name: elicitation-undeclared
  breaks: elicitation.capability-declared
  in: features/form-modes
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { capabilities: { elicitation: { $absent: true } } } } }

- name: elicitation-not-served
  breaks: elicitation.declared-is-served
  in: features/form-modes
  steps:
    - sending: { answers: elicitation/create }
      edit: { message: { result: { $absent: true }, error: { code: -32601, message: refused } } }

- name: mode-demanded
  breaks: elicitation.form-is-default-mode
  in: features/form-modes
  steps:
    - sending: { answers: elicitation/create, asked: { mode: { $absent: true } } }
      edit: { message: { result: { $absent: true }, error: { code: -32602, message: refused } } }

- name: defaults-left-out
  breaks: elicitation.defaults-prefilled
  in: elicitation-sep1034-client-defaults
  steps:
    - { sending: { answers: elicitation/create }, edit: { message: { result: { content: { $exact: {} } } } } }

- name: id-must-be-plain
  breaks: elicitation.id-opaque
  in: features/url-mode
  steps:
    - sending: { answers: elicitation/create }
      nth: 2
      edit: { message: { result: { $absent: true }, error: { code: -32602, message: refused } } }

- name: dies-on-unknown-completion
  breaks: elicitation.unknown-completion-ignored
  in: features/url-mode
  steps:
    - { receiving: { message: { method: notifications/elicitation/complete } }, fail: true }

- name: url-answer-with-content
  breaks: elicitation.url-answer-has-no-content
  in: features/url-mode
  steps:
    - sending: { answers: elicitation/create }
      edit: { message: { result: { action: accept, content: { done: true } } } }

- name: undeclared-mode-declined
  breaks: elicitation.undeclared-mode-error
  in: features/undeclared-url-mode
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { capabilities: { elicitation: { $exact: {} } } } } }

- name: url-prefetched
  breaks: elicitation.url-not-prefetched
  in: features/url-mode
  steps:
    - { sending: { answers: elicitation/create }, fetch: /canary/first }

- name: answer-breaks-form
  breaks: elicitation.client-validates-answer
  in: features/form-modes
  steps:
    - { sending: { answers: elicitation/create }, edit: { message: { result: { content: { name: 5 } } } } }

- name: icon-fetched-over-http
  breaks: icons.fetched-safely
  in: tools/addresses-not-fetched
  steps:
    - { sending: { method: tools/call }, fetch: /canary/icon.png }

- name: reference-fetched
  breaks: json-schema.no-network-refs
  in: tools/addresses-not-fetched
  steps:
    - { sending: { method: tools/call }, fetch: /canary/schema.json }

- name: reads-schemas-as-draft-7
  breaks: json-schema.default-dialect-supported
  in: tools/default-dialect
  steps:
    - { receiving: { message: { result: { structuredContent: { parts: { $contains: 1 } } } } }, fail: true }

- name: unresolved-reference-allows-all
  breaks: json-schema.unresolved-ref-rejected
  in: tools/unresolved-reference
  steps:
    - { receiving: { message: { result: { structuredContent: { $exact: {} } } } }, fail: true }

- name: names-folded
  breaks: tools.name-case-sensitive
  in: tools/names-differ-in-case
  steps:
    - receiving: { message: { result: { tools: { $contains: { name: ADD_NUMBERS } } } } }
      edit: { message: { result: { tools: { $at: { 0: { $absent: true }, 1: { $absent: true } } } } } }

- name: unsubscribes-from-nothing
  breaks: resources.unsubscribe-follows-subscribe
  also: [lifecycle.negotiated-capabilities-only]
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ id: x, method: resources/unsubscribe, params: { uri: "a://b" } }]

- name: first-page-only
  breaks: pagination.follows-cursors
  in: pagination/two-pages
  steps:
    - receiving: { message: { result: { tools: { $type: array } } } }
      edit: { message: { result: { nextCursor: { $absent: true } } } }

- name: empty-page-ends-list
  breaks: pagination.any-page-size
  in: pagination/uneven-pages
  steps:
    - receiving: { message: { result: { tools: [] } } }
      edit: { message: { result: { nextCursor: { $absent: true } } } }

- name: empty-cursor-ends-list
  breaks: pagination.empty-cursor-continues
  in: pagination/empty-cursor
  steps:
    - receiving: { message: { result: { nextCursor: "" } } }
      edit: { message: { result: { nextCursor: { $absent: true } } } }

- name: cursor-trimmed
  breaks: pagination.cursor-opaque
  in: pagination/odd-cursors
  steps:
    - receiving: { message: { result: { nextCursor: { $contains: a+B } } } }
      edit: { message: { result: { nextCursor: "a+B/é%20==" } } }

- name: last-cursor-kept
  breaks: pagination.stops-at-last-page
  in: pagination/two-pages
  steps:
    - receiving: { message: { result: { tools: { $contains: { name: echo } }, nextCursor: { $absent: true } } } }
      nth: 1
      after: [{ id: "again-${round}", method: tools/list, params: { cursor: page-2 } }]
      times: 6
      pause: 30ms

- name: cursor-from-last-time
  breaks: pagination.cursor-not-persisted
  steps:
    - { sending: { method: tools/list }, nth: 1, edit: { message: { params: { cursor: page-2 } } } }

- name: cached-by-method
  breaks: caching.keyed-by-request
  in: pagination/fresh-pages
  steps:
    - receiving: { message: { result: { ttlMs: { $above: 0 } } } }
      edit: { message: { result: { nextCursor: { $absent: true } } } }

- name: expired-cursor-sent-again
  breaks: caching.invalid-cursor-restarts
  in: pagination/cursor-expires
  steps:
    - { sending: { method: tools/list }, nth: 3, edit: { message: { params: { cursor: old } } } }

- name: polls-when-ttl-runs-out
  breaks: caching.ttl-not-polled
  in: messages/slow-call
  steps:
    - receiving: { message: { result: { ttlMs: { $above: 0 } } } }
      nth: 1
      after: [{ id: "poll-${round}", method: tools/list }]
      times: 5
      pause: 120ms

- name: polls-without-backing-off
  breaks: caching.polling-backs-off
  also: [caching.ttl-not-polled]
  in: messages/slow-call
  steps:
    - receiving: { message: { result: { ttlMs: { $above: 0 } } } }
      nth: 1
      after: [{ id: "poll-${round}", method: tools/list }]
      times: 14
      pause: 120ms
