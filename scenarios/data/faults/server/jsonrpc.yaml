name: jsonrpc/no-version
breaks: jsonrpc.envelope
steps:
  - { on: request, sending: error, edit: { jsonrpc: { $absent: true } } }
---
name: jsonrpc/latin-1
breaks: jsonrpc.utf-8
steps:
  - { on: prompts/list, sending: result, replace: { regex: greet, with: [99, 97, 102, 233] } }
---
name: jsonrpc/null-request-id
breaks: jsonrpc.request-id-type
also: [jsonrpc.request-id-unique]
when: { revisions: legacy }
steps:
  - { on: tools/list, send: { jsonrpc: "2.0", id: null, method: ping } }
---
name: jsonrpc/request-id-used-again
breaks: jsonrpc.request-id-unique
when: { revisions: legacy }
steps:
  - { on: [tools/list, prompts/list], send: { jsonrpc: "2.0", id: same, method: ping } }
---
name: jsonrpc/unknown-method-ignored
breaks: jsonrpc.request-answered
steps:
  - { on: mcp-proctor/no-such-method, drop: true }
---
name: jsonrpc/id-zero-ignored
breaks: jsonrpc.request-answered
also: [subscriptions.acknowledged-first]
steps:
  - { on: request, message: { id: 0 }, drop: true }
---
name: jsonrpc/answers-twice
breaks: jsonrpc.answered-once
# The second response is taken for that of a later request with the same id.
also: [schema.result]
steps:
  - { on: prompts/list, sending: response, do: [{ pass: true }, { pass: true }] }
---
name: jsonrpc/id-as-text
breaks: jsonrpc.response-id-matches
steps:
  - { on: request, sending: response, replace: { regex: '"id":(\d+)', with: '"id":"$1"' } }
---
name: jsonrpc/id-lost-on-errors
breaks: jsonrpc.response-id-matches
# An error with no id is also taken for a reply to a notification.
also: [jsonrpc.no-reply-to-notification]
steps:
  - { on: request, sending: error, edit: { id: null } }
---
name: jsonrpc/null-error-beside-result
breaks: jsonrpc.result-xor-error
steps:
  - { on: resources/list, sending: result, edit: { error: null } }
---
name: jsonrpc/code-as-text
breaks: jsonrpc.error-object
also: [jsonrpc.method-not-found-code]
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: NOT_FOUND } } }
---
name: jsonrpc/notification-answered
breaks: jsonrpc.no-reply-to-notification
# The stray response is also taken for that of a request.
also: [jsonrpc.response-id-matches, logging.invalid-level-error]
steps:
  - { on: notification, send: { jsonrpc: "2.0", id: null, result: {} } }
---
name: jsonrpc/notification-with-id
breaks: jsonrpc.notification-has-no-id
also: [jsonrpc.request-id-unique]
when: { revisions: legacy }
steps:
  - { on: tools/list, send: { jsonrpc: "2.0", id: 9, method: notifications/tools/list_changed } }
---
name: jsonrpc/parse-error-as-internal
breaks: jsonrpc.parse-error-code
steps:
  - { on: unparsable, sending: error, edit: { error: { code: -32603 } } }
---
name: jsonrpc/any-version-served
breaks: jsonrpc.invalid-request-code
steps:
  - { on: any, message: { jsonrpc: "1.0" }, edit: { jsonrpc: "2.0" } }
---
name: jsonrpc/unknown-method-served
breaks: jsonrpc.unknown-method-refused
steps:
  - { on: mcp-proctor/no-such-method, reply: {} }
---
name: jsonrpc/unknown-method-as-internal
breaks: jsonrpc.method-not-found-code
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32603 } } }
---
name: jsonrpc/invalid-params-as-internal
breaks: jsonrpc.invalid-params-code
also: [meta.missing-fields-refused, prompts.arguments-validated, prompts.unknown-prompt-error]
steps:
  - { on: prompts/get, sending: { error: { code: -32602 } }, edit: { error: { code: -32603 } } }
---
name: jsonrpc/dies-of-bad-input
breaks: jsonrpc.survives-malformed-input
when: { transports: [stdio] }
steps:
  - { on: unparsable, exit: 1 }
---
name: jsonrpc/batch-ignored
breaks: jsonrpc.batch-accepted
steps:
  - { on: batch, drop: true }
---
name: jsonrpc/empty-batch
breaks: jsonrpc.batch-well-formed
steps:
  - { on: tools/list, send: "[]" }
---
name: jsonrpc/reply-in-array
breaks: jsonrpc.no-batches
when: { revisions: modern }
steps:
  - { on: prompts/list, sending: result, replace: { regex: '(\{.*\})', with: '[$1]' } }
---
name: jsonrpc/no-result-type
breaks: jsonrpc.result-type-present
steps:
  - { on: resources/read, edit_result: { resultType: { $absent: true } } }
---
name: jsonrpc/made-up-result-type
breaks: jsonrpc.result-type-known
when: { revisions: modern }
steps:
  - { on: prompts/get, edit_result: { resultType: done } }
---
name: jsonrpc/legacy-code
breaks: jsonrpc.legacy-error-codes-avoided
also: [jsonrpc.method-not-found-code]
when: { revisions: modern }
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32001 } } }
---
name: jsonrpc/undefined-code
breaks: jsonrpc.reserved-error-codes
also: [jsonrpc.method-not-found-code]
when: { revisions: modern }
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32050 } } }
---
name: jsonrpc/retired-code
breaks: jsonrpc.retired-error-codes
also: [jsonrpc.method-not-found-code]
when: { revisions: modern }
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32042 } } }
---
name: jsonrpc/own-code-in-reserved-range
breaks: jsonrpc.own-error-codes-outside-reserved
also: [jsonrpc.method-not-found-code]
when: { revisions: modern }
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32200 } } }
