- id: tools.human-in-the-loop
  binds: client
  level: should
  sections:
    all: [server/tools#user-interaction-model, server/tools#security-considerations]
  says: A person can see which tools the model has and what a call will send, is told when one runs, and can refuse it.
  unobservable: It concerns the host's user interface, which never shows on the wire.

- id: tools.capability-declared
  binds: server
  level: must
  sections:
    all: server/tools#capabilities
  says: A server that offers tools declares the `tools` capability.
  broken: the server offers tools without declaring the `tools` capability
  help: add `tools` to the server's capabilities
  tags: [lasting]
  explains: [subscriptions.acknowledges-subset]

- id: tools.list-served
  binds: server
  level: { ..2025-11-25: unclear, 2026-07-28: must }
  sections:
    all: server/tools#capabilities
  says: A server that declares `tools` answers `tools/list` with a list, even an empty one.
  broken: the server declares `tools` but did not serve `tools/list`
  help: handle `tools/list`, and look in the server's log if the handler throws; or drop the capability

- id: tools.list-independent-of-connection
  binds: server
  level: must
  sections:
    2026-07-28: server/tools#capabilities
  says: The set of tools may depend on time and on credentials, but not on the connection or on what was asked on it earlier.
  broken: the set of tools depends on the connection or on earlier requests
  help: list the same tools whatever was asked before; only time and the credentials of the request may change them
  tags: [lasting]
  explains: [tools.list-change-notified]

- id: tools.list-order-stable
  binds: server
  level: should
  sections:
    2026-07-28: server/tools#capabilities
  says: While the set of tools stays the same, so does their order.
  broken: the server listed the same tools in a different order
  help: sort the tools, or keep them in an ordered collection

- id: tools.list-change-notified
  binds: server
  level: should
  sections:
    all: server/tools#list-changed-notification
  says: A server that declares `tools.listChanged` announces each change to its tools; from 2026-07-28, to the clients that listen for it.
  broken: the tools changed without `notifications/tools/list_changed`
  help: send the notification after each change, or do not declare `listChanged`

- id: tools.schema-valid
  binds: server
  level: must
  sections:
    ..2025-06-18: [server/tools#tool, schema#tool]
  says: A tool's `inputSchema`, and its `outputSchema` if it has one, are well-formed JSON Schemas. Unknown keywords are legal. These revisions have no default version of JSON Schema, so a schema without `$schema` may be in any.
  broken: a tool's schema is not a valid JSON Schema
  help: correct the keyword that is named, so that a JSON Schema validator accepts the schema

- id: tools.annotations-untrusted
  binds: client
  level: must
  sections:
    2025-03-26..: server/tools#tool
  says: A client believes a tool's annotations only if it trusts the server.
  unobservable: Which servers a client trusts, and what it concludes from a hint, are decided inside the host.

- id: tools.name-length
  binds: server
  level: should
  sections:
    2025-11-25..: server/tools#tool-names
  says: A tool's name has 1 to 128 characters.
  broken: a tool's name is empty or longer than 128 characters
  help: give the tool a name of 1 to 128 characters

- id: tools.name-characters
  binds: server
  level: should
  sections:
    2025-11-25..: server/tools#tool-names
  says: A tool's name is made of ASCII letters, digits, `_`, `-` and `.`, so it has no space or comma.
  broken: a tool's name has a character outside the recommended set
  help: use letters, digits, `_` and `-`, and put the display name in `title`

- id: tools.name-case-sensitive
  binds: both
  level: should
  sections:
    2025-11-25..: server/tools#tool-names
  says: Tool names that differ in letter case are different names.
  broken: the {peer} ignored the letter case of a tool's name
  help: compare and send tool names exactly as listed

- id: tools.name-unique
  binds: server
  level: { ..2025-06-18: unclear, 2025-11-25..: should }
  sections:
    ..2025-06-18: server/tools#tool
    2025-11-25..: server/tools#tool-names
  says: No two tools of one server share a name, on one page or across pages.
  broken: the server lists two tools with the same name
  help: rename or remove one of them

- id: tools.name-collisions-resolved
  binds: client
  level: should
  sections:
    2026-07-28: server/tools#tool-names
  says: A client that combines the tools of several servers tells tools with the same name apart. It does not rely on the name in `serverInfo` for that.
  unobservable: The merged list is shown to the model, and to none of the servers.

- id: tools.no-secrets-in-headers
  binds: server
  level: should
  sections:
    2026-07-28: server/tools#x-mcp-header
  says: A parameter that holds a password, key, token or personal data has no `x-mcp-header`, since intermediaries can read headers.
  broken: a tool's schema has a sensitive parameter copied into an HTTP header
  help: remove `x-mcp-header` from that parameter

- id: tools.embedded-resources-capability
  binds: server
  level: should
  sections:
    2025-06-18..: server/tools#embedded-resources
  says: A server that embeds resources in tool results also has the `resources` capability.
  broken: a tool result embeds a resource, but the server does not declare `resources`
  help: declare and serve `resources`, or return plain content

- id: tools.structured-content-also-text
  binds: server
  level: should
  sections:
    2025-06-18..: server/tools#structured-content
  says: A result with `structuredContent` repeats it as JSON in a text block, for older clients.
  broken: a result's `structuredContent` is not repeated as JSON in a text block
  help: add a text block to `content` with the same value as JSON, for clients that do not read `structuredContent`

- id: tools.output-matches-schema
  binds: server
  level: must
  sections:
    2025-06-18..: server/tools#output-schema
  says: When a tool has an `outputSchema`, each successful result carries `structuredContent` that is valid under it.
  broken: a tool's result does not match its `outputSchema`
  help: return matching `structuredContent`, correct the schema, or mark a failure with `isError`

- id: tools.client-validates-output
  binds: client
  level: should
  sections:
    2025-06-18..: [server/tools#output-schema, server/tools#security-considerations]
  says: A client checks a tool's result, against the `outputSchema` where there is one, before the model sees it.
  broken: the client accepted a result that breaks the tool's outputSchema
  help: validate `structuredContent` against the tool's `outputSchema`, and fail the call if it does not fit

- id: tools.unknown-tool-refused
  binds: server
  level: unclear
  sections:
    all: [server/tools#error-handling, schema#calltoolresult]
  says: A call to a tool that does not exist fails. The specification shows error -32602; another error code, or `isError`, is accepted too.
  broken: the server reported success for a tool that does not exist
  help: answer with error -32602 when no tool has the name, and not with a text that a client takes for success

- id: tools.malformed-call-refused
  binds: server
  level: unclear
  sections:
    all: server/tools#error-handling
  says: A `tools/call` whose params do not have the request's shape, such as one without a name, fails.
  broken: the server reported success for a malformed `tools/call`
  help: check the params, and answer with error -32602

- id: tools.execution-error-in-result
  binds: server
  level: should
  sections:
    all: [schema#calltoolresult, server/tools#error-handling]
  says: A failure inside a tool comes back as a result with `isError`, which the model can read, and not as a JSON-RPC error. From 2025-11-25 that includes an argument whose value is unacceptable.
  broken: the server reported a tool's own failure as a JSON-RPC error
  help: return a result with `isError` set to true and the reason as text

- id: tools.execution-error-reaches-model
  binds: client
  level: should
  sections:
    2025-11-25..: server/tools#error-handling
  says: A client passes a tool's own errors on to the model, so that it can try again.
  broken: the client passes on a tool's results, but not the text of its errors
  help: hand the `content` of a result with `isError` to the model, as you do for any other result

- id: tools.inputs-validated
  binds: server
  level: unclear
  sections:
    all: server/tools#security-considerations
  says: A server validates a tool's arguments. The specification does not say how it then answers, but a call that breaks the `inputSchema` is expected to fail, with an error or `isError`.
  broken: a tool accepted arguments that break its `inputSchema`
  help: validate the arguments against the schema before running the tool, and refuse bad ones with `isError`; or loosen the schema

- id: tools.access-controlled
  binds: server
  level: must
  sections:
    all: server/tools#security-considerations
  says: A server controls who may use its tools, limits how often they are called, and sanitizes what they return.
  unobservable: The policy and limits are the server's own, and testing them would take floods or attack strings.

- id: tools.client-audits-use
  binds: client
  level: should
  sections:
    all: server/tools#security-considerations
  says: A client keeps a log of the tools that it calls.
  unobservable: The log stays on the client's machine.
