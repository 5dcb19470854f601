- name: form-as-undeclared-task
  breaks: tasks.capability-declared
  shows: '"task":{"taskId"'
  in: tasks/undeclared
  steps:
    - sending: { asked: { task: {} } }
      nth: 1
      edit: { message: { result: { $exact: { task: { taskId: 7c0e41d9b2a85f36, status: working, createdAt: &time "2026-01-01T00:00:00Z", lastUpdatedAt: *time, ttl: null } } } } }

- name: undeclared-task-refused
  breaks: tasks.undeclared-task-ignored
  shows: '"code":-32603'
  in: tasks/undeclared
  steps:
    - { sending: { answers: elicitation/create, asked: { task: {} } }, edit: { message: { result: { $absent: true }, error: { code: -32603, message: refused } } } }

- name: task-list-not-served
  breaks: tasks.declared-is-served
  shows: '"code":-32601'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/list }, edit: { message: { result: { $absent: true }, error: { code: -32601, message: refused } } } }

- name: prompt-as-task
  breaks: tasks.only-when-declared
  shows: '"task":{}'
  steps:
    - { sending: { method: tools/list }, edit: { message: { params: { task: {} } } } }

- name: required-task-left-out
  breaks: tasks.tool-support-obeyed
  shows: '"name":"add_numbers"'
  in: tasks/required
  steps:
    - { sending: { method: tools/call }, edit: { message: { params: { task: { $absent: true } } } } }

- name: plain-tool-as-task
  breaks: tasks.tool-support-obeyed
  shows: '"task":{}'
  steps:
    - { sending: { method: tools/call }, edit: { message: { params: { task: {} } } } }

- name: polls-without-pause
  breaks: tasks.poll-interval-respected
  shows: '"method":"tasks/get"'
  in: tasks/required
  steps:
    - { receiving: { message: { result: { status: working } } }, edit: { message: { result: { pollInterval: 0 } } } }

- name: leaves-its-task
  breaks: tasks.polled-to-the-end
  shows: '"taskId":'
  in: tasks/required
  steps:
    - { receiving: { message: { result: { status: working } } }, fail: true }

- name: leaves-a-task-that-asks
  breaks: tasks.result-called-for-input
  shows: '"taskId":'
  in: tasks/input
  steps:
    - { receiving: { message: { result: { status: input_required } } }, fail: true }

- name: question-on-get-stream-missed
  breaks: tasks.messages-on-any-stream
  shows: '"method":"elicitation/create"'
  in: tasks/input
  steps:
    - { receiving: { message: { method: elicitation/create } }, fail: true }

- name: answer-to-task-unmarked
  breaks: tasks.related-task-marked
  shows: '"result":{"action"'
  in: tasks/input
  steps:
    - { sending: { answers: elicitation/create }, edit: { message: { result: { _meta: { $absent: true } } } } }

- name: task-result-unmarked
  breaks: tasks.related-task-marked
  shows: '"result":{"role"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/result, message: { result: {} } }, edit: { message: { result: { _meta: { $absent: true } } } } }

- name: poll-marked
  breaks: tasks.related-task-not-repeated
  shows: '"io.modelcontextprotocol/related-task"'
  in: tasks/required
  steps:
    - sending: { method: tasks/get }
      edit: { message: { params: { _meta: { io.modelcontextprotocol/related-task: { taskId: "${message.params.taskId}" } } } } }

- name: task-cursor-invented
  breaks: tasks.cursor-opaque
  shows: '"cursor":"2"'
  in: tasks/required
  steps:
    - { sending: { method: tools/call }, before: [{ id: x, method: tasks/list, params: { cursor: "2" } }] }

- name: one-task-id-for-all
  breaks: tasks.id-unique
  shows: '"taskId":"7c0e41d9b2a85f36"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: sampling/createMessage }, edit: { message: { result: { task: { taskId: 7c0e41d9b2a85f36 } } } } }

- name: counted-task-ids
  breaks: tasks.id-unguessable
  shows: '"taskId":"task-'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: sampling/createMessage }, edit: { message: { result: { task: { taskId: "task-${message.id}", ttl: 0 } } } } }

- name: task-lost
  breaks: tasks.kept-for-ttl
  shows: '"code":-32602'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/get }, edit: { message: { result: { $absent: true }, error: { code: -32602, message: no such task } } } }

- name: task-born-waiting
  breaks: tasks.starts-working
  shows: '"status":"input_required"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: sampling/createMessage }, edit: { message: { result: { task: { status: input_required } } } } }

- name: cancelled-task-completes
  breaks: tasks.terminal-status-final
  shows: '"status":"completed"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/get, message: { result: { status: cancelled } } }, edit: { message: { result: { status: completed } } } }

- name: task-without-times
  breaks: tasks.timestamps-present
  shows: '"result":{"taskId"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/get, message: { result: {} } }, edit: { message: { result: { createdAt: { $absent: true } } } } }

