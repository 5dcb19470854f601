name: tasks-extension/undeclared
breaks: tasks-extension.declared
shows: '"resultType":"task"'
when: { revisions: modern }
steps:
  - { on: server/discover, edit_result: { capabilities: { extensions: { $absent: true } } } }
---
name: tasks-extension/task-for-anyone
breaks: tasks-extension.only-when-declared
shows: '"resultType":"task"'
when: { revisions: modern }
steps:
  - { on: tools/call, tool: job, edit: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } } } }
---
name: tasks-extension/resource-as-a-task
breaks: tasks-extension.tool-calls-only
shows: '"resultType":"task"'
when: { revisions: modern }
steps:
  - on: resources/read
    params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } }
    reply: { resultType: task, taskId: 0b9f6c1e-52d7-4a38-9c44-e1a07d3b8f26, status: working, createdAt: &time "2026-01-01T00:00:00Z", lastUpdatedAt: *time, ttlMs: null }
---
name: tasks-extension/polls-for-anyone
breaks: tasks-extension.missing-capability-error
shows: '"code":-32602'
when: { revisions: modern }
steps:
  - { on: tasks/get, edit: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } } } }
---
name: tasks-extension/subscriptions-for-anyone
breaks: tasks-extension.missing-capability-error
shows: '"method":"notifications/subscriptions/acknowledged"'
when: { revisions: modern }
steps:
  - { on: subscriptions/listen, edit: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } } } }
---
name: tasks-extension/required-other-code
breaks: tasks-extension.missing-capability-error
shows: '"code":-32601'
when: { revisions: modern }
tools: [{ name: report, annotations: { readOnlyHint: true, openWorldHint: false }, execution: { taskSupport: required }, reply: Done }]
steps:
  - { on: tools/call, tool: report, params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { $absent: true } } } }, error: { code: -32601, message: It runs only as a task } }
---
name: tasks-extension/created-as-complete
breaks: tasks-extension.result-type
shows: '"resultType":"complete"'
when: { revisions: modern }
steps:
  - { on: tools/call, sending: { result: { resultType: task } }, edit_result: { resultType: complete } }
---
name: tasks-extension/polled-as-task
breaks: tasks-extension.result-type
shows: '"resultType":"task"'
when: { revisions: modern }
steps:
  - { on: tasks/get, edit_result: { resultType: task } }
---
name: tasks-extension/old-name-for-ttl
breaks: tasks-extension.task-fields
shows: '"result":{'
when: { revisions: modern }
steps:
  - { on: tools/call, sending: { result: { resultType: task } }, edit_result: { ttlMs: { $absent: true }, ttl: 60000 } }
---
name: tasks-extension/cancelled-after-its-end
breaks: tasks-extension.terminal-status-final
shows: '"status":"cancelled"'
when: { revisions: modern }
steps:
  - { on: tools/call, set: { cancelled: false } }
  - { on: tasks/cancel, set: { cancelled: true } }
  - { on: tasks/get, when: { variables: { cancelled: true } }, edit_result: { status: cancelled } }
---
name: tasks-extension/stored-late
breaks: tasks-extension.durable-before-returned
shows: '"code":-32602'
when: { revisions: modern }
steps:
  - { on: tools/call, set: { stored: false } }
  - { on: tasks/get, when: { variables: { stored: false } }, set: { stored: true }, error: { code: -32602, message: No such task } }
---
name: tasks-extension/created-with-state
breaks: tasks-extension.input-rounds-first
shows: '"requestState":"more"'
when: { revisions: modern }
steps:
  - { on: tools/call, sending: { result: { resultType: task } }, edit_result: { requestState: more } }
---
name: tasks-extension/completed-without-result
breaks: tasks-extension.status-payload
shows: '"result":{'
when: { revisions: modern }
steps:
  - { on: tasks/get, edit_result: { result: { $absent: true } } }
---
name: tasks-extension/key-for-another-question
breaks: tasks-extension.input-keys-unique
shows: '"confirmation":{'
when: { revisions: modern }
steps:
  - { on: tasks/get, sending: { result: { status: input_required } }, edit_result: { inputRequests: { confirmation: { params: { message: "Question ${nth}" } } } } }
---
name: tasks-extension/cancel-gives-the-task
breaks: tasks-extension.empty-acknowledgement
shows: '"taskId":'
when: { revisions: modern }
steps:
  - { on: tasks/cancel, edit_result: { taskId: "${params.taskId}", status: cancelled } }
---
name: tasks-extension/stray-input-refused
breaks: tasks-extension.stray-input-ignored
shows: '"error":{"code":-32602'
when: { revisions: modern }
steps:
  - { on: tasks/update, params: { inputResponses: { mcp-proctor-no-such-key: {} } }, error: { code: -32602, message: No such key } }
