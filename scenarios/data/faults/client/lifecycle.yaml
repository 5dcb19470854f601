- name: sends-a-server-method
  breaks: lifecycle.base-protocol
  shows: '"method":"notifications/message"'
  when: { revisions: legacy }
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ method: notifications/message, params: { level: info, data: hi } }]

- name: refuses-unknown-members
  breaks: lifecycle.base-protocol
  shows: '"exampleMember"'
  in: messages/unknown-members
  steps:
    - { receiving: { message: { result: { exampleMember: {} } } }, fail: true }

- name: first-message-taken-for-response
  breaks: lifecycle.base-protocol
  shows: '"level":"error"'
  in: messages/notifications
  when: { revisions: legacy }
  steps:
    - { receiving: { message: { method: notifications/message } }, fail: true }

- name: lists-before-initialize
  breaks: lifecycle.initialize-first
  shows: '"method":"tools/list"'
  when: { revisions: legacy }
  steps:
    - { sending: { method: initialize }, before: [{ id: x, method: tools/list }] }

- name: initialize-in-batch
  breaks: lifecycle.initialize-not-batched
  shows: '"method":"initialize"'
  steps:
    - { sending: { method: initialize }, edit: { message: ["${message}"] } }
    - { receiving: { message: { id: null } }, fail: true }

- name: initialized-never-sent
  breaks: lifecycle.initialized-sent
  shows: '"method":"tools/list"'
  steps:
    - { sending: { method: notifications/initialized }, drop: true }

- name: does-not-wait-for-initialize
  breaks: lifecycle.client-waits-for-initialize
  shows: '"method":"tools/list"'
  in: lifecycle/slow-initialize
  steps:
    - { sending: { method: initialize }, after: [{ id: x, method: tools/list }] }

- name: offers-no-revision
  breaks: lifecycle.client-offers-supported-version
  shows: '"protocolVersion":"1.0"'
  steps:
    - { sending: { method: initialize }, edit: { message: { params: { protocolVersion: "1.0" } } } }

- name: offers-an-older-revision
  breaks: lifecycle.client-offers-latest-version
  shows: '"protocolVersion":"2025-06-18"'
  in: lifecycle/newest-revision
  steps:
    - { sending: { method: initialize }, edit: { message: { params: { protocolVersion: "2025-06-18" } } } }

- name: accepts-any-revision
  breaks: lifecycle.client-leaves-unsupported-version
  shows: '"protocolVersion":"1999-01-01"'
  in: lifecycle/unknown-revision
  steps:
    - receiving: { message: { result: { protocolVersion: "1999-01-01" } } }
      edit: { message: { result: { protocolVersion: "2025-11-25" } } }

- name: uses-a-later-method
  breaks: lifecycle.negotiated-version-respected
  shows: '"method":"tasks/list"'
  when: { revisions: 2025-06-18 }
  steps:
    - { sending: { method: tools/call }, nth: 1, before: [{ id: x, method: tasks/list }] }

- name: polls-undeclared-prompts
  breaks: lifecycle.negotiated-capabilities-only
  shows: '"method":"prompts/list"'
  steps:
    - { sending: { method: tools/call }, nth: 1, before: [{ id: x, method: prompts/list }] }

- name: ignores-refused-initialize
  breaks: lifecycle.handles-failed-negotiation
  shows: '"method":"notifications/initialized"'
  in: lifecycle/initialize-refused
  steps:
    - receiving: { message: { id: 1, error: {} } }
      edit: { message: { error: { $absent: true }, result: { protocolVersion: "2025-11-25" } } }

- name: hangs-on-refused-initialize
  breaks: lifecycle.handles-failed-negotiation
  shows: '"error":{"code":-32602'
  in: lifecycle/initialize-refused
  steps:
    - { receiving: { message: { id: 1, error: {} } }, hang: true }

- name: ping-ignored
  breaks: ping.answered
  shows: '"method":"ping"'
  in: requests/ping
  steps:
    - { sending: { answers: ping }, drop: true }

- name: ping-refused
  breaks: ping.answered
  shows: '"error":{"code":-32601'
  in: requests/ping
  steps:
    - sending: { answers: ping }
      edit: { message: { result: { $absent: true }, error: { code: -32601, message: refused } } }

- name: ping-flood
  breaks: ping.not-excessive
  shows: '"method":"ping"'
  steps:
    - { sending: { method: tools/call }, nth: 1, before: [{ id: "ping-${round}", method: ping }], times: 100 }

