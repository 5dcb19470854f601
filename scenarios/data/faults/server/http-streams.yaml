name: stream-not-primed
breaks: http.stream-primed
when: { transports: [http] }
steps:
  - { on: request, sending: priming, drop: true }
---
name: disconnects-without-retry
breaks: http.retry-before-disconnect
when: { revisions: 2025-11-25, transports: [http] }
steps:
  - { on: prompts/list, sending: priming, sse: { retry: { $absent: true } } }
  - { on: prompts/list, sending: result, do: [{ close: true }, { pass: true }] }
---
name: stream-ends-before-response
description: Ends a stream early, in a revision that has no polling.
breaks: http.stream-carries-response
when: { revisions: 2025-06-18, transports: [http] }
steps:
  - { on: tools/call, tool: count, sending: notifications/progress, nth: 1, do: [{ pass: true }, { close: true }] }
---
name: change-on-a-list-stream
description: Announces a change on the stream of a request that has nothing to do with it.
breaks: http.stream-messages-related
when: { revisions: legacy, transports: [http] }
steps:
  - { on: prompts/list, sending: result, send: { jsonrpc: "2.0", method: notifications/tools/list_changed } }
---
name: progress-on-other-requests-streams
breaks: http.stream-messages-related
also: [subscriptions.id-on-every-message, subscriptions.only-requested-notifications]
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, tool: wait, progress: { progress: -1 }, delay: 20ms }
  - { on: tools/call, tool: wait, sending: { params: { progress: 0 } }, do: [{ to: others }, { pass: true }] }
---
name: stream-left-open
breaks: http.stream-ends-after-response
when: { transports: [http] }
steps:
  - { on: prompts/list, sending: result, do: [{ pass: true }, { stall: true }] }
---
name: disconnect-cancels
description: Fails a call whose stream had to be resumed.
breaks: http.disconnect-is-not-cancellation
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
when: { transports: [http] }
steps:
  - { on: request, sending: head, edit_headers: { X-Accel-Buffering: { $absent: true } } }
---
name: progress-on-get-stream
breaks: http.get-stream-unrelated
also: [http.message-on-one-stream]
when: { revisions: legacy, transports: [http] }
steps:
  - { on: tools/call, sending: notifications/progress, do: [{ to: listening }, { pass: true }] }
---
name: response-on-get-stream
breaks: http.no-response-on-get-stream
when: { revisions: legacy, transports: [http] }
steps:
  - { on: prompts/list, sending: result, do: [{ pass: true }, { to: listening }, { pass: true }] }
---
name: change-on-every-stream
description: Announces a change on each of a client's GET streams.
breaks: http.message-on-one-stream
when: { revisions: legacy, transports: [http] }
steps:
  - { on: tools/call, tool: echo, do: [{ to: listening }, { notify: notifications/tools/list_changed }] }
---
name: event-ids-start-over
description: Counts event ids from the start on every stream.
breaks: http.event-id-unique
also: [tasks.get-not-streamed]
when: { revisions: legacy, transports: [http] }
steps:
  - { on: request, sending: result, sse: { id: "1" } }
---
name: replays-every-stream
description: Replays the latest response to whoever resumes a stream.
breaks: http.replay-same-stream-only
when: { revisions: legacy, transports: [http] }
steps:
  - { on: tools/call, sending: result, set: { latest: "${sent}" } }
  - { on: GET, headers: { Last-Event-ID: { $absent: false } }, do: [{ send: "${latest}" }, { close: true }] }
---
name: event-without-blank-line
breaks: sse.event-terminated
when: { transports: [http] }
steps:
  - { on: prompts/list, sending: result, sse: { truncated: true } }
---
name: message-outside-data-field
breaks: sse.stream-well-formed
when: { transports: [http] }
mode: { replies: sse }
steps:
  - { on: prompts/list, sending: result, replace: { regex: "data: ", with: "" } }
---
name: keep-alive-as-data
breaks: sse.data-is-message
when: { transports: [http, sse] }
steps:
  - { on: prompts/list, sending: result, send: keep-alive }
---
name: message-as-another-event
breaks: sse.message-event-type
when: { revisions: 2024-11-05, transports: [sse] }
steps:
  - { on: prompts/list, sending: result, sse: { event: response } }
---
name: old-transport-answers-on-post
breaks: sse.two-endpoints
when: { transports: [sse] }
steps:
  - on: ping
    message: { jsonrpc: "2.0", id: { $type: [string, integer] }, params: { $oneOf: [{ $absent: true }, {}] } }
    headers: { Origin: { $absent: true }, Host: { $regex: "^127" } }
    respond: { status: 200, body: { jsonrpc: "2.0", id: "${id}", result: {} } }
---
name: no-endpoint-event
breaks: sse.endpoint-event
when: { transports: [sse] }
steps:
  - { on: GET, sending: endpoint, drop: true }
---
name: endpoint-as-json
breaks: sse.endpoint-event
when: { transports: [sse] }
steps:
  - { on: GET, sending: endpoint, edit: { uri: "${sent}" } }
