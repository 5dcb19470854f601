- id: mrtr.no-server-requests
  binds: server
  level: must
  sections:
    2026-07-28: [basic/patterns, basic/patterns/mrtr, basic/transports#messages, basic/transports/stdio#receiving-messages, basic/transports/streamable-http#receiving-messages]
  says: A server sends no JSON-RPC requests. To ask the client for something, it returns a result whose `resultType` is `input_required`.
  broken: the server sent a request of its own
  help: return a result with "resultType":"input_required", and put the request in its `inputRequests`

- id: mrtr.no-client-responses
  binds: client
  level: must
  sections:
    2026-07-28: [basic/transports/stdio#sending-messages, basic/transports/streamable-http#sending-messages, basic/transports#messages, basic/patterns]
  says: A client sends no JSON-RPC responses.
  broken: the client sent a JSON-RPC response
  help: to answer a server, repeat the original request with the answers in `inputResponses`

- id: mrtr.supported-methods-only
  binds: server
  level: must
  sections:
    2026-07-28: basic/patterns/mrtr#supported-requests
  says: Only `tools/call`, `prompts/get` and `resources/read` may get an input-required result.
  broken: the server asked for input on a method that does not allow it
  help: answer other methods with a complete result or an error

- id: mrtr.input-keys-unique
  binds: server
  level: must
  sections:
    2026-07-28: basic/patterns/mrtr#server-requirements-basic-workflow
  says: The keys of `inputRequests` are unique within the request.
  broken: the server repeated a key in inputRequests
  help: give each input request its own key

- id: mrtr.input-request-kinds
  binds: server
  level: must
  sections:
    2026-07-28: basic/patterns/mrtr#server-requirements-basic-workflow
  says: Each input request is `elicitation/create`, `sampling/createMessage` or `roots/list`.
  broken: the server asked for an unknown kind of input
  help: ask only with `elicitation/create`, `sampling/createMessage` or `roots/list`

- id: mrtr.state-integrity
  binds: server
  level: unclear
  sections:
    2026-07-28: [basic/patterns/mrtr#server-requirements-basic-workflow, basic/patterns/mrtr#security-considerations]
  says: A client can alter `requestState`. If the state affects access or business logic, the server protects it and refuses an altered one. Harmless state needs no protection, and a client cannot tell which kind it holds.
  broken: the server accepted an altered requestState
  help: a client can edit the state, so sign it (with an HMAC, say) or encrypt it, and refuse a retry whose state does not verify

- id: mrtr.state-bound-to-request
  binds: server
  level: should
  sections:
    2026-07-28: basic/patterns/mrtr#server-requirements-basic-workflow
  says: A protected `requestState` is valid only for the request that it was made for.
  broken: the server accepted the requestState of another request
  help: put the method, name and arguments of the request under the signature of the state, and check them on each retry

- id: mrtr.state-bound-to-user
  binds: server
  level: should
  sections:
    2026-07-28: basic/patterns/mrtr#server-requirements-basic-workflow
  transports: [http]
  says: A protected `requestState` is valid only for the user that it was made for.
  broken: the server accepted one user's requestState from another user
  help: put the subject of the access token under the signature of the state, and check it on each retry

- id: mrtr.state-expires
  binds: server
  level: should
  sections:
    2026-07-28: basic/patterns/mrtr#server-requirements-basic-workflow
  says: A protected `requestState` expires soon.
  unobservable: No time is given, and a check cannot wait for as long as a user might.

- id: mrtr.single-use-enforced
  binds: server
  level: must
  sections:
    2026-07-28: basic/patterns/mrtr#server-requirements-basic-workflow
  says: If a `requestState` must be used only once, the server enforces that itself.
  unobservable: Only the server knows which of its states are meant for one use.

- id: mrtr.state-carries-over
  binds: server
  level: note
  sections:
    2026-07-28: basic/patterns/mrtr#server-requirements-basic-workflow
  says: A `requestState` works on every instance of the server. If only one process can read it, a retry fails behind a load balancer or after a restart.
  broken: requestState did not carry over to another instance of the server
  help: put all that the retry needs inside the state, and give every instance the same signing key

- id: mrtr.result-not-empty
  binds: server
  level: must
  sections:
    2026-07-28: basic/patterns/mrtr#server-requirements-basic-workflow
  says: An input-required result has `inputRequests`, `requestState` or both.
  broken: the server sent an input-required result with neither inputRequests nor requestState
  help: put what you need from the client in `inputRequests`, or what you need to go on in `requestState`

- id: mrtr.declared-capabilities-only
  binds: server
  level: must
  sections:
    2026-07-28: [basic/patterns/mrtr#server-requirements-basic-workflow, basic#_meta]
  says: A server asks only for input that the request's capabilities allow.
  broken: the server asked for input that the client did not declare support for
  help: before asking, read `io.modelcontextprotocol/clientCapabilities` in the request's `_meta`; do without what is missing, or answer with the error -32021
  explains: [elicitation.mode-supported, sampling.tools-need-capability, sampling.context-needs-capability]

- id: mrtr.retry-not-assumed
  binds: server
  level: must
  sections:
    2026-07-28: basic/patterns/mrtr#server-requirements-basic-workflow
  says: A server does not count on the client supplying the input or retrying.
  broken: the server stalled when the client did not retry after an input-required result
  help: finish the request when you return input_required, and keep no lock or handler waiting for the retry

- id: mrtr.inputs-supplied
  binds: client
  level: must
  sections:
    2026-07-28: basic/patterns/mrtr#client-requirements-basic-workflow
  says: A client that retries first gathers the requested inputs, and sends them under the same keys.
  broken: the client retried without the requested inputs
  help: answer each key of inputRequests in inputResponses

- id: mrtr.state-echoed
  binds: client
  level: must
  sections:
    2026-07-28: [basic/patterns/mrtr#client-requirements-basic-workflow, basic/patterns/mrtr#inputrequiredresult]
  says: A retry has exactly the `requestState` that the result had, and none if it had none. The client treats it as opaque.
  broken: the client changed, dropped or made up requestState
  help: copy the string unchanged from the latest result

- id: mrtr.retry-has-new-id
  binds: client
  level: must
  sections:
    2026-07-28: [basic/patterns/mrtr#client-requirements-basic-workflow, server/tools#input-required-tool-results]
  says: A retry has a different id from the request that it repeats.
  broken: the client retried under the same id
  help: give each retry a new id

- id: mrtr.state-stays-with-request
  binds: client
  level: must
  sections:
    2026-07-28: basic/patterns/mrtr#client-requirements-basic-workflow
  says: Inputs and state are used only in the retry of the request that they belong to.
  broken: the client put one request's inputs or state on another
  help: store inputResponses and requestState with the request that they belong to, not with the connection

- id: mrtr.responses-validated
  binds: server
  level: should
  sections:
    2026-07-28: basic/patterns/mrtr#error-handling
  says: A server validates `inputResponses`, and answers malformed ones with a JSON-RPC error.
  broken: the server accepted malformed inputResponses
  help: check each entry of `inputResponses` before using it, and answer a malformed one with the error -32602

- id: mrtr.extra-responses-ignored
  binds: server
  level: should
  sections:
    2026-07-28: basic/patterns/mrtr#error-handling
  says: A server ignores entries of `inputResponses` that it does not need.
  broken: the server failed on an extra entry in inputResponses
  help: read only the keys that you asked for

- id: mrtr.missing-input-asked-again
  binds: server
  level: should
  sections:
    2026-07-28: basic/patterns/mrtr#error-handling
  says: If needed input is missing from a retry, the server asks again rather than failing.
  broken: the server answered missing input with an error
  help: when an answer is missing from `inputResponses`, return the input-required result again
