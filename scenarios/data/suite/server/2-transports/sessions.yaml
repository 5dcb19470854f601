name: http/missing-session
description: A request without its session id is served, or refused with 400.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
proves: http.missing-session-400
steps:
  - { value: "${session_id}", matches: { $type: string }, or_skip: the server issues no session ids }
  - for_each: requests
    as: request
    where: { params: { $length: 0 } }
    limit: 3
    steps:
      - { request: "${request.method}", or_skip: "the server refused the ordinary request that this test varies" }
      - request: ${request.method}
        headers: { Mcp-Session-Id: { $absent: true } }
        invalid: true
        any_of: [{ status: 400 }, { result: {} }]
  - { request: "${harmless}", headers: { Mcp-Session-Id: mcp-proctor-no-such-session }, invalid: true, anything: true }
---
name: http/ended-session
description: After DELETE, every kind of request for the session gets 404. The next session has an unrelated id.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
client: { listen: false }
steps:
  - { value: "${session_id}", matches: { $type: string }, or_skip: the server issues no session ids }
  - group:
      - { http: DELETE, status: { $below: 300, $not: 202 }, or_skip: the server does not let a client end its session }
      - for_each: requests
        as: request
        steps:
          - request: ${request.method}
            params: ${request.params}
            headers: &ended { Mcp-Session-Id: "${session_id}" }
            invalid: true
            may_be_slow: true
            anything: true
      - { notify: notifications/mcp-proctor/unknown, headers: *ended, invalid: true, anything: true }
      - group:
          - { http: GET, headers: *ended, invalid: true, timeout: 2s, anything: true }
      - { http: DELETE, headers: *ended, invalid: true, anything: true }
  - { request: initialize, or_skip: no second session was opened }
  - { notify: notifications/initialized, anything: true }
  - { request: "${harmless}", anything: true }
---
name: http/two-callers
description: Two callers use the same id at once, and each gets its own response and nothing of the other's.
when: { transports: [http, sse] }
client: {}
proves: http.callers-isolated
steps:
  - { value: "${lists[0]?}", matches: { $capture: list }, or_skip: the server offers no tools or prompts or resources }
  - connect: other
  - connect: main
  - { request: "${harmless}", envelope: { id: main-only }, anything: true }
  - for_each: operations
    as: operation
    limit: 30
    steps:
      - connect: main
      # A server that waits for input may rightly keep the other caller waiting too.
      - request: ${operation.method}
        params: ${operation.params}
        may_be_slow: true
        response: { result: {} }
        asked: []
        or_skip: no tool, prompt or resource gave a result without asking for input
      - request: ${operation.method}
        params: ${operation.params}
        envelope: { id: "both-${operation.number}", params: { _meta: { progressToken: "main-${operation.number}" } } }
        background: first
        may_be_slow: true
        response: { $not: { result: { "${list.member}": { $type: array } } } }
      - connect: other
      - request: ${list.method}
        envelope: { id: "both-${operation.number}" }
        may_be_slow: true
        response: { $oneOf: [{ result: { "${list.member}": { $absent: false } } }, { error: {} }] }
      - await: first
  - connect: other
  - silence: { method: notifications/progress, params: { progressToken: { $regex: ^main- } } }
