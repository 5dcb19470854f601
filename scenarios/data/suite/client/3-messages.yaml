name: messages/unknown-members
description: Results have members and capabilities that the client does not know.
marks: /result/exampleMember
proves: lifecycle.base-protocol
steps:
  - on: [initialize, server/discover]
    edit_result: { capabilities: { experimental: { com.example/feature: { level: 1 } } } }
  - { on: server/discover, edit_result: { capabilities: { extensions: { com.example/extension: {} } } } }
  - { on: request, edit_result: { _meta: { com.example/note: [1, null] }, exampleMember: { é: 日本 } } }
---
name: messages/reserved-metadata
description: Results have a reserved key of _meta that the client does not know.
marks: /result/_meta/io.modelcontextprotocol~1later
proves: meta.no-assumptions-about-reserved-keys
when: { revisions: 2025-06-18.. }
steps:
  - { on: request, edit_result: { _meta: { io.modelcontextprotocol/later: { any: [shape] } } } }
---
name: messages/other-identity
description: The server has another name and version.
marks: /result/_meta/io.modelcontextprotocol~1serverInfo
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
marks: /params/level
proves: lifecycle.base-protocol
needs: reads-streams
steps:
  - { on: [tools/list, tools/call], log: { level: error, data: { note: only a log } }, progress: { progress: 0.5 } }
  - { on: tools/call, nth: 1, notify: notifications/tools/list_changed }
  - { on: tools/call, progress: { progress: 1, total: 1 }, delay: 50ms }
expect:
  - { carries_on: true, proves: lifecycle.base-protocol, shows: reads-notifications }
---
name: messages/unknown-notification
description: A notification that the client does not know comes ahead of each response.
needs: reads-streams
steps:
  - { on: [tools/list, tools/call], notify: { method: notifications/example/tick, params: {} }, delay: 50ms }
expect:
  # The specification says nothing about methods that a server invents.
  - after: { method: notifications/example/tick }
    carries_on: true
    proves: lifecycle.base-protocol
    at_most: unclear
    shows: ignores-unknown-notifications
---
name: messages/unknown-result-type
description: The call's result has an unknown resultType.
marks: /result/resultType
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
  - { after: { method: tools/call, kind: response }, carries_on: true, at_most: unclear, pass_needs: reports-failures, marks: /result }
---
name: messages/malformed
description: The server sends text that is not JSON, and a request that is not valid.
when: { revisions: legacy, transports: [stdio] }
steps:
  - on: tools/call
    do: [{ send: '{"jsonrpc":' }, { send: { jsonrpc: "2.0", id: bad, method: 5 } }, { delay: 100ms }]
expect:
  # This server has broken the protocol, so its client may leave.
  - after: { from: server, kind: other }
    carries_on: true
    proves: jsonrpc.survives-malformed-input
    at_most: note
    pass_needs: reports-failures
  - given: { from: client, error: { $absent: false }, id: { $not: bad } }
    then: { error: { code: { $oneOf: [-32700, -32600] } }, id: { $not: bad } }
    proves: jsonrpc.parse-error-code
    otherwise: text that is not JSON got an error other than -32700
    marks: /error/code
  - given: { from: client, kind: response, id: bad }
    then: { id: bad, error: { code: { $oneOf: [-32600, -32601] } } }
    proves: jsonrpc.invalid-request-code
    otherwise: a request whose method is a number got something other than error -32600
    marks: [/error/code, /result]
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
    do: [{ write: '{"jsonrpc":"2.0",' }, { delay: 100ms }, { replace: { regex: '^\{"jsonrpc":"2.0",', with: "" } }]
expect:
  - { carries_on: true, proves: stdio.reads-any-chunking, shows: joins-reads }
---
name: stdio/split-character
description: The call's result comes in two writes, which part in the middle of a character.
proves: stdio.reads-any-chunking
when: { transports: [stdio] }
needs: [joins-reads, accepts-any-text]
steps:
  - on: tools/call
    nth: 1
    sending: result
    do:
      - write: '{"jsonrpc":"2.0","result":{"resultType":"complete","content":[{"type":"text","text":"5 caf'
      - write: [195]
      - delay: 100ms
      - write: [169]
      - write: '"}]},"id":'
      - write: { $json: "${id}" }
      - write: "}\n"
      - drop: true
expect:
  - carries_on: true
  - after: { method: tools/call, kind: response }
    never: { printed: { $contains: "5 caf\uFFFD\uFFFD" } }
    disproves: stdio.reads-any-chunking
    marks: /result/content/0/text
    otherwise: the client printed a damaged `é`, so it decodes each read by itself; decode the stream, or whole lines
---
name: stdio/long-line
description: The list of tools is one line of 100 KB.
proves: stdio.reads-any-chunking
when: { transports: [stdio] }
needs: joins-reads
steps:
  - { on: tools/list, edit_result: { tools: { $at: { 1: { description: { $repeat: { value: "long text ", times: 10000 } } } } } } }
expect:
  # A reader may have a limit, but this is within what real servers send.
  - { carries_on: true, at_most: unclear }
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
expect:
  - { carries_on: true, disproves: stdio.stderr-is-not-failure, shows: tolerates-stderr }
---
name: stdio/much-stderr
description: The server writes more to its stderr than a pipe holds, and can only go on once that is read.
proves: stdio.stderr-is-not-failure
when: { revisions: 2025-11-25.., transports: [stdio] }
needs: tolerates-stderr
stderr: { $repeat: { value: "Info: this is one of many log lines\n", times: 15000 } }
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
    marks: /params/notifications
---
name: subscriptions/less-is-granted
description: The server acknowledges none of what a subscription asks for.
marks: /params/notifications
proves: subscriptions.client-checks-acknowledgment
when: { revisions: modern }
needs: subscribes
steps:
  - on: subscriptions/listen
    sending: notifications/subscriptions/acknowledged
    edit: { params: { notifications: { $exact: {} } } }
expect:
  - { after: { method: notifications/subscriptions/acknowledged }, carries_on: true }
---
name: caching/list-changes
description: The server announces a change to a list that was stale at once, which shows whether the client lists again.
when: { revisions: modern }
needs: subscribes
steps:
  - { on: tools/list, edit_result: { ttlMs: 0 } }
  - { on: tools/call, nth: 1, do: [{ delay: 100ms }, { notify: notifications/tools/list_changed }, { delay: 700ms }] }
expect:
  - after: { method: notifications/tools/list_changed }
    then: { method: tools/list }
    shows: lists-again-after-a-change
    otherwise: the client did not list the tools again, which it need not do until it uses them
---
name: caching/fresh-list-changes
description: The server announces a change to a list that would stay fresh for an hour.
proves: caching.notification-invalidates
when: { revisions: modern }
needs: [subscribes, lists-again-after-a-change]
steps:
  - { on: tools/list, edit_result: { ttlMs: 3600000 } }
  - { on: tools/call, nth: 1, do: [{ delay: 100ms }, { notify: notifications/tools/list_changed }, { delay: 1500ms }] }
expect:
  - after: { method: notifications/tools/list_changed }
    then: { method: tools/list }
    marks: /method
    otherwise: the client lists the tools again after this notification, but not while their ttlMs lasts
