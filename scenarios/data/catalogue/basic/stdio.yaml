- id: stdio.supported-by-clients
  binds: client
  level: should
  sections:
    ..2025-11-25: basic/transports
  says: A client offers the stdio transport where it can.
  unobservable: One connection does not show which other transports a client has, or could have.

- id: stdio.one-message-per-line
  binds: both
  level: must
  tags: [envelope, framing, answering]
  sections:
    ..2025-11-25: basic/transports#stdio
    2026-07-28: basic/transports/stdio
  transports: [stdio]
  says: Each message is one line, ended by a newline, with no newline inside it and no other framing.
  broken: the {peer} did not write a message as a single line
  help: write each message as JSON without indentation, followed by a newline, with no Content-Length header

- id: stdio.reads-any-chunking
  binds: both
  level: must
  tags: [envelope, answering]
  sections:
    ..2025-11-25: basic/transports#stdio
    2026-07-28: basic/transports/stdio
  transports: [stdio]
  says: Only newlines delimit messages, so a reader copes with a message split over several writes and with several in one write.
  broken: the {peer} lost a message that came in several pieces, or together with another
  help: collect the input in a buffer, and parse a message at each newline

- id: stdio.reads-every-line
  binds: server
  level: must
  tags: [answering, lasting]
  sections:
    ..2025-11-25: basic/transports#stdio
    2026-07-28: basic/transports/stdio
  transports: [stdio]
  says: A client may write several messages at once, and each line among them is handled.
  broken: the server lost a request that was written together with others
  help: one read can bring several messages, so split it at newlines and handle every line
  explains: [jsonrpc.request-answered, ping.answered, jsonrpc.survives-malformed-input, cancellation.survived]

- id: stdio.only-messages-on-stdout
  binds: server
  level: must
  tags: [envelope, framing, answering]
  sections:
    ..2025-11-25: basic/transports#stdio
    2026-07-28: [basic/transports/stdio, basic/transports/stdio#receiving-messages]
  transports: [stdio]
  says: A server's stdout carries MCP messages and nothing else.
  broken: the server wrote something other than an MCP message to stdout
  help: write logs to stderr, with console.error() or print(…, file=sys.stderr)

- id: stdio.only-messages-on-stdin
  binds: client
  level: must
  tags: [envelope, framing, answering]
  sections:
    ..2025-11-25: basic/transports#stdio
    2026-07-28: [basic/transports/stdio, basic/transports/stdio#sending-messages]
  transports: [stdio]
  says: A client writes MCP messages and nothing else to the server's stdin.
  broken: the client wrote something other than an MCP message to the server's stdin
  help: keep logs and other text off the server's stdin

- id: stdio.stderr-is-not-failure
  binds: client
  level: should
  tags: [envelope, answering]
  sections:
    2025-11-25: basic/transports#stdio
    2026-07-28: basic/transports/stdio
  transports: [stdio]
  says: A client does not take output on stderr as a sign that the server failed.
  broken: the client gave up or stalled when the server wrote to stderr
  help: drain stderr and treat it as a log

- id: stdio.shutdown-closes-stdin
  binds: client
  level: should
  tags: [envelope, answering]
  sections:
    ..2025-11-25: basic/lifecycle#stdio
    2026-07-28: basic/transports/stdio#shutdown
  transports: [stdio]
  says: To stop a server, a client closes its stdin, waits, and only then ends the process by force.
  broken: the client did not stop the server by closing stdin first
  help: close stdin and wait for the server to exit, and only then send SIGTERM or SIGKILL

- id: stdio.exits-when-stdin-closes
  binds: server
  level: { ..2025-11-25: note, 2026-07-28: should }
  tags: [envelope, answering]
  sections:
    ..2025-11-25: basic/lifecycle#stdio
    2026-07-28: basic/transports/stdio#shutdown
  transports: [stdio]
  says: A server exits soon after its stdin closes.
  broken: the server kept running after its stdin closed
  help: when stdin ends, stop timers and background work, and exit

- id: stdio.restarts-after-exit
  binds: client
  level: should
  tags: [envelope, answering]
  sections:
    2026-07-28: basic/transports/stdio#unexpected-termination
  transports: [stdio]
  says: A client starts a server again if it exits unexpectedly.
  broken: the client did not restart a server that exited
  help: launch the server again and repeat the lost requests