---
name: tasks-extension/notifies-of-other-tasks
breaks: tasks-extension.notified-only-when-subscribed
shows: '"taskId":"another"'
when: { revisions: modern }
steps:
  - { on: subscriptions/listen, sending: notifications/tasks, edit: { params: { taskId: another } } }
---
name: tasks-extension/logs-on-a-subscription
breaks: tasks-extension.no-progress-or-logs
shows: '"method":"notifications/message"'
when: { revisions: modern }
steps:
  - on: subscriptions/listen
    sending: notifications/tasks
    send: { jsonrpc: "2.0", method: notifications/message, params: { level: info, data: On it, _meta: "${sent.params._meta}" } }
---
name: tasks-extension/unknown-get-other-code
breaks: tasks-extension.get-unknown-task-error
shows: '"code":-32603'
when: { revisions: modern }
steps:
  - { on: tasks/get, sending: { error: { code: -32602 } }, edit: { error: { code: -32603 } } }
---
name: tasks-extension/unknown-cancel-acknowledged
breaks: tasks-extension.change-unknown-task-error
shows: '"result":{'
when: { revisions: modern }
steps:
  - { on: tasks/cancel, sending: { error: { code: -32602 } }, reply: {} }
---
name: tasks-extension/error-unexplained
breaks: tasks-extension.failure-explained
shows: '"message":""'
when: { revisions: modern }
steps:
  - { on: tasks/get, sending: { error: { code: -32602 } }, edit: { error: { message: "" } } }
---
name: tasks-extension/tool-error-fails
breaks: tasks-extension.failed-only-for-protocol-errors
shows: '"status":"failed"'
when: { revisions: modern }
steps:
  - { on: tasks/get, sending: { result: { result: { isError: true } } }, edit_result: { status: failed, statusMessage: It failed } }
---
name: tasks-extension/tool-error-becomes-an-error
breaks: tasks-extension.failed-only-for-protocol-errors
shows: '"result":{'
when: { revisions: modern }
steps:
  - on: tasks/get
    sending: { result: { result: { isError: true } } }
    edit_result: { status: failed, statusMessage: It failed, result: { $absent: true }, error: { code: -32603, message: It failed } }
---
name: tasks-extension/counted-ids
breaks: tasks-extension.id-unguessable
shows: '"taskId":"task-'
when: { revisions: modern }
steps:
  - on: tools/call
    params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } }
    # With no time to live, it is no second fault that the mock does not know these ids.
    reply: { resultType: task, taskId: "task-${nth}", status: working, createdAt: &time "2026-01-01T00:00:00Z", lastUpdatedAt: *time, ttlMs: 0 }
---
name: tasks-extension/open-to-strangers
description: Wants credentials for its tools, and none for their tasks.
breaks: tasks-extension.access-checked
shows: '"result":{'
authorization: { resource: { open: [tasks/get] } }
when: { revisions: modern, transports: [http] }
steps:
  - { on: request, edit_headers: { Authorization: { $absent: true } }, message: { method: { $regex: ^tasks/ } } }
  - { on: tools/call, tool: job, edit_headers: { Authorization: { $absent: true } } }
---
name: tasks-extension/notifies-anyone
breaks: versioning.extension-needs-both-sides
shows: '"method":"notifications/tasks"'
when: { revisions: modern }
steps:
  # Toward a client that knows the extension, the same notification would break another requirement.
  - { on: start, set: { declared: false } }
  - { on: request, params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } }, set: { declared: true } }
  - { on: tools/call, tool: echo, when: { variables: { declared: false } }, notify: { method: notifications/tasks, params: { taskId: 0b9f6c1e-52d7-4a38-9c44-e1a07d3b8f26, status: working, createdAt: &time "2026-01-01T00:00:00Z", lastUpdatedAt: *time, ttlMs: null } } }
---
name: tasks-extension/forgotten-when-over
breaks: tasks-extension.kept-for-ttl
shows: '"code":-32602'
when: { revisions: modern }
steps:
  - { on: tasks/get, sending: { result: { status: completed, taskId: "${fetched?}" } }, error: { code: -32602, message: No such task } }
  - { on: tasks/get, sending: result, set: { fetched: "${params.taskId}" } }
---
name: tasks-extension/open-to-other-users
description: Wants credentials for its tasks, and takes anybody's.
breaks: tasks-extension.access-checked
shows: '"result":{'
when: { revisions: modern, transports: [http] }
authorization: {}
steps:
  - { on: request, message: { method: { $regex: ^tasks/ } }, edit_headers: { Authorization: { $absent: true } } }
  - { on: tools/call, tool: job, edit_headers: { Authorization: { $absent: true } } }
