name: stateless/needs-discovery-first
breaks: stateless.no-context-from-earlier-requests
when: { revisions: modern }
steps:
  - { on: request, nth: 1, message: { method: server/discover }, set: { greeted: true } }
  - on: tools/list
    params: { _meta: { io.modelcontextprotocol/protocolVersion: "2026-07-28" } }
    when: { variables: { greeted: { $absent: true } } }
    error: { code: -32600, message: not initialized }
---
name: stateless/one-client-only
breaks: stateless.interleaved-conversations
when: { revisions: modern }
steps:
  - { on: request, params: { _meta: { io.modelcontextprotocol/clientInfo: { name: { $not: mcp-proctor } } } }, error: { code: -32603, message: taken } }
---
name: stateless/cursor-works-once
breaks: stateless.any-connection
also: [pagination.cursors-stable]
when: { revisions: modern, transports: [http] }
mode: { page_size: 4 }
steps:
  - { on: prompts/list, params: { cursor: { $type: string } }, nth: { $min: 2 }, error: { code: -32602, message: unknown cursor } }
---
name: versioning/any-version-served
breaks: versioning.unsupported-version-error
when: { revisions: modern }
steps:
  - { on: resources/read, edit: { params: { _meta: { io.modelcontextprotocol/protocolVersion: "2026-07-28" } } } }
---
name: versioning/extension-without-prefix
breaks: versioning.extension-id-format
when: { revisions: modern }
steps:
  - { on: server/discover, edit_result: { capabilities: { extensions: { widgets: {} } } } }
---
name: versioning/unhelpful-refusal
breaks: versioning.initialize-error-names-versions
mode: { revisions: modern }
steps:
  - { on: initialize, sending: error, edit: { error: { $exact: { code: -32601, message: Method not found } } } }
---
name: versioning/dies-on-discover
breaks: versioning.legacy-survives-discover
when: { transports: [stdio] }
mode: { revisions: legacy }
steps:
  - { on: server/discover, exit: 1 }
---
name: versioning/fewer-prompts-when-modern
breaks: versioning.eras-offer-the-same
tags: [any-revision]
when: { revisions: modern }
steps:
  - { on: prompts/list, edit_result: { prompts: { $at: { 0: { $absent: true } } } } }
---
name: discover/unknown
breaks: discover.implemented
# With no discovery, completion counts as undeclared.
also: [completion.unsupported-error]
when: { revisions: modern }
steps:
  - { on: server/discover, sending: result, error: { code: -32601, message: Method not found } }
---
name: discover/omits-own-revision
breaks: discover.versions-are-served
when: { revisions: modern }
steps:
  - { on: server/discover, edit_result: { supportedVersions: ["2025-11-25"] } }
