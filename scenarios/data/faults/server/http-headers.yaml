name: method-header-not-compared
breaks: http.header-mismatch
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: resources/templates/list, headers: { Mcp-Method: { $absent: false } }, edit_headers: { Mcp-Method: "${method}" } }
---
name: name-header-compared-without-case
breaks: http.header-mismatch
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: prompts/get, headers: { Mcp-Name: { $regex: "(?i)^greet$" } }, edit_headers: { Mcp-Name: greet } }
---
name: version-header-not-compared
breaks: http.header-mismatch
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/list, headers: { MCP-Protocol-Version: "2025-11-25" }, edit_headers: { MCP-Protocol-Version: "2026-07-28" } }
---
name: param-header-not-compared
breaks: http.header-mismatch
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - on: tools/call
    headers: { Mcp-Param-Urgent: { $oneOf: ["true", "false"] } }
    edit_headers: { Mcp-Param-Urgent: "${arguments.urgent?}" }
---
name: mismatch-with-another-code
breaks: http.header-refusal-code
shows: '"code":-32600'
when: { revisions: modern, transports: [http] }
steps:
  - { on: request, sending: { error: { code: -32020 } }, edit: { error: { code: -32600 } } }
---
name: mismatch-with-200
breaks: http.header-refusal-code
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: prompts/list, sending: { error: { code: -32020 } }, status: 200 }
---
name: mismatch-with-plain-400
description: Refuses as only a gateway may, with nothing to show that it is one.
breaks: http.header-refusal-code
shows: HTTP 400
tags: [only-warning]
when: { revisions: modern, transports: [http] }
steps:
  - { on: prompts/list, sending: { error: { code: -32020 } }, respond: { status: 400, body: Bad Request } }
---
name: method-header-ignored
description: Neither compares the header nor needs it, which is one fault.
breaks: http.header-mismatch
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: prompts/list, edit_headers: { Mcp-Method: "${method}" } }
---
name: name-header-optional
breaks: http.header-missing
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: resources/read, headers: { Mcp-Name: { $absent: true } }, edit_headers: { Mcp-Name: "${params.uri?}" } }
---
name: method-header-optional-on-completion
breaks: http.header-missing
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - { on: completion/complete, headers: { Mcp-Method: { $absent: true } }, edit_headers: { Mcp-Method: "${method}" } }
---
name: version-header-optional
breaks: http.header-missing
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - on: request
    headers: { MCP-Protocol-Version: { $absent: true }, Mcp-Method: { $absent: false } }
    edit_headers: { MCP-Protocol-Version: "2026-07-28" }
---
name: name-header-not-decoded
breaks: http.header-value-decoded
shows: '"code":-32020'
when: { revisions: modern, transports: [http] }
steps:
  - { on: request, headers: { Mcp-Name: { $regex: '^=\?base64\?' } }, edit_headers: { Mcp-Name: not decoded } }
---
name: param-header-not-decoded
breaks: http.header-value-decoded
shows: '"code":-32020'
when: { revisions: modern, transports: [http] }
steps:
  - { on: request, headers: { Mcp-Param-Region: { $regex: '^=\?base64\?' } }, edit_headers: { Mcp-Param-Region: not decoded } }
---
name: encoded-name-refused-as-invalid
description: Refuses a name in base64 with another error than that for a mismatch.
breaks: http.header-value-decoded
shows: '"code":-32600'
when: { revisions: modern, transports: [http] }
steps:
  - { on: prompts/get, params: { name: greet }, headers: { Mcp-Name: "=?base64?Z3JlZXQ=?=" }, error: { code: -32600, message: Bad Mcp-Name } }
---
name: raw-param-header-accepted
breaks: http.header-invalid-characters
shows: HTTP 200
when: { revisions: modern, transports: [http] }
steps:
  - on: tools/call
    headers: { Mcp-Param-Region: { $regex: "[^ -~]" } }
    edit_headers: { Mcp-Param-Region: { $sentinel: "${headers.mcp-param-region}" } }
---
name: header-demanded-for-null
breaks: http.absent-param-needs-no-header
shows: '"code":-32020'
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, arguments: { shard: null }, edit_headers: { Mcp-Name: { $absent: true } } }
---
name: unknown-param-header-refused
breaks: http.unknown-param-header-ignored
shows: '"code":-32020'
when: { revisions: modern, transports: [http] }
steps:
  - on: tools/call
    tool: { $not: route }
    when: { variables: { raw_head: { $regex: "(?i)mcp-param-" } } }
    edit_headers: { Mcp-Name: { $absent: true } }
---
name: header-names-in-lower-case-only
description: Finds the session id and the method only under names in lower case.
breaks: http.header-names-ignore-case
shows: HTTP 400
when: { transports: [http] }
steps:
  - on: request
    when: { variables: { raw_head: { $contains: "Mcp-" } } }
    edit_headers: { Mcp-Session-Id: { $absent: true }, Mcp-Method: { $absent: true } }
---
name: integer-header-compared-as-text
breaks: http.integer-header-compared-numerically
shows: '"code":-32020'
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, headers: { Mcp-Param-Shard: { $contains: "." } }, edit_headers: { Mcp-Param-Shard: other } }
---
name: header-annotation-on-number
breaks: http.header-annotation-valid
shows: '"x-mcp-header":"Factor"'
tools:
  - name: scale
    inputSchema: { type: object, properties: { factor: { type: number, x-mcp-header: Factor } } }
    reply: Scaled.
---
name: header-annotation-used-twice
breaks: http.header-annotation-valid
shows: '"x-mcp-header":"PLACE"'
tools:
  - name: move
    inputSchema:
      type: object
      properties: { from: { type: string, x-mcp-header: Place }, to: { type: string, x-mcp-header: PLACE } }
    reply: Moved.
---
name: header-annotation-inside-array
breaks: http.header-annotation-valid
shows: '"x-mcp-header":"Place"'
tools:
  - name: visit
    inputSchema: { type: object, properties: { places: { type: array, items: { type: string, x-mcp-header: Place } } } }
    reply: Visited.
---
name: header-annotation-with-space
breaks: http.header-annotation-valid
shows: '"x-mcp-header":"My Place"'
tools:
  - name: locate
    inputSchema: { type: object, properties: { place: { type: string, x-mcp-header: My Place } } }
    reply: Located.
