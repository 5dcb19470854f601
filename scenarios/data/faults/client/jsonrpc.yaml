- name: no-jsonrpc-member
  breaks: jsonrpc.envelope
  shows: '{"method":"notifications/initialized"'
  when: { revisions: legacy }
  steps:
    - { sending: { method: notifications/initialized }, edit: { message: { jsonrpc: { $absent: true } } } }

- name: latin-1
  breaks: jsonrpc.utf-8
  shows: '\xe9'
  steps:
    - { sending: { method: tools/call }, nth: 1, before: [['{"jsonrpc":"2.0","method":"notifications/caf', 233, '"}']] }

- name: null-id
  breaks: jsonrpc.request-id-type
  shows: '"id":null'
  steps:
    - { sending: { method: tools/call }, nth: 1, before: [{ id: null, method: tools/list }] }

- name: id-used-again
  breaks: jsonrpc.request-id-unique
  shows: '"id":2'
  when: { revisions: legacy }
  steps:
    - { sending: { method: tools/call }, nth: 1, before: [{ id: 2, method: ping }] }

- name: unknown-method-ignored
  breaks: jsonrpc.request-answered
  shows: '"method":"example/unknown"'
  in: requests/unknown-method
  steps:
    - { sending: { answers: example/unknown }, drop: true }

- name: id-zero-ignored
  breaks: jsonrpc.request-answered
  shows: '"id":0'
  in: requests/ids
  steps:
    - { receiving: { message: { id: 0, method: ping } }, fail: true }

- name: answers-twice
  breaks: jsonrpc.answered-once
  shows: '"id":'
  in: requests/ping
  steps:
    - { sending: { answers: ping }, after: ["${message}"] }

- name: answers-with-another-id
  breaks: jsonrpc.response-id-matches
  shows: '"id":"other"'
  in: requests/ping
  steps:
    - { sending: { answers: ping }, edit: { message: { id: other } } }

- name: result-and-error
  breaks: jsonrpc.result-xor-error
  shows: '"result":{}'
  in: requests/ping
  steps:
    - { sending: { answers: ping }, edit: { message: { error: { code: 1, message: none } } } }

- name: error-without-message
  breaks: jsonrpc.error-object
  shows: '"error":{"code":-32601}'
  in: requests/unknown-method
  steps:
    - { sending: { answers: example/unknown }, edit: { message: { error: { message: { $absent: true } } } } }

- name: answers-notifications
  breaks: jsonrpc.no-reply-to-notification
  shows: '"result":{}'
  in: messages/notifications
  when: { revisions: legacy }
  steps:
    - { receiving: { message: { method: notifications/message } }, after: [{ id: null, result: {} }] }

- name: notification-with-id
  breaks: jsonrpc.notification-has-no-id
  shows: '"id":"x"'
  when: { revisions: legacy }
  steps:
    - { sending: { method: tools/call }, nth: 1, before: [{ id: x, method: notifications/roots/list_changed }] }

- name: wrong-parse-error-code
  breaks: jsonrpc.parse-error-code
  shows: '"code":-32603'
  in: messages/malformed
  steps:
    - { receiving: { data: '{"jsonrpc":' }, after: [{ id: null, error: { code: -32603, message: unreadable } }] }

- name: invalid-request-served
  breaks: jsonrpc.invalid-request-code
  shows: '"result":{}'
  in: messages/malformed
  steps:
    - { sending: { answers: "" }, edit: { message: { error: { $absent: true }, result: {} } } }

- name: dies-on-garbage
  breaks: jsonrpc.survives-malformed-input
  shows: '{"jsonrpc":'
  in: messages/malformed
  steps:
    - { receiving: { data: '{"jsonrpc":' }, fail: true }

- name: unknown-method-served
  breaks: jsonrpc.unknown-method-refused
  shows: '"result":{}'
  in: requests/unknown-method
  steps:
    - { sending: { answers: example/unknown }, edit: { message: { error: { $absent: true }, result: {} } } }

- name: unknown-method-internal-error
  breaks: jsonrpc.method-not-found-code
  shows: '"code":-32603'
  in: requests/unknown-method
  steps:
    - sending: { answers: example/unknown }
      edit: { message: { result: { $absent: true }, error: { code: -32603, message: refused } } }

