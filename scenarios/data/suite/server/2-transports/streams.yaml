name: http/get-stream
description: A GET opens a stream or gets 405. A 404 counts only if the session lives on.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
client: { listen: false }
steps:
  - { http: GET, timeout: 500ms, status: { $type: integer }, save: stream, or_skip: "the server sends a stream's head only with its first event" }
  - { request: "${harmless}", or_skip: "the plain request was refused" }
  - { value: "${stream}", matches: { status: { $not: 404 } }, proves: http.get-stream-or-405 }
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
description: A stream that is resumed after later ones have run replays nothing of theirs.
when: { revisions: 2025-03-26..2025-11-25, transports: [http] }
client: { listen: false }
variables: { resumed: null }
steps:
  - for_each: operations
    as: operation
    limit: 30
    steps:
      - { value: "${resumed}", matches: null, or_skip: one stream is enough }
      - request: ${operation.method}
        params: ${operation.params}
        envelope: { params: { _meta: { progressToken: "earlier-${operation.number}" } } }
        may_be_slow: true
        anything: true
        save: earlier
      - { value: "${earlier.last_event_id}", matches: { $regex: "^[ -~]+$", $capture: resumed }, or_skip: no event has an id }
      - request: ${operation.method}
        params: ${operation.params}
        envelope: { params: { _meta: { progressToken: "later-${operation.number}" } } }
        may_be_slow: true
        anything: true
      - { http: GET, headers: { Last-Event-ID: "${resumed}" }, background: stream, anything: true }
      - for_each: [1, 2, 3, 4]
        steps:
          - { request: "${harmless}", anything: true }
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
        or_skip: no operation ran by itself
      # A quicker operation is over before the server can notice the disconnection.
      - value: ${whole}
        matches: { first_event_id: { $regex: "^[ -~]+$" }, streamed_ms: { $min: 40, $max: 1000 } }
        or_skip: no stream has an event id well ahead of its response
      - http: GET
        headers: { Last-Event-ID: "${whole.first_event_id}" }
        timeout: 300ms
        response: { id: "${whole.id}" }
        or_skip: the server replays nothing
      - request: ${operation.method}
        params: ${operation.params}
        interrupt: true
        unanswered: http.disconnect-is-not-cancellation
        anything: true
        save: interrupted
      - { value: "${interrupted}", matches: { status: 200 }, or_skip: the stream could not be resumed at once }
      - { value: "${interrupted}", matches: { result: {} }, proves: http.disconnect-is-not-cancellation }
