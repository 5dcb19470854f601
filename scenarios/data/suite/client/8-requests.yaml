# A legacy server's own requests, made during the call. The mock is shown an empty result for each, so that it goes on
# whatever the client answers.
name: requests/ping
description: The server pings during the call.
when: { revisions: legacy }
needs: reads-streams
steps:
  - { on: tools/call, nth: 1, ask: { a: { method: ping } } }
  - { on: tools/call, sending: request, edit: { params: { $absent: true } }, set: { asked: "${sent.id}" } }
  - { on: response, edit: { $exact: { jsonrpc: "2.0", id: "${asked?}", result: {} } } }
expect:
  - after: { from: server, method: ping, kind: request }
    then: { kind: response }
    proves: ping.answered
    shows: answers-requests
    otherwise: the client did not answer the ping
    marks: /method
  - { given: { from: client, kind: response }, carries_on: true, proves: lifecycle.base-protocol }
---
name: requests/ids
description: The server's requests have the id 0, and the id of the client's own running call.
proves: jsonrpc.request-answered
when: { revisions: legacy }
needs: answers-requests
steps:
  - { on: tools/call, nth: 1, ask: { a: { method: ping } } }
  - { on: tools/call, nth: 1, message: { id: { $not: 0 } }, ask: { b: { method: ping } } }
  - { on: tools/call, sending: request, set: { asked: "${sent.id}" }, sequence: [{ edit: { id: 0 } }, { edit: { id: "${id}" } }] }
  - { on: response, edit: { $exact: { jsonrpc: "2.0", id: "${asked?}", result: {} } } }
expect:
  - after: { from: server, kind: request, id: 0 }
    then: { kind: response, id: 0 }
    marks: /id
    otherwise: the client did not answer a ping whose id is 0
  - after: [{ from: client, method: tools/call, kind: request, id: { $capture: own } }, { from: server, kind: request, id: "${own}" }]
    then: { kind: response, id: "${own}" }
    marks: /id
    otherwise: the client did not answer a ping that has the id of its own running call
---
name: requests/unknown-method
description: The server asks for a method that does not exist.
when: { revisions: legacy }
needs: answers-requests
steps:
  - { on: tools/call, nth: 1, ask: { a: { method: example/unknown } } }
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - after: { from: server, kind: request }
    then: { kind: response }
    proves: jsonrpc.request-answered
    otherwise: the client did not answer a request for an unknown method
    marks: /method
  - given: { from: client, kind: response }
    then: { error: { $absent: false } }
    proves: jsonrpc.unknown-method-refused
    otherwise: an unknown method got a result
    marks: /result
  - given: { from: client, error: { $absent: false } }
    then: { error: { code: -32601 } }
    proves: jsonrpc.method-not-found-code
    otherwise: an unknown method got an error other than -32601
    marks: /error/code
---
name: requests/cancelled
description: The server cancels a request that it has just made, does so again, and cancels one that it never made.
when: { revisions: legacy }
needs: answers-requests
steps:
  - on: tools/call
    nth: 1
    do:
      - send: { jsonrpc: "2.0", id: withdrawn, method: ping }
      - notify: { method: notifications/cancelled, params: { requestId: withdrawn, reason: no longer needed } }
      - ask: { a: { method: ping } }
      - notify: { method: notifications/cancelled, params: { requestId: withdrawn } }
      - ask: { b: { method: ping } }
      - notify: { method: notifications/cancelled, params: { requestId: never-made } }
      - ask: { c: { method: ping } }
  - { on: response, edit: { error: { $absent: true }, result: { $exact: {} } } }
expect:
  - after: { params: { requestId: withdrawn } }
    then: { kind: response, id: { $not: withdrawn } }
    proves: cancellation.survived
    otherwise: the client answered no request after a cancellation
    marks: /method
  - { given: { params: { requestId: never-made } }, carries_on: true, proves: cancellation.invalid-ignored, marks: /params/requestId }
---
name: requests/batch
description: The server sends two pings in a batch.
proves: jsonrpc.batch-accepted
when: { revisions: 2025-03-26 }
needs: answers-requests
steps:
  - on: tools/call
    nth: 1
    send: [{ jsonrpc: "2.0", id: first, method: ping }, { jsonrpc: "2.0", id: second, method: ping }]
    ask: { a: { method: ping } }
    delay: 100ms
expect:
  - { after: { from: server, id: second }, then: { kind: response, id: first }, otherwise: the client did not answer the batch }
  - { given: { from: client, id: first }, then: { kind: response, id: second }, otherwise: the client answered only part of the batch }
