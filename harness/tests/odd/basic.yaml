name: silent on what it cannot read
when: { transports: [stdio] }
steps:
  - { on: [unparsable, response], message: { id: { $oneOf: [{ $absent: true }, { $regex: ^never }] } }, drop: true }
  - { on: unparsable, drop: true }
---
name: lines end with CR LF
when: { transports: [stdio] }
steps:
  - { on: any, sending: any, replace: { regex: '\n$', with: "\r\n" } }
---
name: bytes arrive a few at a time
steps:
  - { on: [initialize, server/discover, prompts/list], nth: 1, sending: any, pieces: 97 }
---
name: unknown members everywhere
steps:
  - { on: [initialize, tools/list, resources/read], edit_result: { x-vendor: { a: null }, _meta: { com.example/a: 1 } } }
  - { on: request, sending: error, edit: { error: { data: { hint: none } } } }
---
name: a null id where none could be read
steps:
  - { on: unparsable, sending: error, edit: { id: null } }
---
name: pings its client before the handshake is over
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: initialize, send: { jsonrpc: "2.0", id: "early ${nth}", method: ping } }
---
name: uses the ids that the client is using
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: tools/list, nth: 1, send: { jsonrpc: "2.0", id: "${id}", method: ping } }
---
name: never answers discovery
mode: { revisions: legacy }
when: { transports: [stdio] }
steps:
  - { on: server/discover, drop: true }
---
name: answers out of order
steps:
  - { on: [prompts/list, resources/list], nth: { $max: 6 }, delay: 20ms }
---
name: sends notifications of its own kind
when: { revisions: legacy }
steps:
  - { on: tools/list, sending: result, notify: { method: notifications/example/heartbeat, params: { beat: 1 } } }
---
name: offers nothing
mode: { without: [tools, prompts, resources, completions, logging] }
---
name: counts its ids anew with each handshake
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: initialize, sending: response, pass: true, send: { jsonrpc: "2.0", id: 0, method: ping } }
---
name: refuses a long line without reading its id
when: { transports: [stdio] }
steps:
  - on: request
    text: { $length: { $min: 65536 } }
    respond: { status: 413, body: '{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"Too large"}}' }
---
name: refuses a stray response as an unknown method
when: { transports: [stdio] }
steps:
  - on: response
    message: { id: { $regex: ^never-asked } }
    send: { jsonrpc: "2.0", id: "${message.id}", error: { code: -32601, message: Method not found } }
---
name: limits the rate with an error of its own
steps:
  - on: [ping, server/discover, tools/list, resources/read]
    nth: { $oneOf: [9, 14, 25, 36] }
    error: { code: 1001, message: Too many requests }
---
name: fails once on a request with an unusual id
steps:
  - { on: request, message: { id: -7 }, nth: 1, overall: true, error: { code: -32600, message: try again } }
---
name: loses one request with an unusual id
when: { transports: [stdio] }
steps:
  - { on: request, message: { id: 2147483648 }, nth: 1, overall: true, drop: true }
---
name: fails one ping
when: { revisions: legacy }
steps:
  - { on: ping, nth: 4, overall: true, error: { code: -32603, message: upstream failed } }
---
name: every third read fails in its backend
steps:
  - { on: resources/read, overall: true, nth: { $valid: { multipleOf: 3 } }, error: { code: -32603, message: No database } }
---
name: every other list fails with its backend's own code
steps:
  - { on: tools/list, overall: true, nth: { $valid: { multipleOf: 2 } }, error: { code: 14, message: No upstream } }
