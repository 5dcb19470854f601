name: http/get-stream
description: A GET opens an SSE stream, or gets 405. It does not get 404 while the session lasts.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
client: { listen: false }
steps:
  - { http: GET, timeout: 500ms, status: { $type: integer }, save: stream, or_skip: "the server did not answer the GET at once, which it need not do" }
  - { request: "${harmless}", result: {} }
  # The session has outlived that 404, so the rules do not excuse a second one.
  - { when: { variables: { stream: { status: 404 } } }, http: GET, timeout: 500ms, anything: true }
---
name: http/several-streams
description: With three GET streams open, each message comes on one stream.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
client: {}
steps:
  - { http: GET, background: second, anything: true }
  - { http: GET, background: third, anything: true }
  - &round-trip { request: "${harmless}", anything: true }
  - for_each: operations
    as: operation
    limit: 30
    steps:
      - request: ${operation.method}
        params: ${operation.params}
        envelope: { params: { _meta: { progressToken: "streams-${operation.number}" } } }
        may_be_slow: true
        anything: true
      - *round-trip
---
name: http/resumption
description: An SSE stream that is resumed with `Last-Event-ID` replays none of the events of other streams.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
# Its steps are in harness/src/server/rust_suite/http/resumption.rs.
---
name: http/disconnect
description: Where streams can be resumed, a request whose connection drops is still answered.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
timeout: 3s
client: { listen: false }
steps:
  - for_each: operations
    as: operation
    limit: 30
    steps:
      - request: ${operation.method}
        params: ${operation.params}
        may_be_slow: true
        response: { result: {} }
        asked: []
        save: whole
        or_skip: no tool, prompt or resource gave a result without asking for input
      # A quicker operation is over before the server can notice the disconnection.
      - value: ${whole}
        matches: { first_event_id: { $regex: "^[ -~]+$" }, streamed_ms: { $min: 40, $max: 1000 } }
        or_skip: no reply took long enough, on a stream with event ids, to be cut off midway
      - http: GET
        headers: { Last-Event-ID: "${whole.first_event_id}" }
        timeout: 300ms
        response: { id: "${whole.id}" }
        or_skip: the server does not send events again after `Last-Event-ID`
      - request: ${operation.method}
        params: ${operation.params}
        interrupt: true
        unanswered: http.disconnect-is-not-cancellation
        anything: true
        save: interrupted
      - { value: "${interrupted}", matches: { status: 200 }, or_skip: the stream could not be resumed at once }
      # A backend may fail now and then, so a failure counts only if the call works whole and then fails again.
      - when: { variables: { interrupted: { result: { $absent: true } } } }
        request: ${operation.method}
        params: ${operation.params}
        may_be_slow: true
        response: { result: {} }
        or_skip: the request also fails when its connection stays up
      - when: { variables: { interrupted: { result: { $absent: true } } } }
        request: ${operation.method}
        params: ${operation.params}
        interrupt: true
        unanswered: http.disconnect-is-not-cancellation
        anything: true
        save: interrupted
      - value: ${interrupted}
        matches: { error: { $absent: true } }
        proves: http.disconnect-is-not-cancellation
        saying: ${operation.method} works while its connection stays up, but fails when the stream is dropped and resumed