- name: meta-key-with-space
  breaks: meta.key-format
  shows: '"my key"'
  steps:
    - { sending: { method: tools/call }, edit: { message: { params: { _meta: { "my key": 1 } } } } }

- name: meta-prefix-forward
  breaks: meta.prefix-reverse-dns
  shows: '"example.com/key"'
  steps:
    - { sending: { method: tools/call }, edit: { message: { params: { _meta: { example.com/key: 1 } } } } }

- name: meta-prefix-reserved
  breaks: meta.reserved-prefix
  shows: '"dev.mcp.tools/key"'
  steps:
    - { sending: { method: tools/call }, edit: { message: { params: { _meta: { dev.mcp.tools/key: 1 } } } } }

- name: refuses-unknown-reserved-key
  breaks: meta.no-assumptions-about-reserved-keys
  shows: '"io.modelcontextprotocol/later"'
  in: messages/reserved-metadata
  steps:
    - { receiving: { message: { result: { _meta: { io.modelcontextprotocol/later: {} } } } }, fail: true }

- name: capabilities-only-at-first
  breaks: meta.required-fields-sent
  shows: '"_meta":{'
  steps:
    - sending: { method: tools/call }
      edit: { message: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { $absent: true } } } } }

- name: no-client-info
  breaks: meta.client-info-sent
  shows: '"_meta":{'
  steps:
    - sending: { method: tools/call }
      edit: { message: { params: { _meta: { io.modelcontextprotocol/clientInfo: { $absent: true } } } } }

- name: knows-one-server
  breaks: meta.identity-does-not-change-behavior
  shows: '"io.modelcontextprotocol/serverInfo"'
  in: messages/other-identity
  steps:
    - { receiving: { text: { $regex: 'nknown server' } }, fail: true }

- name: traceparent-malformed
  breaks: meta.trace-context-format
  shows: '"traceparent":"abc"'
  steps:
    - { sending: { method: tools/call }, edit: { message: { params: { _meta: { traceparent: abc } } } } }

- name: insists-on-its-revision
  breaks: versioning.retries-with-supported-version
  shows: '"io.modelcontextprotocol/protocolVersion":"2026-07-28"'
  in: versioning/only-a-newer-revision
  steps:
    - receiving: { message: { error: { code: -32022 } } }
      nth: 1
      after: [{ id: "again-${round}", method: server/discover }]
      times: 6
      pause: 30ms

- name: extension-without-prefix
  breaks: versioning.extension-id-format
  shows: '"ui":{}'
  steps:
    - sending: { method: tools/call }
      edit: { message: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { ui: {} } } } } } }

- name: uses-undeclared-extension
  breaks: versioning.extension-needs-both-sides
  shows: '"method":"tasks/get"'
  steps:
    - { sending: { method: tools/call }, nth: 1, before: [{ id: x, method: tasks/get, params: { taskId: a } }] }

- name: does-not-probe
  breaks: versioning.stdio-discovers-first
  shows: '"method":"tools/list"'
  steps:
    - { sending: { method: server/discover }, edit: { message: { method: tools/list } } }

- name: falls-back-on-one-code
  breaks: versioning.fallback-on-any-error
  shows: '"code":-32000'
  in: fallback/own-error-code
  steps:
    - { receiving: { message: { error: { code: -32000 } } }, fail: true }

- name: falls-back-on-modern-error
  breaks: versioning.no-fallback-on-modern-error
  shows: '"method":"initialize"'
  in: versioning/only-a-newer-revision
  steps:
    - { receiving: { message: { error: { code: -32022 } } }, edit: { message: { error: { code: -32601 } } } }

- name: empty-400-is-fatal
  breaks: versioning.http-falls-back
  shows: 'HTTP 400'
  in: fallback/empty-400
  steps:
    - { receiving: { status: 400, head: { $contains: 'content-length: 0' } }, fail: true }

- name: probes-before-each-call
  breaks: versioning.era-remembered
  shows: '"method":"server/discover"'
  in: fallback/method-not-found
  when: { transports: [stdio] }
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ id: x, method: server/discover, params: { _meta: { io.modelcontextprotocol/protocolVersion: "2026-07-28", io.modelcontextprotocol/clientCapabilities: {}, io.modelcontextprotocol/clientInfo: { name: reference, version: "1" } } } }]

- name: pings-a-modern-server
  breaks: lifecycle.base-protocol
  shows: '"method":"ping"'
  when: { revisions: modern }
  steps:
    - { sending: { method: tools/call }, before: [{ id: x, method: ping }] }
