name: jsonrpc/ids
description: Every legal kind of id is accepted, and comes back as it was sent.
proves: jsonrpc.any-id-accepted
steps:
  - help: check whether `id` is present, and not whether it is true or positive; every integer is a valid id
    for_each: [0, -7, 2147483648, 9007199254740991]
    as: id
    steps:
      - { request: "${harmless}", envelope: { id: "${id}" }, variation: { with: "the id ${id}", at: /id } }
  - help: accept a string as an id, whatever is in it, and send it back unchanged
    for_each: [first, "0", "", "9000001", "null", " é/\"𝄞\" ", { $repeat: { value: long-id-, times: 40 } }]
    as: id
    steps:
      - { request: "${harmless}", envelope: { id: "${id}" }, variation: { with: 'the string "${id}" as its id', at: /id } }
---
name: jsonrpc/ids-on-every-method
description: Each method, and each kind of error, answers under the id of the request, be that text or a large number.
proves: jsonrpc.any-id-accepted
steps:
  - for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: ${request.params}
        envelope: { id: "id of ${request.method}" }
        variation: &string-id { with: a string as its id, at: /id }
        may_be_slow: true
  - for_each: ["9000002", -9000002, 4294967298, an error]
    as: id
    steps:
      - { request: mcp-proctor/no-such-method, envelope: { id: "${id}" }, variation: { with: "the id ${id}", at: /id } }
  - when: { capabilities: [tools] }
    group:
      - { tool: mcp-proctor-no-such-tool, envelope: { id: "9000003" }, variation: *string-id }
  - when: { capabilities: [resources] }
    request: resources/read
    params: { uri: mcp-proctor://no-such-resource }
    envelope: { id: "9000004" }
    variation: *string-id
  - when: { capabilities: [prompts] }
    request: prompts/get
    params: { name: mcp-proctor-no-such-prompt }
    envelope: { id: "9000005" }
    variation: *string-id
---
name: jsonrpc/id-used-again
description: In the modern era an id is free again once it is answered.
when: { revisions: modern }
steps:
  - { request: "${harmless}", envelope: &same { id: 9000010 }, or_skip: the server refused an ordinary request }
  # A second response to the request before would come now, and is not taken for that of the next.
  - &pause { request: "${harmless}", anything: true }
  - request: ${harmless}
    envelope: *same
    disproves: jsonrpc.any-id-accepted
    unanswered: jsonrpc.any-id-accepted
    saying: ${harmless} was refused when it had the id of a request that was already answered
    help: forget an id once its request is answered, as the client may then use it again
  - for_each: requests
    as: request
    steps:
      - *pause
      - { request: "${request.method}", params: "${request.params}", envelope: *same, anything: true, may_be_slow: true }
  - *pause
  - { request: mcp-proctor/no-such-method, envelope: *same, anything: true }
---
name: jsonrpc/requests-at-once
description: Requests that are in flight together are all answered, each under its own id.
steps:
  - parallel:
      - for_each: requests
        as: request
        steps:
          - { request: "${request.method}", params: "${request.params}", anything: true, may_be_slow: true }
      - { request: "${harmless}", anything: true }
  - parallel:
      - for_each: [1, 2, 3, 4]
        steps:
          - { request: "${harmless}", anything: true, unanswered: jsonrpc.request-answered }
---
name: jsonrpc/any-spelling
description: A request means the same however its JSON is laid out.
proves: jsonrpc.any-spelling-accepted
steps:
  - group:
      - request: ${harmless}
        spelling: [trailing-space]
        variation: { with: a space after its closing brace, at: "} " }
        help: &skip-space skip white space before and after a message, as JSON allows it there
      # A server that dies a moment after a variation does so before the next.
      - &plain { request: "${harmless}", anything: true }
      - request: ${harmless}
        spelling: [spaced]
        variation: { with: white space before and inside its JSON, at: " \t{" }
        help: *skip-space
      - *plain
  - group:
      - request: ${harmless}
        spelling: [reversed]
        variation: { with: its members in another order }
  - group:
      - request: ${harmless}
        spelling: [crlf]
        variation: { with: a carriage return at its end, at: "}\r" }
        help: skip white space after a message; a client on Windows may end its lines with CR LF
  - group:
      - request: ${harmless}
        envelope: { id: "escaped é/𝄞" }
        spelling: [escaped]
        variation: { with: escapes in its strings, at: '\u00e9' }
  - group:
      - request: ${harmless}
        envelope: { params: { _meta: { com.example/note: plain } } }
        variation: { with: an entry in its _meta that the server does not know, at: /params/_meta/com.example~1note }
        proves: jsonrpc.optional-members-accepted
      - request: ${harmless}
        envelope: { params: { _meta: { com.example/note: "é世𝄞" } } }
        variation: { with: characters beyond ASCII in a string, at: "é世𝄞" }
        help: read the input as UTF-8, whatever the platform's default
      - request: ${harmless}
        envelope: { params: { _meta: { com.example/note: "one\u2028line" } } }
        variation: { with: the character U+2028 in a string, at: "one\u2028line" }
        help: split the input only at "\n"; Node's readline and Python's splitlines() also split at U+2028, which JSON allows in a string
  - when: { transports: [http, sse] }
    request: ${harmless}
    spelling: [split]
    variation: { with: a body that arrives in several pieces }
    help: read the whole body, up to its Content-Length, before parsing it
  - *plain
---
name: jsonrpc/optional-members
description: Members that a request may have, or leave out, do not make it invalid.
steps:
  - proves: jsonrpc.optional-members-accepted
    for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: ${request.params}
        envelope: { params: { _meta: { com.example/note: { any: [1, text, null] } } } }
        variation: { with: an entry in its _meta that the server does not know, at: /params/_meta/com.example~1note }
        may_be_slow: true
  - when: { revisions: legacy }
    proves: jsonrpc.optional-members-accepted
    help: treat `"params":{}` like a request with no `params`
    for_each: requests
    as: request
    where: { params: { $length: 0 } }
    steps:
      - { request: "${request.method}", envelope: { params: {} }, variation: { with: empty params, at: /params } }
  - when: { revisions: 2025-06-18.. }
    proves: meta.no-assumptions-about-reserved-keys
    for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: ${request.params}
        envelope:
          params:
            _meta:
              io.modelcontextprotocol/unheard-of: [true]
              traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-00
        variation: { with: traceparent and an unknown reserved key in its _meta, at: /params/_meta/io.modelcontextprotocol~1unheard-of }
        may_be_slow: true
  - when: { revisions: modern }
    proves: meta.client-info-optional
    for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: ${request.params}
        envelope: { params: { _meta: { io.modelcontextprotocol/clientInfo: { $absent: true } } } }
        variation: { with: no clientInfo in its _meta, at: /params/_meta }
        may_be_slow: true
---
name: jsonrpc/unknown-method
description: A method that does not exist is refused, however near it is to one that does.
steps:
  - for_each:
      - mcp-proctor/no-such-method
      - mcp_proctor_no_such_method
      - tools/mcp-proctor-no-such-method
      - resources/mcp-proctor-no-such-method
      - prompts/mcp-proctor-no-such-method
      - Tools/List
    as: method
    steps:
      - request: ${method}
        proves: jsonrpc.unknown-method-refused
        error: { code: { $capture: code } }
        saying: ${method} does not exist, but got a result
      - value: ${code}
        matches: -32601
        proves: jsonrpc.method-not-found-code
        saying: an unknown method got the error code ${code}, and not -32601
---
name: jsonrpc/notifications
description: A notification gets no response, even if it is unknown.
steps:
  - for_each: [notifications/mcp-proctor/unknown, mcp-proctor/unknown]
    as: method
    steps:
      - { notify: "${method}", anything: true }
      - { request: "${harmless}", anything: true }
      - { notify: "${method}", params: { note: 1 }, anything: true }
      - { request: "${harmless}", anything: true }
      - { request: "${harmless}", anything: true }
---
name: jsonrpc/request-without-id
description: Without an id a message is a notification, or invalid. Either way it gets no result.
proves: jsonrpc.no-reply-to-notification
steps:
  - for_each: requests
    as: request
    where: { params: { $length: 0 } }
    limit: 2
    steps:
      - request: ${request.method}
        envelope: { id: { $absent: true } }
        invalid: true
        any_of: [{ no_reply: true }, { error: {} }]
        saying: ${request.method} was sent without an id, as a notification, and got a result
---
name: jsonrpc/invalid-params
description: A request that lacks what its method needs is refused.
proves: jsonrpc.invalid-params-code
steps:
  - for_each: requests
    as: request
    where: { method: { $oneOf: [prompts/get, resources/read] } }
    steps:
      - request: ${request.method}
        params: {}
        invalid: true
        unanswered: jsonrpc.request-answered
        any_of: [{ response: {} }, { status: { $min: 400 } }]
        save: answer
      - value: ${answer}
        matches: { jsonrpc: "2.0" }
        or_skip: the request was refused with no JSON-RPC error, as by a gateway
      - value: ${answer}
        matches: { $not: { status: 400, error: { code: -32020 } } }
        or_skip: a request with no name or URI also lacks the Mcp-Name header, and the server refused it for that
      - value: ${answer}
        matches: { result: { $absent: true } }
        saying: ${request.method} with no name or URI got a result
      - value: ${answer.error.code?}
        matches: -32602
        saying: ${request.method} with no name or URI got the error code ${answer.error.code}, and not -32602
---
name: jsonrpc/unparsable-input
description: Text that is not JSON is ignored or refused, and later requests are served.
proves: jsonrpc.parse-error-code
steps:
  - for_each: ['{"jsonrpc": "2.0", "method', not json, [123, 34, 255, 254]]
    as: text
    steps:
      - when: { revisions: legacy }
        send: ${text}
        any_of: [{ error: { code: -32700 } }, { no_reply: true }]
      # No header can agree with a body that is not JSON, so the server may blame the header.
      - when: { revisions: modern }
        send: ${text}
        headers: { Mcp-Method: "${harmless}" }
        any_of: [{ error: { code: -32700 } }, { no_reply: true }, { status: 400, error: { code: -32020 } }]
  - { send: "", anything: true }
---
name: jsonrpc/invalid-request
description: JSON that is no request is not served, and later requests are.
proves: jsonrpc.invalid-request-code
steps:
  - for_each:
      - { jsonrpc: "1.0" }
      - { method: 7 }
      - { id: { not: an id } }
    as: flaw
    steps:
      - request: ${harmless}
        envelope: ${flaw}
        invalid: true
        any_of: &refused
          - error: { code: { $oneOf: [-32600, -32700] } }
          - status: { $min: 400 }
          - no_reply: true
  - group:
      - { request: "${harmless}", envelope: { jsonrpc: { $absent: true } }, invalid: true, any_of: *refused }
  - group:
      - { request: "${harmless}", envelope: { id: null }, invalid: true, any_of: *refused }
  - for_each: ["42", "null", "{}", "[]"]
    as: text
    steps:
      - { send: "${text}", any_of: *refused }
  - { request: "${harmless}", envelope: { params: text }, invalid: true, anything: true }
---
name: jsonrpc/stray-response
description: A response that nobody asked for does no harm.
steps:
  - { send: { jsonrpc: "2.0", id: never-asked, result: {} }, anything: true }
  - { send: { jsonrpc: "2.0", id: never-asked-either, error: { code: -32603, message: stray } }, anything: true }
---
name: jsonrpc/batch
when: { revisions: 2025-03-26, transports: [stdio, http] }
proves: jsonrpc.batch-accepted
steps:
  - send:
      - { jsonrpc: "2.0", id: batch-1, method: "${harmless}" }
      - { jsonrpc: "2.0", method: notifications/mcp-proctor/unknown }
      - { jsonrpc: "2.0", id: batch-2, method: "${harmless}" }
    unanswered: jsonrpc.batch-accepted
    saying: a batch with two requests did not get a result for each of them
    response:
      $length: 2
      $allOf: [{ $contains: { id: batch-1, result: {} } }, { $contains: { id: batch-2, result: {} } }]
  - send: [{ jsonrpc: "2.0", method: notifications/mcp-proctor/unknown }]
    any_of: [{ no_reply: true }, { status: { $min: 400 } }]
    saying: a batch with only a notification in it got a reply
---
name: jsonrpc/batch-not-in-revision
description: A batch of requests does no harm in a revision that does not allow batches.
when: { revisions: "2024-11-05, 2025-06-18.." }
steps:
  - { send: [{ jsonrpc: "2.0", id: lone-batch, method: "${harmless}" }], anything: true }
