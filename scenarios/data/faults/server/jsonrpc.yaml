name: jsonrpc/no-version
breaks: jsonrpc.envelope
shows: '{"id":'
steps:
  - { on: request, sending: error, edit: { jsonrpc: { $absent: true } } }
---
name: jsonrpc/latin-1
breaks: jsonrpc.utf-8
shows: '\xe9'
steps:
  - { on: prompts/list, sending: result, replace: { regex: greet, with: [99, 97, 102, 233] } }
---
name: jsonrpc/null-request-id
breaks: jsonrpc.request-id-type
shows: '"id":null'
when: { revisions: legacy }
steps:
  - { on: tools/list, send: { jsonrpc: "2.0", id: null, method: ping } }
---
name: jsonrpc/request-id-used-again
breaks: jsonrpc.request-id-unique
shows: '"id":"same"'
when: { revisions: legacy }
steps:
  - { on: [tools/list, prompts/list], send: { jsonrpc: "2.0", id: same, method: ping } }
---
name: jsonrpc/unknown-method-ignored
breaks: jsonrpc.request-answered
shows: '"method":"mcp-proctor/no-such-method"'
steps:
  - { on: mcp-proctor/no-such-method, drop: true }
---
name: jsonrpc/id-zero-ignored
breaks: jsonrpc.any-id-accepted
shows: '"id":0'
steps:
  - { on: request, message: { id: 0 }, drop: true }
---
name: jsonrpc/string-ids-refused
breaks: jsonrpc.any-id-accepted
shows: '"id":"first"'
when: { revisions: legacy }
steps:
  - { on: request, message: { id: { $type: string } }, send: { jsonrpc: "2.0", id: null, error: { code: -32600, message: bad id } }, drop: true }
---
name: jsonrpc/dies-of-trailing-space
breaks: jsonrpc.any-spelling-accepted
shows: '}'
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: request, text: { $regex: '\} $' }, exit: 1 }
---
name: jsonrpc/dies-after-trailing-space
description: Answers the request, and exits a moment later.
breaks: jsonrpc.any-spelling-accepted
shows: '}'
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: request, text: { $regex: '\} $', $not: { $regex: '^ ' } }, set: { doomed: true } }
  - { on: request, when: { variables: { doomed: true } }, nth: 2, exit: 1 }
---
name: jsonrpc/splits-at-line-separator
breaks: jsonrpc.any-spelling-accepted
shows: 'one'
when: { transports: [stdio] }
steps:
  - { on: request, text: { $contains: "\u2028" }, replace: { regex: "\u2028", with: "\n" } }
---
name: jsonrpc/unknown-meta-refused
breaks: jsonrpc.optional-members-accepted
shows: '"com.example/note"'
steps:
  - { on: request, params: { _meta: { com.example/note: { $absent: false } } }, error: { code: -32602, message: unknown member } }
---
name: jsonrpc/invented-error-id
breaks: jsonrpc.response-id-matches
shows: '"id":"server-error"'
tags: [only-warning]
when: { revisions: legacy, transports: [http] }
steps:
  - { on: request, headers: { mcp-protocol-version: "1999-01-01" }, sending: error, edit: { id: server-error } }
---
name: jsonrpc/response-answered
breaks: jsonrpc.response-id-matches
shows: '"id":"never-asked"'
tags: [only-warning]
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: response, message: { id: never-asked }, send: { jsonrpc: "2.0", id: never-asked, error: { code: -32601, message: unknown } } }
---
name: jsonrpc/null-result
breaks: schema.result
shows: '"result":null'
when: { revisions: legacy }
steps:
  - { on: ping, sending: result, edit: { result: null } }
---
name: jsonrpc/notification-refused
breaks: jsonrpc.no-reply-to-notification
shows: '"error":{"code":-32601'
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: notifications/initialized, send: { jsonrpc: "2.0", id: null, error: { code: -32601, message: unknown } } }
---
name: jsonrpc/dies-late-of-bad-input
breaks: jsonrpc.survives-malformed-input
shows: 'not json'
when: { revisions: modern, transports: [stdio] }
steps:
  - { on: unparsable, text: not json, set: { doomed: true } }
  - { on: request, when: { variables: { doomed: true } }, nth: 3, exit: 1 }
---
name: jsonrpc/answers-twice
breaks: jsonrpc.answered-once
shows: '"id":'
steps:
  - { on: prompts/list, sending: response, do: [{ pass: true }, { pass: true }] }
