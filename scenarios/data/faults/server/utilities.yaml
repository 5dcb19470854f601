name: completion/undeclared
breaks: completion.capability-declared
shows: '"values":['
steps:
  - { on: [initialize, server/discover], edit_result: { capabilities: { completions: { $absent: true } } } }
---
name: completion/not-served
breaks: completion.declared-is-served
shows: '"error":{"code":-32601'
steps:
  - { on: completion/complete, error: { code: -32601, message: Method not found } }
---
name: completion/too-many-for-a-template
breaks: completion.at-most-100-values
shows: '"values":["x"'
steps:
  - on: completion/complete
    params: { ref: { type: ref/resource }, argument: { value: "" } }
    reply: { completion: { values: { $repeat: { value: [x], times: 101 } } } }
---
name: completion/total-too-low
breaks: completion.counts-consistent
shows: '"total":0'
steps:
  - { on: completion/complete, edit_result: { completion: { total: 0 } } }
---
name: completion/unsupported-is-internal-error
breaks: completion.unsupported-error
shows: '"code":-32603'
mode: { without: [completions] }
steps:
  - { on: completion/complete, sending: { error: { code: -32601 } }, edit: { error: { code: -32603 } } }
---
name: completion/unknown-prompt-is-empty
breaks: completion.invalid-params-error
shows: '"result":{'
steps:
  - { on: completion/complete, params: { ref: { name: { $regex: no-such } } }, reply: { completion: { values: [] } } }
---
name: completion/any-reference-served
breaks: completion.inputs-validated
shows: '"result":{'
steps:
  - on: completion/complete
    params: { ref: { type: { $not: { $oneOf: [ref/prompt, ref/resource] } } } }
    reply: { completion: { values: [] } }
---
name: logging/undeclared
breaks: logging.capability-declared
shows: '"method":"notifications/message"'
steps:
  - { on: [initialize, server/discover], edit_result: { capabilities: { logging: { $absent: true } } } }
---
name: logging/one-level-refused
breaks: logging.set-level-served
shows: '"error":{"code":-32602'
when: { revisions: legacy }
steps:
  - { on: logging/setLevel, params: { level: notice }, error: { code: -32602, message: Unknown level } }
---
name: logging/session-level-ignored
breaks: logging.level-respected
shows: '"level":"'
when: { revisions: legacy, transports: [http] }
steps:
  - { on: logging/setLevel, params: { level: { $not: { $regex: no-such } } }, reply: {} }
---
name: logging/notice-taken-for-info
breaks: logging.level-respected
shows: '"level":"info"'
when: { revisions: modern }
steps:
  - on: tools/call
    params: { _meta: { io.modelcontextprotocol/logLevel: notice } }
    edit: { params: { _meta: { io.modelcontextprotocol/logLevel: info } } }
---
name: logging/level-by-default
breaks: logging.only-when-requested
shows: '"method":"notifications/message"'
when: { revisions: modern }
steps:
  - on: tools/call
    params: { _meta: { io.modelcontextprotocol/logLevel: { $absent: true } } }
    edit: { params: { _meta: { io.modelcontextprotocol/logLevel: info } } }
---
name: logging/on-the-subscription
breaks: logging.on-request-stream
shows: '"method":"notifications/message"'
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, tool: count, sending: notifications/message, to: listening, pass: true }
---
name: logging/any-session-level
breaks: logging.invalid-level-error
shows: '"result":{}'
when: { revisions: legacy }
steps:
  - { on: logging/setLevel, params: { level: { $regex: no-such } }, reply: {} }
---
name: logging/any-request-level
breaks: logging.invalid-level-error
shows: '"result":{'
when: { revisions: modern }
steps:
  - on: request
    params: { _meta: { io.modelcontextprotocol/logLevel: { $regex: no-such } } }
    edit: { params: { _meta: { io.modelcontextprotocol/logLevel: { $absent: true } } } }
---
name: logging/token-in-log
breaks: logging.no-secrets
shows: 'mcp-proctor-invented-token'
when: { transports: [http] }
steps:
  - { on: tools/call, tool: echo, log: { level: debug, data: { headers: "${headers}" } } }
---
name: pagination/cursor-ignored
breaks: pagination.cursor-ends
shows: '"nextCursor":"prompts-after-2"'
mode: { page_size: 2 }
steps:
  - { on: prompts/list, params: { cursor: { $regex: after } }, edit: { params: { cursor: { $absent: true } } } }
---
name: pagination/cursor-works-once
breaks: pagination.cursors-stable
shows: '"error":{"code":-32602'
mode: { page_size: 2 }
steps:
  - { on: prompts/list, params: { cursor: prompts-after-2 }, nth: { $min: 2 }, error: { code: -32602, message: Used cursor } }
---
name: pagination/invalid-cursor-is-first-page
breaks: pagination.invalid-cursor-error
shows: '"result":{'
steps:
  - { on: resources/templates/list, edit: { params: { cursor: { $absent: true } } } }
---
name: caching/read-without-scope
breaks: caching.hints-present
shows: '"result":{'
when: { revisions: modern }
steps:
  - { on: resources/read, params: { uri: { $regex: notes } }, edit_result: { cacheScope: { $absent: true } } }
---
name: caching/hints-on-input-required
breaks: caching.no-hints-on-interim-results
shows: '"ttlMs":0'
when: { revisions: modern }
steps:
  - { on: tools/call, sending: input_required, edit: { result: { ttlMs: 0, cacheScope: private } } }
---
name: caching/negative-ttl
breaks: caching.ttl-not-negative
shows: '"ttlMs":-1'
when: { revisions: modern }
steps:
  - { on: resources/templates/list, edit_result: { ttlMs: -1 } }
---
name: caching/scope-changes-on-later-page
breaks: caching.scope-same-on-all-pages
shows: '"cacheScope":"public"'
when: { revisions: modern }
mode: { page_size: 2 }
steps:
  - { on: prompts/list, edit_result: { cacheScope: private } }
  - { on: prompts/list, params: { cursor: prompts-after-4 }, edit_result: { cacheScope: public } }
---
name: caching/public-but-personal
breaks: caching.public-is-shareable
shows: '{"name":"mine"}'
when: { revisions: modern, transports: [http] }
steps:
  - { on: prompts/list, edit_result: { cacheScope: public } }
  - { on: prompts/list, headers: { authorization: { $absent: false } }, edit_result: { prompts: { $append: [{ name: mine }] } } }
---
name: completion/crash-with-own-code
breaks: completion.internal-error-code
shows: '"code":500'
steps:
  - on: completion/complete
    params: { argument: { value: "1" } }
    error: { code: 500, message: "TypeError: value.trim is not a function" }
---
name: logging/crash-with-own-code
breaks: logging.internal-error-code
shows: '"code":-32000'
when: { revisions: legacy }
steps:
  - { on: logging/setLevel, params: { level: alert }, nth: 2, error: { code: -32000, message: Internal error } }
---
name: caching/public-but-less-for-guests
breaks: caching.public-is-shareable
shows: '"prompts":[]'
tags: [credentials]
when: { revisions: modern, transports: [http] }
steps:
  - { on: prompts/list, edit_result: { cacheScope: public } }
  - { on: prompts/list, headers: { authorization: { $absent: true } }, edit_result: { prompts: [] } }
