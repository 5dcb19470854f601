- id: http.routing-headers-sent
  binds: client
  level: must
  sections:
    2026-07-28: [basic/transports/streamable-http#standard-request-headers, basic/transports/streamable-http#sending-messages, basic/transports/streamable-http#client-behavior]
  transports: [http]
  says: Every request repeats its method in the `Mcp-Method` header. `tools/call`, `prompts/get` and `resources/read` also repeat their name or URI in `Mcp-Name`.
  broken: the client's Mcp-Method or Mcp-Name header is missing or differs from the body
  help: copy `method` into Mcp-Method, and `params.name` or `params.uri` into Mcp-Name

- id: http.param-headers-sent
  binds: client
  level: must
  sections:
    2026-07-28: [basic/transports/streamable-http#custom-headers-from-tool-parameters, basic/transports/streamable-http#client-behavior, basic/transports/streamable-http#server-behavior-for-custom-headers]
  transports: [http]
  says: A client copies each argument that the tool's schema marks with `x-mcp-header` into an `Mcp-Param-` header. It leaves the header out if the argument is null or absent.
  broken: the client's Mcp-Param headers do not match the arguments marked with x-mcp-header
  help: send one header for each marked argument that has a value

- id: http.header-annotation-valid
  binds: server
  level: must
  sections:
    2026-07-28: basic/transports/streamable-http#schema-extension
  says: An `x-mcp-header` is a legal HTTP header name, and is unique in its schema regardless of letter case. It stands on a string, integer or boolean property that is reached from the root through `properties` alone.
  broken: a tool has an invalid x-mcp-header annotation
  help: use a name of letters, digits and `-` that no other property uses, on a string, integer or boolean property

- id: http.header-integer-safe
  binds: client
  level: must
  sections:
    2026-07-28: basic/transports/streamable-http#schema-extension
  transports: [http]
  says: An integer argument that is copied into a header is one that JavaScript can hold exactly.
  broken: the client copied an integer into a header that is too large for JavaScript
  help: keep such arguments between -(2^53 - 1) and 2^53 - 1

- id: http.invalid-annotation-rejected
  binds: client
  level: must
  sections:
    2026-07-28: basic/transports/streamable-http#schema-extension
  transports: [http]
  says: A client drops a tool that has an invalid `x-mcp-header`, and keeps the others.
  broken: the client used a tool with an invalid x-mcp-header, or lost the valid tools with it
  help: filter such tools out of the list, one by one

- id: http.invalid-annotation-logged
  binds: client
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#schema-extension
  transports: [http]
  says: A client logs the name of a tool that it drops, and why.
  broken: the client logged only some of the tools that have an invalid x-mcp-header
  help: log a warning with the name and the reason for each tool that you drop

- id: http.header-value-encoded
  binds: client
  level: must
  sections:
    2026-07-28: [basic/transports/streamable-http#value-encoding, basic/transports/streamable-http#standard-request-headers]
  transports: [http]
  says: In a header that repeats part of the body, an integer is decimal and a boolean is lower case. Text that a header cannot hold safely, or that looks encoded already, is sent as `=?base64?…?=` around the base64 of its UTF-8.
  broken: the client encoded a value wrongly in an Mcp-Name or Mcp-Param header
  help: write `=?base64?…?=` for text with non-ASCII characters, control characters, or spaces at either end

- id: http.header-value-decoded
  binds: server
  level: must
  sections:
    2026-07-28: [basic/transports/streamable-http#value-encoding, basic/transports/streamable-http#server-validation]
  transports: [http]
  says: A server decodes a base64 `Mcp-Name` or `Mcp-Param-` value before comparing it with the body.
  broken: the server refused a correctly encoded header
  help: if a header has the form `=?base64?…?=`, decode it as base64 and UTF-8 before you check it or compare it with the body

- id: http.relists-after-mismatch
  binds: client
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#client-behavior
  transports: [http]
  says: When its `Mcp-Param-` headers are refused, a client lists the tools again and retries.
  broken: the client did not refresh the tool and retry after -32020
  help: call tools/list, rebuild the headers and retry

- id: http.header-mismatch
  binds: server
  level: must
  sections:
    2026-07-28: [basic/transports/streamable-http#server-validation, basic/transports/streamable-http#protocol-version-header, basic/transports/streamable-http#server-behavior-for-custom-headers]
  transports: [http]
  says: If `MCP-Protocol-Version`, `Mcp-Method`, `Mcp-Name` or an `Mcp-Param-` header differs from the request's body, even in letter case, the request is refused.
  broken: the server accepted a header that differs from the body
  help: before handling a request, compare MCP-Protocol-Version, Mcp-Method, Mcp-Name and each Mcp-Param header with the body, and answer 400 with the error -32020 if one differs or is missing

- id: http.header-refusal-code
  binds: server
  level: must
  sections:
    2026-07-28: basic/transports/streamable-http#server-validation
  transports: [http]
  says: A request that is refused for a missing, malformed or differing MCP header gets status 400 and error -32020. A gateway in front of the server may answer with a plain HTTP error.
  broken: the server refused a wrong header, but not with 400 and -32020
  help: answer with the HTTP status 400 and a JSON-RPC error whose code is -32020, which clients go by to recover

- id: http.header-missing
  binds: server
  level: must
  sections:
    2026-07-28: [basic/transports/streamable-http#server-validation, basic/transports/streamable-http#protocol-version-header, basic/transports/streamable-http#server-behavior-for-custom-headers]
  transports: [http]
  says: A request that lacks a required MCP header is refused. A server that supports revisions before 2025-06-18 may accept a request without `MCP-Protocol-Version`.
  broken: the server accepted a request that lacks a required header
  help: require MCP-Protocol-Version, Mcp-Method, and the Mcp-Name and Mcp-Param headers that apply, and answer 400 with the error -32020 if one is missing

- id: http.header-invalid-characters
  binds: server
  level: must
  sections:
    2026-07-28: [basic/transports/streamable-http#server-behavior-for-custom-headers, basic/transports/streamable-http#server-validation]
  transports: [http]
  says: An `Mcp-Name` or `Mcp-Param-` header with invalid characters or invalid base64 is refused.
  broken: the server accepted a malformed Mcp-Name or Mcp-Param header
  help: answer 400 with the error -32020 if such a header has bytes beyond ASCII, or base64 that does not decode to UTF-8

- id: http.absent-param-needs-no-header
  binds: server
  level: must
  sections:
    2026-07-28: basic/transports/streamable-http#server-behavior-for-custom-headers
  transports: [http]
  says: A server expects no header for an argument that is null or absent.
  broken: the server demanded a header for an argument that has no value
  help: require the header only when the body has a value

- id: http.unknown-param-header-ignored
  binds: server
  level: unclear
  sections:
    2026-07-28: basic/transports/streamable-http#server-behavior-for-custom-headers
  transports: [http]
  says: An intermediary passes on, and otherwise ignores, an `Mcp-Param-` header that it does not know.
  broken: the server refused a request because of an Mcp-Param header that it does not know
  help: check only the headers that the tool declares

- id: http.header-names-ignore-case
  binds: both
  level: { 2025-03-26..2025-11-25: unclear, 2026-07-28: must }
  sections:
    2025-03-26..2025-11-25: basic/transports#sending-messages-to-the-server
    2026-07-28: basic/transports/streamable-http#case-sensitivity
  transports: [http]
  source: https://www.rfc-editor.org/rfc/rfc9110
  says: Header names are compared without regard to letter case.
  broken: the {peer} missed a header written in another letter case
  help: look headers up without regard to case

- id: http.integer-header-compared-numerically
  binds: server
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#server-validation
  transports: [http]
  says: An integer in an `Mcp-Param-` header is compared with the body as a number, so 42.0 equals 42.
  broken: the server compared an integer in an Mcp-Param header as text
  help: parse the header as a number before comparing it with the argument

- id: http.intermediary-validation
  binds: server
  level: must
  sections:
    2026-07-28: basic/transports/streamable-http#server-validation
  transports: [http]
  says: An intermediary that finds a header invalid answers with an HTTP error status.
  unobservable: A caller cannot tell whether an intermediary is present, or what it validates.

- id: http.intermediary-checks-version
  binds: server
  level: should
  sections:
    2026-07-28: basic/transports/streamable-http#server-validation
  transports: [http]
  says: An intermediary that makes decisions from the MCP headers refuses requests in older revisions, in which servers do not check those headers against the body.
  unobservable: A caller cannot tell whether an intermediary bases policy on these headers.
