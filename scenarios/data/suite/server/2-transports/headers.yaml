name: http/header-mismatch
description: On every method, each mirrored header is refused if it differs from the body, even in letter case alone.
when: { revisions: modern, transports: [http] }
proves: http.header-mismatch
steps:
  - for_each: mirrors
    as: mirror
    limit: 40
    steps:
      - for_each: mirror.wrong
        as: wrong
        steps:
          - request: ${mirror.method}
            params: ${mirror.params}
            headers: { "${mirror.header}": "${wrong}" }
            invalid: true
            may_be_slow: true
            status: 400
            error: { code: -32020 }
  - for_each: requests
    as: request
    steps:
      # One of two different revisions is not supported, which the server may notice first.
      - request: ${request.method}
        params: ${request.params}
        headers: { MCP-Protocol-Version: "2099-12-31" }
        invalid: true
        may_be_slow: true
        status: 400
        error: &refused { code: { $oneOf: [-32020, -32022] } }
      - request: ${request.method}
        params: { _meta: { io.modelcontextprotocol/protocolVersion: "2099-12-31" } }
        envelope: { params: "${request.params}" }
        headers: { MCP-Protocol-Version: "${revision}" }
        invalid: true
        may_be_slow: true
        status: 400
        error: *refused
      - when: { variables: { legacy: null } }
        request: ${request.method}
        params: ${request.params}
        headers: { MCP-Protocol-Version: "2025-11-25" }
        invalid: true
        may_be_slow: true
        status: 400
        error: *refused
      # A dual-era server may go by the header and take the request for a legacy one, but not serve it as a modern one.
      - when: { variables: { legacy: { resultType: { $absent: true } } } }
        request: ${request.method}
        params: ${request.params}
        headers: { MCP-Protocol-Version: "${legacy.protocolVersion}" }
        invalid: true
        may_be_slow: true
        any_of: [{ status: { $min: 400 } }, { response: { $not: { result: { resultType: { $absent: false } } } } }]
  - for_each: lists
    as: list
    limit: 1
    steps:
      - { request: "${list.method}", headers: { Mcp-Method: server/discover }, invalid: true, status: 400, error: { code: -32020 } }
  - request: subscriptions/listen
    params: { notifications: { toolsListChanged: true } }
    headers: { Mcp-Method: server/discover }
    invalid: true
    any_of: [{ status: 400, error: { code: -32020 } }, { error: { code: -32601 } }]
---
name: http/header-missing
description: On every method, a request that lacks a mirrored header is refused.
when: { revisions: modern, transports: [http] }
proves: http.header-missing
steps:
  - for_each: mirrors
    as: mirror
    limit: 40
    steps:
      - request: ${mirror.method}
        params: ${mirror.params}
        headers: { "${mirror.header}": { $absent: true } }
        invalid: true
        may_be_slow: true
        status: 400
        error: { code: -32020 }
  - for_each: requests
    as: request
    steps:
      - when: { variables: { legacy: null } }
        request: ${request.method}
        params: ${request.params}
        headers: { MCP-Protocol-Version: { $absent: true } }
        invalid: true
        may_be_slow: true
        status: 400
        error: { code: -32020 }
      # A dual-era server may take the request for one of 2025-03-26, but not serve it as a modern one.
      - when: { variables: { legacy: { resultType: { $absent: true } } } }
        request: ${request.method}
        params: ${request.params}
        headers: { MCP-Protocol-Version: { $absent: true } }
        invalid: true
        may_be_slow: true
        any_of: [{ status: { $min: 400 } }, { response: { $not: { result: { resultType: { $absent: false } } } } }]
  - request: subscriptions/listen
    params: { notifications: { toolsListChanged: true } }
    headers: { Mcp-Method: { $absent: true } }
    invalid: true
    any_of: [{ status: 400, error: { code: -32020 } }, { error: { code: -32601 } }]
---
name: http/header-encoded
description: A name or an argument in base64 is decoded before it is compared.
when: { revisions: modern, transports: [http] }
proves: http.header-value-decoded
steps:
  - for_each: mirrors
    as: mirror
    where: { header: { $not: mcp-method }, value: { $type: string } }
    limit: 30
    steps:
      - request: ${mirror.method}
        params: ${mirror.params}
        may_be_slow: true
        response: &not-refused { $not: { error: { code: -32020 } } }
      - request: ${mirror.method}
        params: ${mirror.params}
        headers: { "${mirror.header}": { $sentinel: "${mirror.value}" } }
        may_be_slow: true
        response: *not-refused
      - when: { variables: { mirror: { unsafe: { $absent: false } } } }
        for_each: mirror.unsafe
        as: params
        steps:
          - { request: tools/call, params: "${params}", may_be_slow: true, response: *not-refused }
  - when: { capabilities: [resources] }
    request: resources/read
    params: { uri: "mcp-proctor://no-such-resource/é世界" }
    response: *not-refused
  - when: { capabilities: [prompts] }
    request: prompts/get
    params: { name: "mcp-proctor-no-such-prompt é世界" }
    response: *not-refused
---
name: http/header-malformed
description: A mirrored header with broken base64, or with bytes beyond ASCII, is refused.
when: { revisions: modern, transports: [http] }
proves: http.header-invalid-characters
steps:
  - for_each: mirrors
    as: mirror
    where: { header: { $not: mcp-method } }
    limit: 30
    steps:
      # The second is good base64 for bytes that are not UTF-8.
      - for_each: ["=?base64?%?=", "=?base64?//79?="]
        as: broken
        steps:
          - request: ${mirror.method}
            params: ${mirror.params}
            headers: { "${mirror.header}": "${broken}" }
            invalid: true
            may_be_slow: true
            status: 400
            error: { code: -32020 }
      # HTTP itself may refuse these bytes, with no JSON-RPC error.
      - when: { variables: { mirror: { raw: { $absent: false } } } }
        for_each: mirror.raw
        as: params
        steps:
          - { request: tools/call, params: "${params}", headers: { "${mirror.header}": é }, invalid: true, may_be_slow: true, status: 400 }
---
name: http/param-headers
description: No header is expected for an argument without a value, integers compare as numbers, and unknown headers are ignored.
when: { revisions: modern, transports: [http] }
steps:
  - for_each: mirrors
    as: mirror
    where: { valueless: { $absent: false } }
    limit: 30
    steps:
      - for_each: mirror.valueless
        as: params
        steps:
          # The tool's schema may well need a value, so the call can fail in any other way.
          - request: tools/call
            params: ${params}
            invalid: true
            may_be_slow: true
            response: &not-refused { $not: { error: { code: -32020 } } }
            proves: http.absent-param-needs-no-header
      - when: { variables: { mirror: { value: { $type: integer } } } }
        request: tools/call
        params: ${mirror.params}
        headers: { "${mirror.header}": "${mirror.value}.0" }
        invalid: true
        may_be_slow: true
        response: *not-refused
        proves: http.integer-header-compared-numerically
  - for_each: calls
    as: call
    limit: 1
    steps:
      - tool: ${call.name}
        arguments: ${call.arguments}
        headers: { Mcp-Param-Mcp-Proctor-Unknown: "1" }
        invalid: true
        may_be_slow: true
        response: *not-refused
        proves: http.unknown-param-header-ignored