- name: invalid-params-internal-error
  breaks: jsonrpc.invalid-params-code
  shows: '"code":-32603'
  in: features/invalid-sampling
  steps:
    - sending: { asked: { messages: 5 } }
      edit: { message: { result: { $absent: true }, error: { code: -32603, message: refused } } }

- name: batch-ignored
  breaks: jsonrpc.batch-accepted
  shows: '{"jsonrpc":"2.0","id":"second"'
  in: requests/batch
  steps:
    - { receiving: { message: { $type: array } }, drop: true }

- name: empty-batch
  breaks: jsonrpc.batch-well-formed
  shows: '[]'
  steps:
    - { sending: { method: tools/call }, nth: 1, before: ["[]"] }

- name: sends-a-batch
  breaks: jsonrpc.no-batches
  shows: '[{"jsonrpc"'
  when: { revisions: legacy }
  steps:
    - { sending: { method: tools/call }, nth: 1, before: ['[{"jsonrpc":"2.0","id":"x","method":"ping"}]'] }

- name: result-type-ignored
  breaks: jsonrpc.unknown-result-type-invalid
  shows: '"resultType":"com.example/unknown"'
  in: messages/unknown-result-type
  steps:
    - receiving: { message: { result: { content: { $type: array } } } }
      edit: { message: { result: { resultType: complete } } }

- name: result-type-demanded
  breaks: jsonrpc.absent-result-type-complete
  shows: '"result":{"content"'
  in: messages/no-result-type
  steps:
    - { receiving: { message: { result: { resultType: { $absent: true } } } }, fail: true }

- name: arguments-as-text
  breaks: schema.request
  shows: '"arguments":"hello"'
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ id: x, method: tools/call, params: { name: echo, arguments: hello } }]

- name: reason-as-number
  breaks: schema.notification
  shows: '"reason":5'
  when: { revisions: legacy }
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ method: notifications/cancelled, params: { requestId: 2, reason: 5 } }]

- name: roots-as-object
  breaks: schema.result
  shows: '"roots":{}'
  in: features/roots
  steps:
    - { sending: { answers: roots/list }, edit: { message: { result: { roots: {} } } } }

- name: image-not-base64
  breaks: schema.base64
  shows: '"data":"not base64!"'
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { content: { $exact: { type: image, mimeType: image/png, data: "not base64!" } } } } }

- name: base64-unpadded
  breaks: schema.base64-canonical
  shows: '"data":"aGk"'
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { content: { $exact: { type: image, mimeType: image/png, data: aGk } } } } }

- name: mime-type-one-word
  breaks: schema.mime-type
  shows: '"mimeType":"png"'
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { content: { $exact: { type: image, mimeType: png, data: aGk= } } } } }

- name: priority-above-one
  breaks: schema.priority
  shows: '"priority":5'
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { content: { $exact: { type: text, text: hi, annotations: { priority: 5 } } } } } }

- name: date-without-time
  breaks: schema.timestamp
  shows: '"lastModified":"yesterday"'
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { content: { $exact: { type: text, text: hi, annotations: { lastModified: yesterday } } } } } }

- name: website-without-scheme
  breaks: schema.uri
  shows: '"websiteUrl":"my site"'
  when: { revisions: legacy }
  steps:
    - { sending: { method: initialize }, edit: { message: { params: { clientInfo: { websiteUrl: my site } } } } }

- name: website-unescaped
  breaks: schema.uri-escaped
  shows: '"websiteUrl":"https://example.invalid/é"'
  when: { revisions: legacy }
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { clientInfo: { websiteUrl: "https://example.invalid/é" } } } }

- name: icon-size-one-number
  breaks: schema.icon-size
  shows: '"48"'
  when: { revisions: legacy }
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { clientInfo: { icons: [{ src: "https://example.invalid/a.png", sizes: ["48"] }] } } } }

- name: template-unclosed
  breaks: schema.uri-template
  shows: '"uri":"a://{b"'
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ id: x, method: completion/complete, params: { ref: { type: ref/resource, uri: "a://{b" }, argument: { name: b, value: c } } }]
