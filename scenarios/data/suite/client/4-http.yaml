name: http/streamed-replies
description: Each reply is an event stream.
when: { transports: [http] }
mode: { replies: sse }
expect:
  - { carries_on: true, proves: http.client-reads-both-reply-forms, shows: reads-streams }
---
name: http/media-type-parameters
description: The media type of each reply has a parameter.
marks: /response_headers/content-type
proves: http.client-reads-both-reply-forms
when: { transports: [http] }
needs: reads-streams
steps:
  - { on: tools/call, form: sse }
  - { on: request, sending: 200, edit_headers: { Content-Type: "${sent_headers.content-type}; charset=utf-8" } }
---
name: http/capitalised-headers
description: The names of the server's headers have capital letters.
marks: /response_headers/content-type
proves: http.header-names-ignore-case
when: { transports: [http] }
mode: { title_case: true }
---
name: http/get-and-delete-refused
description: The server answers GET and DELETE with 405.
when: { revisions: legacy, transports: [http] }
mode: { get_stream: false }
steps:
  - { on: DELETE, respond: { status: 405, headers: { Allow: POST } } }
expect:
  - { carries_on: true, shows: tolerates-405 }
  - { given: { status: 405 }, carries_on: true, proves: http.client-tolerates-405, marks: /status }
---
name: http/no-sessions
description: The server gives no session id.
proves: lifecycle.base-protocol
when: { revisions: legacy, transports: [http] }
needs: tolerates-405
mode: { sessions: false }
---
name: http/session-ends
description: The server ends the session just before the call.
proves: http.new-session-after-404
when: { revisions: legacy, transports: [http] }
steps:
  # The delay lets requests that are already on their way arrive before the 404.
  - { on: tools/call, nth: 1, overall: true, delay: 100ms, set: { ended: true }, respond: { status: 404 } }
  - { on: any, when: { variables: { ended: true } }, respond: { status: 404 } }
expect:
  - after: &ended { status: 404, method: tools/call }
    unless: &fresh-start { method: initialize, headers: { mcp-session-id: { $absent: true } } }
    never: { kind: request, method: { $not: ping }, headers: { mcp-session-id: { $absent: false } } }
    disproves: http.new-session-after-404
    marks: /headers/mcp-session-id
    otherwise: after the 404 the client went on with the id of the ended session
  - after: *ended
    then: *fresh-start
    at_most: unclear # a client that leaves may start its next session when it next has work
    marks: /status
    otherwise: after the 404 the client made no new session, so the call was lost
---
name: http/stream-is-resumed
description: The server closes the call's stream after two events with ids, and keeps the response for a GET.
when: { revisions: 2025-11-25, transports: [http] }
needs: [reads-priming-events, reads-notifications]
steps:
  - { on: tools/call, form: sse }
  - { on: tools/call, sending: priming, pass: true }
  - { on: tools/call, nth: 1, notify: { method: notifications/message, params: { level: emergency, data: the last event } } }
  - { on: tools/call, nth: 1, sending: response, do: [{ close: true }, { pass: true }] }
expect:
  # A GET that comes at once and has no id is the client's stream for listening.
  - after: { from: server, kind: close, method: tools/call }
    then: { $oneOf: [{ http: GET, headers: { last-event-id: { $absent: false } } }, { http: GET, quiet_ms: { $min: 400 } }] }
    proves: http.client-reconnects
    otherwise: the client did not come back with a GET
    marks: /params/data
  - given: { from: client, http: GET, kind: head, quiet_ms: { $min: 400 } }
    after: [{ method: tools/call, kind: request }, { from: server, http: POST, method: notifications/message, event_id: { $capture: last } }]
    then: { http: GET, headers: { last-event-id: "${last}" } }
    proves: http.resumes-with-last-event-id
    otherwise: the client's GET did not name the id of this event, which was the stream's last
---
name: http/stream-breaks
description: The call's stream breaks before its response.
proves: http.broken-stream-reissued
when: { revisions: modern, transports: [http] }
needs: reads-streams
steps:
  - { on: tools/call, nth: 1, do: [{ write: ": working\n\n" }, { delay: 30ms }, { reset: true }] }
expect:
  - after: [{ method: tools/call, kind: request, id: { $capture: lost } }, { from: server, kind: close, broken: true }]
    never: { $oneOf: [{ method: tools/call, kind: request, id: "${lost}" }, { headers: { last-event-id: { $absent: false } } }] }
    disproves: http.broken-stream-reissued
    marks: /id
    otherwise: the client tried to continue the lost request, and did not make a new one
  - after: { from: server, kind: close, broken: true }
    then: { method: tools/call, kind: request }
    at_most: unclear # only the changelog says so, and it may mean how to retry and not whether
    otherwise: the client did not send the request again
