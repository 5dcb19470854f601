name: stream-not-primed
breaks: http.stream-primed
shows: "id: "
when: { transports: [http] }
steps:
  - { on: request, sending: priming, drop: true }
---
name: disconnects-without-retry
breaks: http.retry-before-disconnect
shows: '{"jsonrpc":"2.0","id":'
when: { revisions: 2025-11-25, transports: [http] }
steps:
  - { on: prompts/list, sending: priming, sse: { retry: { $absent: true } } }
  - { on: prompts/list, sending: result, do: [{ close: true }, { pass: true }] }
---
name: stream-ends-before-response
description: Ends a stream early, in a revision that has no polling.
breaks: http.stream-carries-response
shows: '{"jsonrpc":"2.0","id":'
when: { revisions: 2025-06-18, transports: [http] }
steps:
  - { on: tools/call, tool: count, sending: notifications/progress, nth: 1, do: [{ pass: true }, { close: true }] }
---
name: change-on-a-list-stream
description: Announces a change on the stream of a request that has nothing to do with it.
breaks: http.stream-messages-related
shows: '"method":"notifications/tools/list_changed"'
when: { revisions: legacy, transports: [http] }
steps:
  - { on: prompts/list, sending: result, send: { jsonrpc: "2.0", method: notifications/tools/list_changed } }
---
name: progress-on-other-requests-streams
breaks: http.stream-messages-related
shows: '"method":"notifications/progress"'
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, tool: wait, progress: { progress: -1 }, delay: 20ms }
  # Not the calls of http/two-callers, as reaching another caller is a second fault.
  - on: tools/call
    tool: wait
    sending: { params: { progress: 0, progressToken: { $not: { $regex: at-once } } } }
    do: [{ to: others }, { pass: true }]
---
name: stream-left-open
breaks: http.stream-ends-after-response
shows: HTTP 200
when: { transports: [http] }
steps:
  - { on: prompts/list, sending: result, do: [{ pass: true }, { stall: true }] }
---
name: disconnect-cancels
description: Fails a call whose stream had to be resumed.
breaks: http.disconnect-is-not-cancellation
shows: '"error":{"code":-32603'
when: { revisions: 2025-11-25, transports: [http] }
steps:
  - { on: tools/call, tool: wait, set: { dropped: false }, write: ":\n\n", delay: 100ms }
  - { on: GET, headers: { Last-Event-ID: { $absent: false } }, set: { dropped: true } }
  - on: tools/call
    tool: wait
    sending: result
    when: { variables: { dropped: true } }
    error: { code: -32603, message: cancelled }
---
name: stream-may-be-buffered
breaks: http.no-proxy-buffering
shows: (no x-accel-buffering header)
when: { transports: [http] }
steps:
  - { on: request, sending: head, edit_headers: { X-Accel-Buffering: { $absent: true } } }
---
name: progress-on-get-stream
breaks: http.get-stream-unrelated
shows: '"method":"notifications/progress"'
when: { revisions: legacy, transports: [http] }
steps:
  # With several GET streams, the script would also copy the message to each.
  - { on: GET, headers: { Last-Event-ID: { $absent: true } }, nth: { $min: 2 }, sending: 200, respond: { status: 409 } }
  - { on: tools/call, sending: notifications/progress, do: [{ to: listening }, { pass: true }] }
---
name: response-on-get-stream
breaks: http.no-response-on-get-stream
shows: '"id":'
when: { revisions: legacy, transports: [http] }
steps:
  - { on: prompts/list, sending: result, do: [{ pass: true }, { to: listening }, { pass: true }] }
---
name: change-on-every-stream
description: Announces a change on each of a client's GET streams.
breaks: http.message-on-one-stream
shows: '"method":"notifications/tools/list_changed"'
when: { revisions: legacy, transports: [http] }
steps:
  - { on: tools/call, tool: echo, do: [{ to: listening }, { notify: notifications/tools/list_changed }] }
---
name: event-ids-start-over
description: Counts event ids from the start on every stream.
breaks: http.event-id-unique
shows: "id: 1"
when: { revisions: legacy, transports: [http] }
steps:
  - { on: [tools/list, prompts/list], sending: result, sse: { id: "1" } }
---
name: replays-every-stream
description: Replays the latest response to whoever resumes a stream.
breaks: http.replay-same-stream-only
shows: '"id":'
when: { revisions: legacy, transports: [http] }
steps:
  - { on: tools/call, sending: result, set: { latest: "${sent}" } }
  - { on: GET, headers: { Last-Event-ID: { $absent: false } }, do: [{ send: "${latest}" }, { close: true }] }
---
name: event-without-blank-line
breaks: sse.event-terminated
shows: '{"jsonrpc"'
when: { transports: [http] }
steps:
  - { on: prompts/list, sending: result, sse: { truncated: true } }
---
name: message-outside-data-field
breaks: sse.stream-well-formed
shows: '{"jsonrpc"'
when: { transports: [http] }
mode: { replies: sse }
steps:
  - { on: prompts/list, sending: result, replace: { regex: "data: ", with: "" } }
---
name: keep-alive-as-data
breaks: sse.data-is-message
shows: keep-alive
when: { transports: [http, sse] }
steps:
  - { on: prompts/list, sending: result, send: keep-alive }
---
name: message-as-another-event
breaks: sse.message-event-type
shows: response
when: { revisions: 2024-11-05, transports: [sse] }
steps:
  - { on: prompts/list, sending: result, sse: { event: response } }
---
name: old-transport-answers-on-post
breaks: sse.two-endpoints
shows: '{"jsonrpc"'
when: { transports: [sse] }
steps:
  - on: ping
    message: { jsonrpc: "2.0", id: { $type: [string, integer] }, params: { $oneOf: [{ $absent: true }, {}] } }
    headers: { Origin: { $absent: true }, Host: { $regex: "^127" } }
    respond: { status: 200, body: { jsonrpc: "2.0", id: "${id}", result: {} } }
---
name: no-endpoint-event
breaks: sse.endpoint-event
shows: HTTP 200
when: { transports: [sse] }
steps:
  - { on: GET, sending: endpoint, drop: true }
---
name: endpoint-as-json
breaks: sse.endpoint-event
shows: '{"uri":'
when: { transports: [sse] }
steps:
  - { on: GET, sending: endpoint, edit: { uri: "${sent}" } }
