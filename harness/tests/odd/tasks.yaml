name: has only tools that require a task
tools:
  - name: report
    annotations: { readOnlyHint: true, openWorldHint: false }
    execution: { taskSupport: required }
    inputSchema: { type: object, properties: { topic: { type: string } }, required: [topic] }
    reply: A report on ${arguments.topic}
---
name: wants a task for every call
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, params: { task: { $absent: true } }, error: { code: -32600, message: A task is required } }
---
name: lists task support, and has no tasks
mode: { without: [tasks] }
---
name: tasks can be neither listed nor cancelled
when: { revisions: 2025-11-25 }
steps:
  - { on: initialize, edit_result: { capabilities: { tasks: { list: { $absent: true }, cancel: { $absent: true } } } } }
  - { on: [tasks/list, tasks/cancel], error: { code: -32601, message: Method not found } }
---
name: deletes a cancelled task, keeps the others for ever, and suggests no pace
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/get, sending: { result: { status: cancelled } }, error: { code: -32602, message: No such task } }
  - { on: tasks/get, edit_result: { ttl: null, pollInterval: { $absent: true }, statusMessage: As it is } }
---
name: keeps a task for no time at all
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, params: { task: {} }, edit: { params: { task: { ttl: 0 } } } }
---
name: tells of a task's status late
when: { revisions: 2025-11-25, transports: [stdio] }
steps:
  - { on: tools/call, sending: { result: { task: { $capture: new } } }, set: { made: "${new}" } }
  - on: tasks/result
    when: { variables: { made: {} } }
    sending: result
    do: [{ pass: true }, { notify: { method: notifications/tasks/status, params: "${made}" } }]
---
name: never cancels a task, has no subscriptions to tasks, and wants slow polls
when: { revisions: modern }
steps:
  - { on: tasks/cancel, params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: {} } } }, reply: {} }
  - on: subscriptions/listen
    params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: {} } } }
    edit: { params: { notifications: { taskIds: { $absent: true } } } }
  - { on: tasks/get, edit_result: { ttlMs: null, pollIntervalMs: 60000 } }
---
name: a task that is over when it is made
when: { revisions: modern }
steps:
  - on: tools/call
    arguments: { course: finish }
    sending: { result: { resultType: task } }
    edit_result: { status: completed }
  - { on: tools/call, arguments: { course: finish }, sending: result, delay: 5ms }
---
name: declares the extension, and makes no task
when: { revisions: modern }
steps:
  - { on: tools/call, tool: job, edit: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { $absent: true } } } } } }
---
name: has a task store that fails once for each method
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/result, params: { taskId: { $not: { $regex: no-such } } }, nth: 2, error: &down { code: -32603, message: The store is down } }
  - { on: tasks/cancel, params: { taskId: { $not: { $regex: no-such } } }, nth: 1, error: *down }
---
name: fails by chance on a request that has a task
when: { revisions: 2025-11-25 }
steps:
  - { on: prompts/get, params: { task: {} }, nth: 1, error: { code: -32000, message: Try again } }
---
name: refuses the arguments of a tool before it misses the task
when: { revisions: 2025-11-25 }
tools: [{ name: report, annotations: { readOnlyHint: true, openWorldHint: false }, execution: { taskSupport: required }, reply: Done }]
steps:
  - { on: tools/call, tool: report, error: { code: -32602, message: There is no such report } }