- name: task-without-ttl
  breaks: tasks.ttl-reported
  shows: '"result":{"taskId"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/get, message: { result: {} } }, edit: { message: { result: { ttl: { $absent: true } } } } }

- name: sample-instead-of-task
  breaks: tasks.creation-result
  shows: '"result":{"role"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: sampling/createMessage }, edit: { message: { result: { $exact: { role: assistant, model: none, content: { type: text, text: Hello. } } } } } }

- name: task-result-changes
  breaks: tasks.result-is-the-outcome
  shows: '"model":"another"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/result }, nth: 2, edit: { message: { result: { model: another } } } }

- name: task-result-too-soon
  breaks: tasks.result-waits
  shows: '"status":"working"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/get, message: { result: { status: completed } } }, edit: { message: { result: { status: working } } } }

- name: task-metadata-decides
  breaks: tasks.task-id-param-decides
  shows: '"taskId":'
  in: tasks/run-by-the-client
  steps:
    - sending: { answers: tasks/get, asked: { _meta: {} } }
      edit: { message: { result: { taskId: "${asked._meta[io.modelcontextprotocol/related-task].taskId}" } } }

- name: task-list-empty
  breaks: tasks.list-complete
  shows: '"tasks":[]'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/list, message: { result: {} } }, edit: { message: { result: { tasks: [] } } } }

- name: ended-task-cancel-other-code
  breaks: tasks.cancel-ended-error
  shows: '"code":-32600'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/cancel, asked: { taskId: { $not: no-such-task } }, message: { error: {} } }, edit: { message: { result: { $absent: true }, error: { code: -32600, message: refused } } } }

- name: task-cancel-only-begun
  breaks: tasks.cancel-takes-effect
  shows: '"status":"working"'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/cancel, message: { result: {} } }, edit: { message: { result: { status: working } } } }

- name: unknown-task-other-code
  breaks: tasks.unknown-task-error
  shows: '"code":-32603'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/get, asked: { taskId: no-such-task } }, edit: { message: { result: { $absent: true }, error: { code: -32603, message: refused } } } }

- name: task-cursor-other-code
  breaks: tasks.invalid-cursor-error
  shows: '"code":-32603'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/list, asked: { cursor: no-such-cursor } }, edit: { message: { result: { $absent: true }, error: { code: -32603, message: refused } } } }

- name: task-error-unexplained
  breaks: tasks.failure-explained
  shows: '"message":""'
  in: tasks/run-by-the-client
  steps:
    - { sending: { answers: tasks/get, message: { error: {} } }, edit: { message: { error: { message: "" } } } }

- name: task-outcome-not-read
  breaks: tasks-extension.either-result-handled
  shows: '"result":{"content"'
  in: tasks-extension/followed
  steps:
    - { receiving: { message: { result: { status: completed } } }, fail: true }

- name: follows-a-list-as-task
  breaks: tasks-extension.unsupported-task-rejected
  shows: '"method":"tasks/get"'
  in: tasks-extension/list-as-task
  steps:
    - receiving: { message: { result: { resultType: task } } }
      after: [{ id: x, method: tasks/get, params: { taskId: "${message.result.taskId}" } }]

- name: modern-polls-without-pause
  breaks: tasks-extension.poll-interval-respected
  shows: '"method":"tasks/get"'
  in: tasks-extension/followed
  steps:
    - { receiving: { message: { result: { status: working } } }, edit: { message: { result: { pollIntervalMs: 0 } } } }

- name: takes-working-for-done
  breaks: tasks-extension.followed-to-the-end
  shows: '"taskId":'
  in: tasks-extension/followed
  steps:
    - receiving: { message: { result: { resultType: complete, status: working } } }
      edit: { message: { result: { status: completed } } }

- name: task-taken-for-result
  breaks: tasks-extension.either-result-handled
  shows: '"resultType":"task"'
  in: tasks-extension/followed
  steps:
    - { receiving: { message: { result: { resultType: task } } }, fail: true }

- name: task-question-ignored
  breaks: tasks-extension.input-supplied
  shows: '"inputRequests"'
  in: tasks-extension/followed
  steps:
    - { receiving: { message: { result: { status: input_required } } }, edit: { message: { result: { status: working } } } }

- name: task-question-answered-twice
  breaks: tasks-extension.input-answered-once
  shows: '"sure":{'
  in: tasks-extension/followed
  steps:
    - { sending: { method: tasks/update }, after: [{ id: x, method: tasks/update, params: "${message.params}" }] }

- name: modern-task-cancelled-by-notification
  breaks: tasks-extension.cancelled-by-method
  shows: '"requestId":'
  in: tasks-extension/followed
  steps:
    - sending: { method: tasks/update }
      after: [{ method: notifications/cancelled, params: { requestId: "${message.params.taskId}" } }]

- name: task-without-name-header
  breaks: tasks-extension.name-header
  shows: '(no mcp-name header)'
  in: tasks-extension/followed
  steps:
    - { sending: { method: tasks/get }, edit: { headers: { mcp-name: { $absent: true } } } }
