name: messages/unknown-members
description: Results have members and capabilities that the client does not know.
proves: lifecycle.base-protocol
steps:
  - on: [initialize, server/discover]
    edit_result: { capabilities: { experimental: { com.example/feature: { level: 1 } } } }
  - { on: server/discover, edit_result: { capabilities: { extensions: { com.example/extension: {} } } } }
  - { on: request, edit_result: { _meta: { com.example/note: [1, null] }, exampleMember: { é: 日本 } } }
---
name: messages/reserved-metadata
description: Results have a reserved key of _meta that the client does not know.
proves: meta.no-assumptions-about-reserved-keys
when: { revisions: 2025-06-18.. }
steps:
  - { on: request, edit_result: { _meta: { io.modelcontextprotocol/later: { any: [shape] } } } }
---
name: messages/other-identity
description: The server has another name and version.
proves: meta.identity-does-not-change-behavior
when: { revisions: modern }
steps:
  - on: request
    edit_result: { _meta: { io.modelcontextprotocol/serverInfo: { name: Ünknown server, version: not a number } } }
---
name: messages/other-layout
description: The JSON of each response has spaces, escapes and its id at the end.
proves: lifecycle.base-protocol
steps:
  - on: request
    sending: response
    do:
      - replace: { regex: '\{"jsonrpc":"2.0","id":("[^"]*"|[-0-9]+),(.*)\}', with: '{ $2 , "id" : $1 , "jsonrpc" : "2.0" }' }
      - replace: { regex: '"add_numbers"', with: '"add\u005fnumbers"' }
---
name: messages/notifications
description: Log, progress and list-changed notifications come before the responses.
proves: lifecycle.base-protocol
needs: reads-streams
steps:
  - { on: [tools/list, tools/call], log: { level: error, data: { note: only a log } }, progress: { progress: 0.5 } }
  - { on: tools/call, nth: 1, notify: notifications/tools/list_changed }
  - { on: tools/call, progress: { progress: 1, total: 1 }, delay: 50ms }
---
name: messages/unknown-notification
description: A notification that the client does not know comes ahead of each response.
needs: reads-streams
steps:
  - { on: [tools/list, tools/call], notify: { method: notifications/example/tick, params: {} }, delay: 50ms }
expect:
  # The specification says nothing about methods that a server invents.
  - { carries_on: true, proves: lifecycle.base-protocol, at_most: unclear, shows: ignores-unknown-notifications }
---
name: messages/unknown-result-type
description: The call's result has an unknown resultType.
proves: jsonrpc.unknown-result-type-invalid
when: { revisions: modern }
needs: reports-failures
steps:
  - { on: tools/call, edit_result: { resultType: com.example/unknown } }
expect:
  - { after: { method: tools/call, kind: response }, carries_on: false, otherwise: the client took the result for a success }
---
name: messages/no-result-type
description: The call's result has no resultType.
proves: jsonrpc.absent-result-type-complete
when: { revisions: modern }
steps:
  - { on: tools/call, edit_result: { resultType: { $absent: true } } }
expect:
  # The rule is given for the sake of older servers, and this one has said that it is modern.
  - { carries_on: true, at_most: unclear }
---
name: messages/malformed
description: The server sends text that is not JSON, and a request that is not valid.
when: { revisions: legacy, transports: [stdio] }
steps:
  - on: tools/call
    do: [{ send: '{"jsonrpc":' }, { send: { jsonrpc: "2.0", id: bad, method: 5 } }, { delay: 100ms }]
expect:
  # This server has broken the protocol, so its client may leave.
  - { carries_on: true, proves: jsonrpc.survives-malformed-input, at_most: note }
  - given: { from: client, error: { $absent: false }, id: { $not: bad } }
    then: { error: { code: { $oneOf: [-32700, -32600] } }, id: { $not: bad } }
    proves: jsonrpc.parse-error-code
    otherwise: text that is not JSON got an error other than -32700
  - given: { from: client, kind: response, id: bad }
    then: { id: bad, error: { code: { $oneOf: [-32600, -32601] } } }
    proves: jsonrpc.invalid-request-code
    otherwise: a request whose method is a number got something other than error -32600
---
name: messages/slow-call
description: The call takes a second, during which the cached list of tools expires several times.
when: { revisions: 2025-03-26.. }
steps:
  - { on: tools/list, when: { revisions: modern }, edit_result: { ttlMs: 120 } }
  - { on: tools/call, nth: 1, delay: 1s }
expect:
  - carries_on: true
---
name: stdio/split-lines
description: The first response comes in two writes, with a pause between them.
proves: stdio.reads-any-chunking
when: { transports: [stdio] }
steps:
  - on: request
    nth: 1 # later ones may overlap
    sending: response
    do: [{ write: '{"jsonrpc":"2.0",' }, { delay: 30ms }, { replace: { regex: '^\{"jsonrpc":"2.0",', with: "" } }]
---
name: stdio/joined-lines
description: A notification and a response come in one write.
proves: stdio.reads-any-chunking
when: { transports: [stdio] }
needs: ignores-unknown-notifications
steps:
  - on: [tools/list, tools/call]
    sending: response
    replace: { regex: "^", with: "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/example/tick\",\"params\":{}}\n" }
---
name: stdio/stderr
description: The server writes to its stderr.
proves: stdio.stderr-is-not-failure
when: { revisions: 2025-11-25.., transports: [stdio] }
stderr: "Error: this is only a log line\n"
---
name: stdio/server-exits
description: The server exits during the first call.
when: { revisions: modern, transports: [stdio] }
steps:
  - { on: tools/call, nth: 1, overall: true, exit: 1 }
expect:
  - after: [{ method: tools/call, kind: request }, { from: server, kind: close }]
    then: { kind: request }
    proves: stdio.restarts-after-exit
    otherwise: the client did not start the server again
  - given: { from: server, method: tools/call, kind: response }
    after: [{ method: subscriptions/listen }, { method: tools/call, kind: request }, { from: server, kind: close }]
    then: { method: subscriptions/listen }
    proves: subscriptions.renewed-after-reconnect
    at_most: unclear # it may no longer want the subscription
    otherwise: the client went on with a new server, and did not subscribe again
---
name: subscriptions/less-is-granted
description: The server acknowledges none of what a subscription asks for.
proves: subscriptions.client-checks-acknowledgment
when: { revisions: modern }
needs: subscribes
steps:
  - on: subscriptions/listen
    sending: notifications/subscriptions/acknowledged
    edit: { params: { notifications: { $exact: {} } } }
