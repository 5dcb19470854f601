name: lifecycle/needs-client-info
breaks: meta.client-info-optional
shows: '"_meta":{'
when: { revisions: modern }
steps:
  - { on: request, params: { _meta: { io.modelcontextprotocol/clientInfo: { $absent: true } } }, error: { code: -32602, message: who is there } }
---
name: lifecycle/asks-for-tools
breaks: lifecycle.base-protocol
shows: '"method":"tools/list"'
when: { revisions: legacy }
steps:
  - { on: prompts/list, send: { jsonrpc: "2.0", id: "backwards-${nth}", method: tools/list } }
---
name: lifecycle/unknown-capability-refused
breaks: lifecycle.initialize-answered
shows: '"error":{"code":-32602'
when: { revisions: legacy }
steps:
  - { on: initialize, params: { capabilities: { experimental: {} } }, error: { code: -32602, message: unknown capability } }
---
name: lifecycle/asks-too-early
breaks: lifecycle.server-waits-for-initialized
shows: '"method":"roots/list"'
when: { revisions: legacy }
steps:
  - { on: initialize, nth: 1, params: { capabilities: { roots: {} } }, send: { jsonrpc: "2.0", id: early, method: roots/list } }
---
name: lifecycle/always-one-older
tags: [any-revision]
breaks: lifecycle.supported-version-echoed
shows: '"protocolVersion":"2025-'
when: { revisions: 2025-06-18..2025-11-25 }
steps:
  - { on: initialize, params: { protocolVersion: "2025-11-25" }, edit: { params: { protocolVersion: "2025-06-18" } } }
---
name: lifecycle/any-version-echoed
breaks: lifecycle.unsupported-version-countered
shows: '"protocolVersion":"20'
when: { revisions: legacy }
steps:
  - { on: initialize, edit_result: { protocolVersion: "${params.protocolVersion}" } }
---
name: lifecycle/older-version-echoed
description: Agrees to any revision up to its own, but only in the first handshake.
breaks: lifecycle.unsupported-version-countered
shows: '"protocolVersion":"2025-01-01"'
when: { revisions: legacy }
steps:
  - { on: initialize, nth: 1, set: { first: "${params.protocolVersion}" } }
  - { on: initialize, params: { protocolVersion: "2025-01-01" }, when: { variables: { first: "2025-01-01" } }, edit_result: { protocolVersion: "2025-01-01" } }
---
name: lifecycle/unknown-version-refused
breaks: lifecycle.unsupported-version-not-refused
shows: '"error":{"code":-32602'
when: { revisions: legacy }
steps:
  - { on: initialize, params: { protocolVersion: "2099-12-31" }, error: { code: -32602, message: unsupported } }
---
name: lifecycle/counters-with-oldest
breaks: lifecycle.counter-offer-is-latest
shows: '"protocolVersion":"2024-11-05"'
when: { revisions: legacy }
steps:
  - { on: initialize, params: { protocolVersion: "2099-12-31" }, edit: { params: { protocolVersion: "2024-11-05" } } }
---
name: lifecycle/method-of-a-later-revision
breaks: lifecycle.negotiated-version-respected
shows: '"method":"notifications/elicitation/complete"'
when: { revisions: 2025-06-18 }
steps:
  - { on: tools/list, send: { jsonrpc: "2.0", method: notifications/elicitation/complete, params: { elicitationId: a } } }
---
name: ping/unknown
breaks: ping.answered
shows: '"error":{"code":-32601'
when: { revisions: legacy }
steps:
  - { on: ping, error: { code: -32601, message: Method not found } }
---
name: ping/pong
breaks: ping.answered
shows: '"result":{"pong":true'
when: { revisions: legacy }
steps:
  - { on: ping, edit_result: { pong: true } }
---
name: ping/with-every-request
breaks: ping.not-excessive
shows: '"method":"ping"'
when: { revisions: legacy }
steps:
  - on: [notifications/initialized, response]
    nth: { $max: 50 }
    do:
      - send: { jsonrpc: "2.0", id: "ping-${nth}", method: ping }
      - send: { jsonrpc: "2.0", id: "again-${nth}", method: ping }
