- id: stateless.no-context-from-earlier-requests
  binds: server
  level: must
  sections:
    2026-07-28: basic#statelessness
  says: A server takes the revision, capabilities and client identity from each request, never from an earlier one.
  broken: the server's answer depended on an earlier request's metadata
  help: read _meta afresh for every request

- id: stateless.interleaved-conversations
  binds: server
  level: should
  sections:
    2026-07-28: basic#statelessness
  says: A server copes with requests from several tasks or conversations at once.
  broken: the server failed when unrelated requests were interleaved
  help: keep state for each request, and none for the connection

- id: stateless.any-connection
  binds: server
  level: should
  sections:
    2026-07-28: basic#statelessness
  says: Related requests need not come over the same connection or reach the same process.
  broken: the server needed a related request to use the same connection or process
  help: put the state in the request, or in a shared store

- id: stateless.process-outlives-conversation
  binds: client
  level: should
  sections:
    2026-07-28: basic#statelessness
  transports: [stdio]
  says: A client does not tie a server process's life to one task or conversation.
  unobservable: A server cannot see where the host's tasks and conversations begin and end.

- id: stateless.state-has-explicit-handle
  binds: server
  level: must
  sections:
    2026-07-28: basic#statelessness
  says: State that spans requests is named by an identifier that the client passes each time.
  broken: the server kept state between requests that no identifier names
  help: return an id for the state, and have the client pass it in each later request
  unobservable: A client cannot tell state that hangs on its connection from data that has simply changed.
