- id: http.single-endpoint
  binds: server
  level: must
  tags: [answering]
  sections:
    2025-03-26..2025-11-25: basic/transports#streamable-http
    2026-07-28: basic/transports/streamable-http
  transports: [http]
  says: A server has one endpoint path that takes every POST and, before 2026-07-28, GET.
  broken: the server's MCP endpoint did not accept a POST
  help: accept the POST of every MCP method at one and the same path

- id: http.origin-validated
  binds: server
  level: must
  sections:
    ..2025-11-25: basic/transports#security-warning
    2026-07-28: basic/transports/streamable-http#security-endpoint
  transports: [http, sse]
  says: A server on loopback checks the `Origin` header of every request, and refuses an origin that it does not trust.
  broken: the server served a request from a web page on another site
  help: answer 403 if a request has an Origin header that is not on your list of allowed origins; the official SDKs call this DNS rebinding protection

- id: http.remote-origin-validated
  binds: server
  level: unclear
  sections:
    ..2025-11-25: basic/transports#security-warning
    2026-07-28: basic/transports/streamable-http#security-endpoint
  transports: [http, sse]
  says: A server beyond loopback checks `Origin` too. The specification does not say which origins are invalid, and a public server may mean to allow them all.
  broken: the remote server served a request from a foreign Origin
  help: allow only the origins that you trust, and answer 403 to the rest

- id: http.origin-refused-with-403
  binds: server
  level: must
  sections:
    2025-11-25: basic/transports#security-warning
    2026-07-28: basic/transports/streamable-http#security-endpoint
  transports: [http]
  says: An invalid `Origin` is refused with status 403.
  broken: the server refused a foreign Origin with a status other than 403
  help: answer 403 when you refuse an Origin; a check that throws an exception usually gives 500

- id: http.host-validated
  binds: server
  level: note
  sections:
    ..2025-11-25: basic/transports#security-warning
    2026-07-28: basic/transports/streamable-http#security-endpoint
  transports: [http, sse]
  says: A local server that serves any `Host` has one less defense against DNS rebinding. The specification requires only the `Origin` check.
  broken: the server served a request for a foreign Host
  help: accept only your own names in the Host header, such as localhost and 127.0.0.1, and answer 403 otherwise

- id: http.binds-to-loopback
  binds: server
  level: should
  sections:
    ..2025-11-25: basic/transports#security-warning
    2026-07-28: basic/transports/streamable-http#security-endpoint
  transports: [http, sse]
  says: A server that runs locally listens on loopback only.
  broken: the server can be reached from other machines
  help: listen on 127.0.0.1 unless the user asks for more; with no host named, Node and Go listen on every interface

- id: http.authenticates
  binds: server
  level: should
  sections:
    ..2025-11-25: basic/transports#security-warning
    2026-07-28: basic/transports/streamable-http#security-endpoint
  transports: [http, sse]
  says: A server authenticates its connections properly.
  unobservable: "What is proper depends on the deployment: a gateway or network outside the tested connection may authenticate callers."

- id: http.message-is-own-post
  binds: client
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#sending-messages
  transports: [http]
  says: A client sends each message as the whole body of a new POST to the endpoint. In 2025-03-26 the body may be a batch.
  broken: the client did not send a message as the body of its own POST
  help: POST each message separately to the MCP endpoint

- id: http.post-accept-header
  binds: client
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#sending-messages
  transports: [http]
  says: A POST has an `Accept` header that lists both `application/json` and `text/event-stream`.
  broken: the client's POST does not accept both JSON and an event stream
  help: "send Accept: application/json, text/event-stream"

- id: http.notification-accepted-with-202
  binds: server
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#sending-messages
  transports: [http]
  says: A POST that holds no request gets an empty 202 if it is accepted, and an HTTP error status if not.
  broken: the server did not acknowledge a message that needs no reply with an empty 202
  help: if a POST holds a notification, or a response from the client, answer 202 with no body

- id: http.reply-content-type
  binds: server
  level: must
  tags: [framing, answering]
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#sending-messages
  transports: [http]
  says: A request is answered with `application/json` and one JSON response, or with `text/event-stream` and a stream.
  broken: the server answered a request with neither a JSON response nor an event stream
  help: "send the JSON-RPC response with Content-Type: application/json, or as an event with Content-Type: text/event-stream"

- id: http.client-reads-both-reply-forms
  binds: client
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#sending-messages
  transports: [http]
  says: A client can read a reply that is JSON and one that is an event stream. The stream may have other messages before the response, and the `Content-Type` may have parameters such as `charset`.
  broken: the client failed on a legal form of reply
  help: choose the parser by media type, and read a stream until the response arrives

