- id: jsonrpc.envelope
  binds: both
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.jsonrpc.org/specification
  says: Every message is a JSON object with `jsonrpc` set to "2.0", and is a request, a notification or a response. A method is a string, and params, if present, are an object.
  broken: the {peer} sent a message that is not valid JSON-RPC 2.0
  help: send one object with "jsonrpc":"2.0" and either a method or a result or error

- id: jsonrpc.utf-8
  binds: both
  level: must
  tags: [envelope, framing, answering]
  sections:
    2025-03-26..2025-11-25: basic/transports
    2026-07-28: basic/transports#messages
  says: Messages are encoded as UTF-8.
  broken: the {peer} sent bytes that are not UTF-8
  help: set the output encoding to UTF-8, whatever the platform's default

- id: jsonrpc.request-id-type
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: basic/messages#requests
    2025-03-26..: basic#requests
  says: A request has an id that is a string or an integer, never null.
  broken: the {peer} sent a request whose id is not a string or an integer
  help: number requests with a counter, or use strings

- id: jsonrpc.request-id-unique
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: basic/messages#requests
    2025-03-26..: basic#requests
  says: A sender never reuses a request id within a session. From 2026-07-28, it only avoids the ids of its requests that still await a response.
  broken: the {peer} reused a request id
  help: take every id from one counter

- id: jsonrpc.request-answered
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.jsonrpc.org/specification
  says: Every well-formed request gets a response unless it is cancelled. That holds for any method.
  broken: the {peer} did not answer a request
  help: always send a response, with an error if the method is unknown or the handler fails

- id: jsonrpc.any-id-accepted
  binds: server
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: basic/messages#requests
    2025-03-26..: basic#requests
  says: Any string and any integer is a valid id, so a request is served alike whichever it has.
  broken: the server failed on a request because of its id
  help: accept every string and every integer as an id, 0 and "" too, and send it back unchanged

- id: jsonrpc.any-spelling-accepted
  binds: server
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.rfc-editor.org/rfc/rfc8259
  says: A request is served alike however its JSON is written, with any white space, order of members, escapes and characters.
  broken: the server failed on a valid request because of how it was written
  help: read the whole message with a JSON parser, and do not search its text

- id: jsonrpc.optional-members-accepted
  binds: server
  level: must
  tags: [answering]
  sections:
    2024-11-05: basic/messages#requests
    2025-03-26..: basic#requests
  says: A request is served alike with empty `params`, and with entries in `_meta` that the server does not know.
  broken: the server failed on a valid request because of an optional member
  help: allow `_meta` in the params of every request, and ignore the entries in it that you do not use
  explains: [meta.no-assumptions-about-reserved-keys]

- id: jsonrpc.answered-once
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.jsonrpc.org/specification
  says: A request gets one response and no more.
  broken: the {peer} answered a request twice
  help: return once the first response is sent

