name: http/accepted-with-202
description: A POST that holds no request gets an empty 202, or an error status.
when: { transports: [http] }
steps:
  # The rules judge these. Any status will do here, as a firewall may refuse them with 403.
  - { notify: notifications/mcp-proctor/unknown, status: &any { $type: integer } }
  - when: { revisions: legacy }
    group:
      - { notify: notifications/cancelled, params: { requestId: never-used }, status: *any }
      - { send: { jsonrpc: "2.0", id: not-asked, result: {} }, status: *any }
      - { send: { jsonrpc: "2.0", id: not-asked-either, error: { code: -32603, message: stray } }, status: *any }
  - when: { revisions: 2025-03-26 }
    send: [{ jsonrpc: "2.0", method: notifications/mcp-proctor/unknown }]
    invalid: false
    status: *any
---
name: http/any-spelling
description: Header names are found in any letter case, and the accepted types in any order.
when: { transports: [http] }
steps:
  - for_each: requests
    as: request
    steps:
      - { request: "${request.method}", params: "${request.params}", may_be_slow: true, response: { result: {} }, or_skip: "the server refused the ordinary request that this test varies" }
      # Marked as invalid so that a refusal is not also reported as a request without a response.
      - request: ${request.method}
        params: ${request.params}
        spelling: [title-case]
        invalid: true
        may_be_slow: true
        status: { $below: 400 }
        proves: http.header-names-ignore-case
        saying: ${request.method} is served with header names in lower case, but refused when they have capitals, as in Content-Type
  - { request: "${harmless}", result: {} }
  - request: ${harmless}
    headers: { Accept: "text/event-stream, application/json" }
    invalid: true
    status: { $below: 400 }
    saying: ${harmless} is refused when the two types in its Accept header come in the other order
    disproves: jsonrpc.request-answered
    help: split Accept at its commas, and look for each type in any position
---
name: http/unknown-version-header
description: A version header that names no revision is refused on every kind of request.
when: { revisions: 2025-06-18..2025-11-25, transports: [http] }
client: { listen: false }
steps:
  - for_each: requests
    as: request
    steps:
      - request: ${request.method}
        params: ${request.params}
        headers: &unknown { MCP-Protocol-Version: "1999-01-01" }
        invalid: true
        may_be_slow: true
        anything: true
  - for_each: [not-a-version, "2099-12-31", "2025-07-01"]
    as: version
    steps:
      # It also shows the rules that a 404 in the round before did not mean the end of the session.
      - { request: "${harmless}", or_skip: "the server refused the ordinary request that this test varies" }
      - { request: "${harmless}", headers: { MCP-Protocol-Version: "${version}" }, invalid: true, anything: true }
  - { notify: notifications/mcp-proctor/unknown, headers: *unknown, invalid: true, anything: true }
  - group:
      - { http: GET, headers: *unknown, invalid: true, timeout: 200ms, anything: true }
  - when: { variables: { session_id: { $type: string } } }
    group:
      - { http: DELETE, headers: *unknown, invalid: true, anything: true }
---
name: http/no-version-header
description: A legacy request is served without the version header.
when: { revisions: 2025-06-18..2025-11-25, transports: [http] }
proves: http.missing-version-header-assumed
steps:
  - { request: "${harmless}", or_skip: "the server refused the ordinary request that this test varies" }
  - request: ${harmless}
    headers: { MCP-Protocol-Version: { $absent: true } }
    invalid: true
    result: {}
    saying: ${harmless} is served with the header MCP-Protocol-Version, but not without it
---
name: http/unknown-method
when: { revisions: modern, transports: [http] }
proves: http.unknown-method-404
steps:
  - { request: mcp-proctor/no-such-method, status: 404, error: { code: -32601 } }
---
name: http/legacy-traffic
description: A server with no legacy revision has no GET, no DELETE, no sessions and no resumption.
when: { revisions: modern, transports: [http], variables: { legacy: null }, otherwise: it is only for a server that speaks no revision before 2026-07-28 }
steps:
  - for_each: [GET, DELETE]
    as: method
    steps:
      - { http: "${method}", invalid: true, timeout: 2s, status: 405, proves: http.get-and-delete-405 }
      - http: ${method}
        headers: { MCP-Protocol-Version: "2025-11-25", Mcp-Session-Id: mcp-proctor-no-such-session }
        invalid: true
        timeout: 2s
        # The server may object to the revision first.
        status: { $oneOf: [405, 400] }
        proves: http.get-and-delete-405
  - proves: http.legacy-headers-ignored
    for_each: requests
    as: request
    where: { params: { $length: 0 } }
    limit: 2
    steps:
      - { request: "${request.method}", or_skip: "the server refused the ordinary request that this test varies" }
      - for_each: [{ mcp-session-id: mcp-proctor-no-such-session }, { last-event-id: mcp-proctor-no-such-event }]
        as: legacy_header
        steps:
          - request: ${request.method}
            headers: ${legacy_header}
            invalid: true
            result: {}
            response_headers: { mcp-session-id: { $absent: true } }
