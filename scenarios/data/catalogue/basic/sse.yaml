- id: sse.event-terminated
  binds: server
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: basic/transports#security-warning
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#receiving-messages
  transports: [http, sse]
  source: https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation
  says: Every event ends with a blank line. Readers discard one that does not.
  broken: the server sent an event without its closing blank line
  help: end each event with two newlines

- id: sse.stream-well-formed
  binds: server
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: basic/transports#security-warning
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#receiving-messages
  transports: [http, sse]
  source: https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation
  says: A stream is UTF-8 text in which each line of a message is in a `data` field.
  broken: the server's stream is not in the event stream format
  help: "prefix each line of the message with \"data: \""

- id: sse.data-is-message
  binds: server
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: basic/transports#security-warning
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#receiving-messages
  transports: [http, sse]
  source: https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation
  says: The data of a message event, unless empty, is a JSON-RPC message.
  broken: the server sent an event whose data is not a JSON-RPC message
  help: put one JSON-RPC message in each event; to keep the stream alive, send comment lines that start with a colon

- id: sse.message-event-type
  binds: server
  level: { 2024-11-05: must, 2025-03-26..: unclear }
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: basic/transports#security-warning
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#receiving-messages
  transports: [http, sse]
  source: https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation
  says: A message travels in an event of type `message`, which is also the type of an unnamed event.
  broken: the server sent a message under another event type
  help: name the event "message", or leave it unnamed

- id: sse.client-reads-any-legal-stream
  binds: client
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: basic/transports#security-warning
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#receiving-messages
  transports: [http, sse]
  source: https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation
  says: "A client reads any legal stream: CR, LF or CRLF line ends, a byte-order mark, comments, unknown fields, empty or multi-line data, and any chunking."
  broken: the client misread a legal event stream
  help: use a complete SSE parser, and skip events with empty data

- id: sse.two-endpoints
  binds: server
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: basic/transports#security-warning
    2025-03-26..2025-11-25: basic/transports#backwards-compatibility
  transports: [sse]
  says: A server has an endpoint that streams its messages, and one that takes the client's by POST.
  broken: the server lacks a working stream endpoint or POST endpoint
  help: answer GET with text/event-stream, and accept POST at the announced URI

- id: sse.endpoint-event
  binds: server
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: basic/transports#security-warning
    2025-03-26..2025-11-25: basic/transports#backwards-compatibility
  transports: [sse]
  says: A new stream opens with an `endpoint` event that gives the URI to POST to.
  broken: the server did not open its stream with an endpoint event that holds a URI
  help: send the endpoint event as soon as the client connects

- id: sse.posts-to-endpoint
  binds: client
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: basic/transports#security-warning
  transports: [sse]
  says: A client POSTs every message to the URI in the `endpoint` event.
  broken: the client did not POST to the announced endpoint
  help: resolve the URI against the stream's URL, and keep its query

- id: sse.transport-deprecated
  binds: both
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#httpsse-transport-2024-11-05
  says: "The HTTP+SSE transport is deprecated: new code avoids it, and existing code moves to Streamable HTTP."
  unobservable: No conversation in this revision runs over that transport, and keeping it for older peers is allowed.
