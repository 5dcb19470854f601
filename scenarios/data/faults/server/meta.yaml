name: meta/key-with-space
breaks: meta.key-format
shows: '"my key"'
steps:
  - { on: tools/list, edit_result: { _meta: { "my key": 1 } } }
---
name: meta/domain-forward
breaks: meta.prefix-reverse-dns
shows: '"example.com/note"'
steps:
  - { on: tools/list, edit_result: { _meta: { example.com/note: 1 } } }
---
name: meta/reserved-prefix
breaks: meta.reserved-prefix
shows: '"dev.mcp.tools/note"'
steps:
  - { on: tools/list, edit_result: { _meta: { dev.mcp.tools/note: 1 } } }
---
name: meta/unknown-reserved-key-refused
breaks: meta.no-assumptions-about-reserved-keys
shows: '"io.modelcontextprotocol/unheard-of"'
steps:
  - { on: request, params: { _meta: { traceparent: { $type: string } } }, error: { code: -32602, message: unknown key } }
---
name: meta/capabilities-optional
breaks: meta.missing-fields-refused
shows: '"result":'
when: { revisions: modern }
steps:
  - { on: prompts/get, edit: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: {} } } } }
---
name: meta/no-server-info
breaks: meta.server-info-sent
shows: '"_meta":{'
when: { revisions: modern }
steps:
  - { on: tools/list, edit_result: { _meta: { io.modelcontextprotocol/serverInfo: { $absent: true } } } }
---
name: meta/list-depends-on-client-name
breaks: meta.identity-does-not-change-behavior
shows: '"tools":[]'
when: { revisions: modern }
steps:
  - { on: tools/list, params: { _meta: { io.modelcontextprotocol/clientInfo: { name: { $not: mcp-proctor } } } }, edit_result: { tools: [] } }
---
name: meta/bad-traceparent
breaks: meta.trace-context-format
shows: '"traceparent":"abc"'
when: { revisions: modern }
steps:
  - { on: tools/list, edit_result: { _meta: { traceparent: abc } } }
