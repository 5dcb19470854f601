name: jsonrpc/ids
description: Every legal kind of id comes back as it was sent.
steps:
  - for_each: [0, "0", "", -7, 2147483648, 9007199254740991, "9000001", "null", " é/\"𝄞\" "]
    as: id
    steps:
      - { request: "${harmless}", envelope: { id: "${id}" }, anything: true }
  - request: ${harmless}
    envelope: { id: { $repeat: { value: long-id-, times: 40 } } }
    anything: true
---
name: jsonrpc/ids-on-every-method
description: Each method, and each kind of error, answers under the id of the request, be that text or a large number.
steps:
  - for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: ${request.params}
        envelope: { id: "id of ${request.method}" }
        anything: true
        may_be_slow: true
  - for_each: ["9000002", -9000002, 4294967298, an error]
    as: id
    steps:
      - { request: mcp-proctor/no-such-method, envelope: { id: "${id}" }, anything: true }
  - when: { capabilities: [tools] }
    group:
      - { tool: mcp-proctor-no-such-tool, envelope: { id: "9000003" }, anything: true }
  - when: { capabilities: [resources] }
    request: resources/read
    params: { uri: mcp-proctor://no-such-resource }
    envelope: { id: "9000004" }
    anything: true
  - when: { capabilities: [prompts] }
    request: prompts/get
    params: { name: mcp-proctor-no-such-prompt }
    envelope: { id: "9000005" }
    anything: true
---
name: jsonrpc/id-used-again
description: In the modern era an id is free again once it is answered.
when: { revisions: modern }
proves: lifecycle.base-protocol
steps:
  - { request: "${harmless}", envelope: { id: 0 }, or_skip: "the server refused an ordinary request with the id 0" }
  - { request: "${harmless}", envelope: { id: 0 } }
  - for_each: requests
    as: request
    steps:
      - { request: "${request.method}", params: "${request.params}", envelope: { id: 0 }, anything: true, may_be_slow: true }
  - { request: mcp-proctor/no-such-method, envelope: { id: 0 }, anything: true }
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
proves: lifecycle.base-protocol
steps:
  - { request: "${harmless}", or_skip: "the server refused the ordinary request that this test varies" }
  - { request: "${harmless}", spelling: [spaced] }
  - { request: "${harmless}", spelling: [reversed] }
  - { request: "${harmless}", spelling: [escaped], envelope: { id: "escaped é/𝄞" } }
  - { request: "${harmless}", spelling: [crlf] }
---
name: jsonrpc/optional-members
description: Members that a request may have, or leave out, do not make it invalid.
steps:
  - for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: ${request.params}
        may_be_slow: true
        response: { result: {} }
        or_skip: the server refused the ordinary request that this test varies
      - request: ${request.method}
        params: { _meta: { com.example/note: { any: [1, "é\u2028", null] } } }
        envelope: { params: "${request.params}" }
        may_be_slow: true
        proves: lifecycle.base-protocol
        response: &not-refused
          $not: { error: { code: { $oneOf: [-32700, -32600, -32601, -32602, -32020, -32021, -32022] } } }
      - when: { variables: { request: { params: { $length: 0 } } } }
        request: ${request.method}
        proves: lifecycle.base-protocol
        response: *not-refused
      - when: { revisions: 2025-06-18.. }
        request: ${request.method}
        params:
          _meta:
            io.modelcontextprotocol/unheard-of: [true]
            traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-00
        envelope: { params: "${request.params}" }
        may_be_slow: true
        proves: meta.no-assumptions-about-reserved-keys
        response: *not-refused
      - when: { revisions: modern }
        request: ${request.method}
        params: { _meta: { io.modelcontextprotocol/clientInfo: { $absent: true } } }
        envelope: { params: "${request.params}" }
        may_be_slow: true
        proves: lifecycle.base-protocol
        response: *not-refused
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
      - { value: "${code}", matches: -32601, proves: jsonrpc.method-not-found-code }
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
---
name: jsonrpc/invalid-params
description: A request that lacks what its method needs is refused.
proves: jsonrpc.invalid-params-code
steps:
  - for_each: requests
    as: request
    where: { method: { $oneOf: [prompts/get, resources/read, completion/complete] } }
    steps:
      - request: ${request.method}
        params: {}
        invalid: true
        unanswered: jsonrpc.request-answered
        error: { code: -32602 }
---
name: jsonrpc/unparsable-input
description: Text that is not JSON is ignored or refused, and later requests are served.
proves: jsonrpc.parse-error-code
steps:
  - for_each: ['{"jsonrpc": "2.0", "method', not json, [123, 34, 255, 254]]
    as: text
    steps:
      - send: ${text}
        any_of: [{ error: { code: -32700 } }, { no_reply: true }]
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
    response:
      $length: 2
      $allOf: [{ $contains: { id: batch-1, result: {} } }, { $contains: { id: batch-2, result: {} } }]
  - send: [{ jsonrpc: "2.0", method: notifications/mcp-proctor/unknown }]
    any_of: [{ no_reply: true }, { status: { $min: 400 } }]
---
name: jsonrpc/batch-not-in-revision
description: A batch of requests does no harm in a revision that does not allow batches.
when: { revisions: "2024-11-05, 2025-06-18.." }
steps:
  - { send: [{ jsonrpc: "2.0", id: lone-batch, method: "${harmless}" }], anything: true }