---
name: jsonrpc/id-as-text
breaks: jsonrpc.response-id-matches
shows: '"id":"'
steps:
  - { on: request, sending: response, replace: { regex: '"id":(\d+)', with: '"id":"$1"' } }
---
name: jsonrpc/id-lost-on-errors
breaks: jsonrpc.response-id-matches
shows: '"id":null'
steps:
  - { on: request, sending: error, edit: { id: null } }
---
name: jsonrpc/null-error-beside-result
breaks: jsonrpc.result-xor-error
shows: '"error":null'
steps:
  - { on: resources/list, sending: result, edit: { error: null } }
---
name: jsonrpc/code-as-text
breaks: jsonrpc.error-object
shows: '"code":"NOT_FOUND"'
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: NOT_FOUND } } }
---
name: jsonrpc/notification-answered
breaks: jsonrpc.no-reply-to-notification
shows: '"result":{}'
steps:
  - { on: notification, send: { jsonrpc: "2.0", id: null, result: {} } }
---
name: jsonrpc/notification-with-id
breaks: jsonrpc.notification-has-no-id
shows: '"id":9'
when: { revisions: legacy }
steps:
  - { on: tools/list, send: { jsonrpc: "2.0", id: 9, method: notifications/tools/list_changed } }
---
name: jsonrpc/parse-error-as-internal
breaks: jsonrpc.parse-error-code
shows: '"error":{"code":-32603'
steps:
  - { on: unparsable, sending: error, edit: { error: { code: -32603 } } }
---
name: jsonrpc/any-version-served
breaks: jsonrpc.invalid-request-code
shows: '"result":'
steps:
  - { on: any, message: { jsonrpc: "1.0" }, edit: { jsonrpc: "2.0" } }
---
name: jsonrpc/unknown-method-served
breaks: jsonrpc.unknown-method-refused
shows: '"result":'
steps:
  - { on: mcp-proctor/no-such-method, reply: {} }
---
name: jsonrpc/unknown-method-as-internal
breaks: jsonrpc.method-not-found-code
shows: '"code":-32603'
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32603 } } }
---
name: jsonrpc/invalid-params-as-internal
breaks: jsonrpc.invalid-params-code
shows: '"code":-32603'
steps:
  - { on: prompts/get, params: { name: { $absent: true } }, sending: { error: { code: -32602 } }, edit: { error: { code: -32603 } } }
---
name: jsonrpc/dies-of-bad-input
breaks: jsonrpc.survives-malformed-input
shows: '{"jsonrpc": "2.0", "method'
when: { transports: [stdio] }
steps:
  - { on: unparsable, exit: 1 }
---
name: jsonrpc/batch-ignored
breaks: jsonrpc.batch-accepted
shows: '[{"jsonrpc":"2.0","id":"batch-1"'
steps:
  - { on: batch, drop: true }
---
name: jsonrpc/empty-batch
breaks: jsonrpc.batch-well-formed
shows: '[]'
steps:
  - { on: tools/list, send: "[]" }
---
name: jsonrpc/reply-in-array
breaks: jsonrpc.no-batches
shows: '[{"jsonrpc"'
when: { revisions: modern }
steps:
  - { on: prompts/list, sending: result, replace: { regex: '(\{.*\})', with: '[$1]' } }
---
name: jsonrpc/no-result-type
breaks: jsonrpc.result-type-present
shows: '"result":{'
steps:
  - { on: resources/read, edit_result: { resultType: { $absent: true } } }
---
name: jsonrpc/made-up-result-type
breaks: jsonrpc.result-type-known
shows: '"resultType":"done"'
when: { revisions: modern }
steps:
  - { on: prompts/get, edit_result: { resultType: done } }
---
name: jsonrpc/legacy-code
breaks: jsonrpc.legacy-error-codes-avoided
shows: '"code":-32001'
when: { revisions: modern }
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32001 } } }
---
name: jsonrpc/undefined-code
breaks: jsonrpc.reserved-error-codes
shows: '"code":-32050'
when: { revisions: modern }
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32050 } } }
---
name: jsonrpc/retired-code
breaks: jsonrpc.retired-error-codes
shows: '"code":-32042'
when: { revisions: modern }
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32042 } } }
---
name: jsonrpc/own-code-in-reserved-range
breaks: jsonrpc.own-error-codes-outside-reserved
shows: '"code":-32200'
when: { revisions: modern }
steps:
  - { on: mcp-proctor/no-such-method, sending: error, edit: { error: { code: -32200 } } }
