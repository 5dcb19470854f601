name: stateless/needs-discovery-first
breaks: stateless.no-context-from-earlier-requests
shows: '"error":{"code":-32600'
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
shows: '"error":{"code":-32603'
when: { revisions: modern }
steps:
  - { on: request, params: { _meta: { io.modelcontextprotocol/clientInfo: { name: { $not: mcp-proctor } } } }, error: { code: -32603, message: taken } }
---
name: stateless/cursor-works-once
breaks: stateless.any-connection
shows: '"error":{"code":-32602'
description: Knows a cursor only in the process that gave it.
when: { revisions: modern, transports: [stdio] }
mode: { page_size: 4 }
steps:
  - { on: prompts/list, params: { cursor: { $absent: true } }, set: { listed: true } }
  - { on: prompts/list, when: { variables: { listed: { $absent: true } } }, params: { cursor: { $type: string } }, error: { code: -32602, message: unknown cursor } }
---
name: versioning/any-version-served
breaks: versioning.unsupported-version-error
shows: '"result":'
when: { revisions: modern }
steps:
  - { on: resources/read, edit: { params: { _meta: { io.modelcontextprotocol/protocolVersion: "2026-07-28" } } } }
---
name: versioning/extension-without-prefix
breaks: versioning.extension-id-format
shows: '"widgets"'
when: { revisions: modern }
steps:
  - { on: server/discover, edit_result: { capabilities: { extensions: { widgets: {} } } } }
---
name: versioning/unhelpful-refusal
breaks: versioning.initialize-error-names-versions
shows: '"error":{"code":-32601'
mode: { revisions: modern }
steps:
  - { on: initialize, sending: error, edit: { error: { $exact: { code: -32601, message: Method not found } } } }
---
name: versioning/dies-on-discover
breaks: versioning.legacy-survives-discover
shows: '"method":"server/discover"'
when: { transports: [stdio] }
mode: { revisions: legacy }
steps:
  - { on: server/discover, exit: 1 }
---
name: versioning/fewer-prompts-when-modern
breaks: versioning.eras-offer-the-same
shows: '"prompts":['
tags: [any-revision]
when: { revisions: modern }
steps:
  - { on: prompts/list, edit_result: { prompts: { $at: { 0: { $absent: true } } } } }
---
name: discover/unknown
breaks: discover.implemented
shows: '"error":{"code":-32601'
when: { revisions: modern }
steps:
  - { on: server/discover, sending: result, error: { code: -32601, message: Method not found } }
---
name: discover/omits-own-revision
breaks: discover.versions-are-served
shows: '"supportedVersions":["2025-11-25"]'
when: { revisions: modern }
steps:
  - { on: server/discover, edit_result: { supportedVersions: ["2025-11-25"] } }