- id: jsonrpc.response-id-matches
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: basic/messages#responses
    2025-03-26..2025-06-18: basic#responses
    2025-11-25..: [basic#result-responses, basic#error-responses]
  says: A result or error carries the id of the request that it answers, with the same type and value. Only an error for input whose id was unreadable may have a null id or none.
  broken: the {peer} sent a response whose id matches no request
  help: copy the request's id unchanged, on errors too

- id: jsonrpc.result-xor-error
  binds: both
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: basic/messages#responses
    2025-03-26..2025-06-18: basic#responses
    2025-11-25..: [basic#result-responses, basic#error-responses]
  source: https://www.jsonrpc.org/specification
  says: A response has exactly one of `result` and `error`.
  broken: the {peer} sent a response with both a result and an error, or neither
  help: leave the unused member out rather than setting it to null

- id: jsonrpc.error-object
  binds: both
  level: must
  tags: [envelope, framing, answering]
  sections:
    2024-11-05: [basic/messages#responses, basic]
    2025-03-26..2025-06-18: basic#responses
    2025-11-25..: basic#error-responses
  source: https://www.jsonrpc.org/specification
  says: An error is an object with an integer `code` and a string `message`.
  broken: the {peer} sent a malformed error object
  help: give every error an integer code and a string message
  explains: [jsonrpc.method-not-found-code, jsonrpc.invalid-params-code, jsonrpc.invalid-request-code, jsonrpc.parse-error-code]

- id: jsonrpc.no-reply-to-notification
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: basic/messages#notifications
    2025-03-26..: basic#notifications
  source: https://www.jsonrpc.org/specification
  says: A notification gets no response, even if its method is unknown. Refusing its POST with an HTTP error is allowed.
  broken: the {peer} replied to a notification
  help: send nothing back for a message that has no id

- id: jsonrpc.notification-has-no-id
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: basic/messages#notifications
    2025-03-26..: basic#notifications
  says: A notification has no `id` member.
  broken: the {peer} sent a notification with an id
  help: leave the id out, rather than setting it to null

- id: jsonrpc.parse-error-code
  binds: both
  level: unclear
  tags: [framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.jsonrpc.org/specification
  says: If text that is not JSON is answered with a JSON-RPC error, the code is -32700.
  broken: the {peer} answered unparsable input with something other than error -32700
  help: use -32700 when parsing fails

- id: jsonrpc.invalid-request-code
  binds: both
  level: unclear
  tags: [framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.jsonrpc.org/specification
  says: JSON that is not a valid request is not served. If it is answered, the answer is error -32600.
  broken: the {peer} served an invalid request, or refused it with a code other than -32600
  help: check `jsonrpc`, `id` and `method` before handling a request, and answer -32600 if one is invalid

- id: jsonrpc.unknown-method-refused
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.jsonrpc.org/specification
  says: A request for a method that does not exist is answered with an error, not a result.
  broken: the {peer} answered an unknown method with a result
  help: answer unknown methods with error -32601

- id: jsonrpc.method-not-found-code
  binds: both
  level: unclear
  tags: [framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.jsonrpc.org/specification
  says: The error for an unknown method has code -32601.
  broken: the {peer} refused an unknown method with a code other than -32601
  help: use -32601 for methods that you do not implement

- id: jsonrpc.invalid-params-code
  binds: both
  level: unclear
  tags: [framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.jsonrpc.org/specification
  says: A request whose params are missing or of the wrong shape is refused with -32602.
  broken: the {peer} did not refuse invalid params with -32602
  help: check params before the handler runs, and answer -32602 if one is missing or of the wrong type

- id: jsonrpc.survives-malformed-input
  binds: both
  level: unclear
  tags: [framing, answering]
  sections:
    2024-11-05: [basic/messages, basic]
    2025-03-26..: basic#messages
  source: https://www.jsonrpc.org/specification
  says: After malformed input, or a response to no request, a peer goes on answering well-formed requests.
  broken: the {peer} exited or stopped answering after malformed input
  help: catch the error for each message separately, from decoding it to handling it, and keep reading

- id: jsonrpc.batch-accepted
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2025-03-26: basic#batching
  source: https://www.jsonrpc.org/specification
  says: A peer accepts a batch and answers each request in it. A batch of notifications alone gets no reply.
  broken: the {peer} did not handle a batch
  help: accept a JSON array of messages and answer each request in it, or stop offering revision 2025-03-26

- id: jsonrpc.batch-well-formed
  binds: both
  level: must
  tags: [framing, answering]
  sections:
    2025-03-26: [basic#batching, basic/transports#stdio, basic/transports#sending-messages-to-the-server]
  source: https://www.jsonrpc.org/specification
  says: A batch is not empty, and holds either requests and notifications, or responses.
  broken: the {peer} sent an empty or mixed batch
  help: never send an empty array, and do not put responses in one array with requests or notifications

- id: jsonrpc.no-batches
  binds: both
  level: { 2024-11-05: unclear, 2025-06-18..: must }
  tags: [framing, answering]
  sections:
    2024-11-05: basic/messages
    2025-06-18..2025-11-25: [basic#messages, basic/transports#stdio, basic/transports#sending-messages-to-the-server]
    2026-07-28: [basic#messages, basic/transports/stdio, basic/transports/streamable-http#sending-messages]
  says: Messages are sent one at a time. Only 2025-03-26 defines batches.
  broken: the {peer} sent a batch in a revision that has none
  help: send each message by itself

- id: jsonrpc.result-type-present
  binds: server
  level: must
  tags: [framing, answering]
  sections:
    2026-07-28: basic#result-responses
  says: Every result has a `resultType`.
  broken: the server sent a result without resultType
  help: add "resultType":"complete" to ordinary results

- id: jsonrpc.result-type-known
  binds: server
  level: must
  tags: [framing, answering]
  sections:
    2026-07-28: basic#resulttype
  says: A `resultType` is `complete`, `input_required`, or a value from an extension advertised in capabilities.
  broken: the server sent a resultType that neither the protocol nor an agreed extension defines
  help: use "complete" or "input_required"

- id: jsonrpc.unknown-result-type-invalid
  binds: client
  level: must
  tags: [framing, answering]
  sections:
    2026-07-28: basic#resulttype
  says: A client treats a result whose `resultType` it does not know as invalid.
  broken: the client acted on a result with an unknown resultType
  help: check resultType before reading a result

- id: jsonrpc.absent-result-type-complete
  binds: client
  level: must
  tags: [framing, answering]
  sections:
    2026-07-28: basic#resulttype
  says: A client reads a result from an older server that lacks `resultType` as complete.
  broken: the client rejected an older server's result for lacking resultType
  help: default resultType to "complete"

- id: jsonrpc.legacy-error-codes-avoided
  binds: server
  level: should
  tags: [framing, answering]
  sections:
    2026-07-28: basic#error-codes
  says: New implementations do not use error codes from -32000 to -32019.
  broken: the server used an error code from -32019 to -32000, which new code should avoid
  help: use a standard code, or one outside -32768 to -32000
  explains: [jsonrpc.method-not-found-code]

- id: jsonrpc.legacy-error-codes-opaque
  binds: both
  level: must
  sections:
    2026-07-28: basic#error-codes
  says: Nobody allocates new codes from -32000 to -32019, or reads a meaning into one other than -32002.
  unobservable: The wire shows neither when a code was allocated nor what a receiver takes it to mean.

- id: jsonrpc.reserved-error-codes
  binds: server
  level: must
  tags: [framing, answering]
  sections:
    2026-07-28: basic#error-codes
  says: A code from -32020 to -32099 is sent only if the specification defines it, and only with that meaning.
  broken: the server misused an error code that MCP reserves
  help: put your own codes outside -32768 to -32000
  explains: [jsonrpc.method-not-found-code]

- id: jsonrpc.retired-error-codes
  binds: server
  level: must
  tags: [framing, answering]
  sections:
    2026-07-28: basic#error-codes
  says: The retired codes -32002 and -32042 are never sent.
  broken: the server sent an error code that this revision retired
  help: use -32602 for a missing resource, and an input-required result for URL elicitation
  explains: [jsonrpc.method-not-found-code]

- id: jsonrpc.own-error-codes-outside-reserved
  binds: server
  level: should
  tags: [framing, answering]
  sections:
    2026-07-28: basic#error-codes
  says: An application's own error codes lie outside -32768 to -32000.
  broken: the server made up an error code inside the range that JSON-RPC reserves
  help: put your own codes outside -32768 to -32000
  explains: [jsonrpc.method-not-found-code]