- id: http.stream-primed
  binds: server
  level: should
  sections:
    2025-11-25: basic/transports#sending-messages-to-the-server
  transports: [http]
  says: A stream that answers a POST starts with an event that has an id and empty data, so that the client can reconnect.
  broken: the server's stream did not start with an empty event that has an id
  help: first send an event with an id and an empty data field, so that the client can resume if the connection drops; the official SDKs do so once they have an event store

- id: http.retry-before-disconnect
  binds: server
  level: should
  sections:
    2025-11-25: [basic/transports#sending-messages-to-the-server, basic/transports#listening-for-messages-from-the-server]
  transports: [http]
  says: A server that drops the connection of an unfinished stream first sends a `retry` field.
  broken: the server dropped an unfinished stream without a retry field
  help: before closing the connection, send an SSE `retry:` line with the milliseconds that the client should wait

- id: http.client-reconnects
  binds: client
  level: should
  sections:
    2025-11-25: basic/transports#sending-messages-to-the-server
  transports: [http]
  says: A client reconnects when an unfinished stream is dropped after an event with an id.
  broken: the client did not reconnect to an unfinished stream
  help: send GET with Last-Event-ID

- id: http.client-respects-retry
  binds: client
  level: must
  sections:
    2025-11-25: basic/transports#sending-messages-to-the-server
  transports: [http]
  says: A client waits as long as the `retry` field says before it reconnects.
  broken: the client reconnected sooner than the retry field allows
  help: wait for the milliseconds in the stream's `retry` field before reconnecting

- id: http.stream-carries-response
  binds: server
  level: should
  tags: [answering]
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
  transports: [http]
  says: A POST's stream delivers the response to its request. It does not end earlier unless the session expires or, in 2025-11-25, it can be resumed.
  broken: the server's stream did not deliver the response
  help: send the response on the stream that the request opened

- id: http.stream-messages-related
  binds: server
  level: { 2025-03-26..2025-11-25: should, 2026-07-28: must }
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#receiving-messages
  transports: [http]
  says: Messages ahead of the response on a POST's stream concern that POST's request.
  broken: the server sent an unrelated message on a request's stream
  help: send each message on the stream of the request or subscription that it belongs to
  explains: [subscriptions.id-on-every-message, subscriptions.only-requested-notifications]

- id: http.stream-ends-after-response
  binds: server
  level: should
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#receiving-messages
  transports: [http]
  says: A POST's stream ends once the response is sent.
  broken: the server left a stream open after its response
  help: end the HTTP response after the JSON-RPC response

- id: http.disconnect-is-not-cancellation
  binds: server
  level: should
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
  transports: [http]
  says: A server does not treat a lost connection as a cancellation.
  broken: the server abandoned a request when its connection dropped
  help: keep working until notifications/cancelled arrives

- id: http.cancels-explicitly
  binds: client
  level: should
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
  transports: [http]
  says: A client cancels with a notification, not by just disconnecting.
  broken: the client dropped a request without cancelling it
  help: send notifications/cancelled
  explains: [lifecycle.cancels-on-timeout]

- id: http.no-proxy-buffering
  binds: server
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#receiving-messages
  transports: [http]
  says: "A stream's response has the header `X-Accel-Buffering: no`. A proxy removes it, so its absence is not judged on a reply that came through one."
  broken: "the server opened a stream without X-Accel-Buffering: no"
  help: "add X-Accel-Buffering: no to every response that is an event stream"

- id: http.broken-stream-reissued
  binds: client
  level: must
  sections:
    2026-07-28: basic/transports/streamable-http#receiving-messages
  transports: [http]
  source: https://modelcontextprotocol.io/specification/2026-07-28/changelog
  says: A broken stream cannot be resumed. A client sends the lost request again under a new id.
  broken: the client did not repeat a lost request under a new id
  help: POST the request again with a fresh id, and no Last-Event-ID

- id: http.get-accept-header
  binds: client
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#listening-for-messages-from-the-server
  transports: [http]
  says: A GET has an `Accept` header that lists `text/event-stream`.
  broken: the client's GET does not accept an event stream
  help: "send Accept: text/event-stream"

- id: http.get-stream-or-405
  binds: server
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#listening-for-messages-from-the-server
  transports: [http]
  says: A GET is answered with an event stream or with 405.
  broken: the server answered GET with neither a stream nor 405
  help: "answer GET with Content-Type: text/event-stream, or with 405 if you offer no stream"

- id: http.client-tolerates-405
  binds: client
  level: unclear
  sections:
    2025-03-26..2025-11-25: [basic/transports#listening-for-messages-from-the-server, basic/transports#session-management]
  transports: [http]
  says: A client carries on when GET or DELETE is answered with 405, which any server may do.
  broken: the client failed when the server answered GET or DELETE with 405
  help: carry on without the GET stream, or without ending the session

- id: http.get-stream-unrelated
  binds: server
  level: should
  sections:
    2025-03-26..2025-11-25: basic/transports#listening-for-messages-from-the-server
  transports: [http]
  says: Messages on the GET stream do not concern a request that is running.
  broken: the server sent a running request's message on the GET stream
  help: send it on the stream of that request's POST

- id: http.no-response-on-get-stream
  binds: server
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#listening-for-messages-from-the-server
  transports: [http]
  says: A GET stream carries no response, unless it resumes a request's stream.
  broken: the server sent a response on the GET stream
  help: answer on the POST that carried the request

- id: http.message-on-one-stream
  binds: server
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#multiple-connections
  transports: [http]
  says: Each message goes out on one stream only.
  broken: the server sent the same message on several streams
  help: pick one stream for each message

- id: http.event-id-unique
  binds: server
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#resumability-and-redelivery
  transports: [http]
  says: Event ids are unique over all the streams of a session, or of a client where there are no sessions.
  broken: the server reused an event id
  help: make each SSE event id from an id for its stream and a counter

- id: http.event-id-names-stream
  binds: server
  level: should
  sections:
    2025-11-25: basic/transports#resumability-and-redelivery
  transports: [http]
  says: An event id holds enough to tell which stream it came from.
  unobservable: Event ids are opaque, so only the server knows what they encode.

- id: http.resumes-with-last-event-id
  binds: client
  level: should
  sections:
    2025-03-26..2025-11-25: basic/transports#resumability-and-redelivery
  transports: [http]
  says: A client resumes with a GET whose `Last-Event-ID` is the last event id that it received.
  broken: the client resumed without the last event id
  help: send GET with the stream's latest id in Last-Event-ID

- id: http.replay-same-stream-only
  binds: server
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#resumability-and-redelivery
  transports: [http]
  says: A resumed stream replays nothing that belongs to another stream.
  broken: the server replayed a message from another stream
  help: record which stream each event was sent on, and replay only the stream that Last-Event-ID belongs to

- id: http.session-id-unguessable
  binds: server
  level: should
  tags: [session-header]
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  says: A session id is unique and cannot be guessed.
  broken: the server's session ids repeat or are easy to guess
  help: use a random UUID from a secure generator

- id: http.session-id-visible-ascii
  binds: server
  level: must
  tags: [session-header]
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  says: A session id has only the characters 0x21 to 0x7E.
  broken: the server's session id has a character that is not visible ASCII
  help: use a UUID, hex or base64

- id: http.session-id-kept-safe
  binds: client
  level: must
  sections:
    2025-11-25: basic/transports#session-management
  transports: [http]
  says: A client handles its session id securely.
  broken: the client printed its session id
  help: keep the id out of logs, as whoever has it can act in the session

- id: http.session-id-sent
  binds: client
  level: must
  tags: [session-header]
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  says: A client that was given a session id sends it in `Mcp-Session-Id` on every later HTTP request.
  broken: the client left out or changed its session id
  help: send the id on every POST, GET and DELETE

- id: http.missing-session-400
  binds: server
  level: should
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  says: A server that needs a session id answers 400 to any request but `initialize` that lacks one.
  broken: the server refused a request without a session id, but not with HTTP 400
  help: when the Mcp-Session-Id header is missing, answer with the HTTP status 400

- id: http.ended-session-404
  binds: server
  level: must
  tags: [lasting]
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  says: A request for a session that has ended is answered with 404.
  broken: the server did not answer 404 for an ended session
  help: "answer 404 for a session that has ended or was lost in a restart: only that status makes a client start a new session"
  explains: [http.unknown-session-404]

- id: http.unknown-session-404
  binds: server
  level: unclear
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  says: A well-formed session id that the server does not know is answered with 404. The specification asks that only for a session that has ended, but after a restart or an expiry a server cannot tell the two apart.
  broken: the server did not answer 404 for a session id that it does not know
  help: answer 404 for every id that you do not know, so that clients start a new session after you restart; 400 is for a missing id

- id: http.new-session-after-404
  binds: client
  level: must
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  says: After a 404 for its session, a client sends a new `initialize` with no session id.
  broken: the client did not start a new session after 404
  help: on a 404, forget the session id and send initialize without one, before any other request

- id: http.session-deleted
  binds: client
  level: should
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  says: A client ends a session that it no longer needs with DELETE.
  broken: the client left without ending its session
  help: send DELETE with the session id on close

- id: http.session-carries-over
  binds: server
  level: note
  sections:
    2025-03-26..2025-11-25: basic/transports#session-management
  transports: [http]
  says: A session works on every instance of the server. One that only a single process knows is lost behind a load balancer or after a restart.
  broken: a session did not carry over to another instance of the server
  help: share the session store, route by session id, or issue no sessions

- id: http.callers-isolated
  binds: server
  level: must
  sections:
    2024-11-05: basic/messages#responses
    2025-03-26..2025-11-25: [basic/transports#sending-messages-to-the-server, basic/transports#multiple-connections]
    2026-07-28: [basic/transports/streamable-http#receiving-messages, basic#statelessness]
  transports: [http, sse]
  says: A response, and progress toward it, goes to the caller that made the request and to no other, even if both use the same ids and tokens.
  broken: the server mixed up two callers' requests
  help: callers choose their ids independently, so keep no table by request id for all of them; with an SDK, create a server and a transport for each session, or for each request if you have no sessions
  explains:
    - http.stream-messages-related
    - jsonrpc.answered-once
    - jsonrpc.request-answered
    - jsonrpc.response-id-matches
    - progress.token-known
    - schema.result

- id: http.version-header-sent
  binds: client
  level: must
  sections:
    2025-06-18..2025-11-25: [basic/transports#protocol-version-header, basic/lifecycle#version-negotiation]
    2026-07-28: basic/transports/streamable-http#protocol-version-header
  transports: [http]
  says: A client sends `MCP-Protocol-Version` on every HTTP request after initialization. From 2026-07-28, it does so on every POST of a request.
  broken: the client left out the MCP-Protocol-Version header
  help: add the header to every request

- id: http.version-header-agrees
  binds: client
  level: { 2025-06-18..2025-11-25: should, 2026-07-28: must }
  sections:
    2025-06-18..2025-11-25: basic/transports#protocol-version-header
    2026-07-28: basic/transports/streamable-http#protocol-version-header
  transports: [http]
  says: The version header names the negotiated revision or, from 2026-07-28, the one in the request's `_meta`.
  broken: the client's MCP-Protocol-Version header names another revision than the one in use
  help: take the header from the revision in use

- id: http.missing-version-header-assumed
  binds: server
  level: should
  sections:
    2025-06-18..2025-11-25: basic/transports#protocol-version-header
  transports: [http]
  says: If a request has no `MCP-Protocol-Version` header, and nothing else shows its revision, a server assumes 2025-03-26.
  broken: the server refused a request for lacking the version header
  help: fall back to the session's revision, or to 2025-03-26

- id: http.unsupported-version-400
  binds: server
  level: must
  sections:
    2025-06-18..2025-11-25: basic/transports#protocol-version-header
    2026-07-28: basic/transports/streamable-http#protocol-version-header
  transports: [http]
  says: A request that names an invalid or unsupported revision is answered with 400.
  broken: the server did not answer 400 to an unsupported protocol version
  help: answer 400 to any request whose MCP-Protocol-Version header names a revision that you do not support

- id: http.unknown-method-404
  binds: server
  level: must
  sections:
    2026-07-28: basic/transports/streamable-http#protocol-version-header
  transports: [http]
  says: A method that the server does not implement gets status 404 and error -32601.
  broken: the server did not answer an unknown method with 404 and -32601
  help: send status 404 with the JSON-RPC error as its body

- id: http.get-and-delete-405
  binds: server
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#earlier-streamable-http-revisions
  transports: [http]
  says: A server that supports no revision before 2026-07-28 answers GET and DELETE with 405.
  broken: the server has no revision before 2026-07-28, but did not answer GET or DELETE with 405
  help: allow only POST on the endpoint

- id: http.legacy-headers-ignored
  binds: server
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#earlier-streamable-http-revisions
  transports: [http]
  says: A server that supports no revision before 2026-07-28 ignores `Mcp-Session-Id` and `Last-Event-ID`, and never sends a session id.
  broken: the server has no revision before 2026-07-28, but still uses Mcp-Session-Id or Last-Event-ID
  help: ignore both headers in requests, and send no Mcp-Session-Id
