# Tasks: part of the core protocol in 2025-11-25, and the extension io.modelcontextprotocol/tasks after it.

methods:
  tasks/get @2025-11-25:
    from: both
    params: TaskId
    result: { $with: Task, ttl =tasks.ttl-reported: integer or null }
  # The result's shape depends on the request that became the task, so a rule checks it.
  tasks/result @2025-11-25: { from: both, params: TaskId, result: object }
  tasks/cancel @2025-11-25: { from: both, params: TaskId, result: Task }
  tasks/list @2025-11-25: { from: both, params: Paged, result: { $with: Page, tasks: list of Task } }
  notifications/tasks/status @2025-11-25: { from: both, params: Task }

  tasks/get @modern: { from: client, params: TaskId, result: DetailedTask }
  tasks/update @modern: { from: client, params: { $with: TaskId, inputResponses: map of InputResponse }, result: object }
  tasks/cancel @modern: { from: client, params: TaskId, result: object }
  notifications/tasks @modern: { from: server, params: DetailedTask }

result-types:
  # On `tasks/get`, a rule reports it as the wrong type and not as a task that was made.
  task @modern: { methods: [tools/call, tasks/get], elsewhere: tasks-extension.tool-calls-only, shape: Task }

shapes:
  TaskId: { taskId: string }
  TaskStatus: [working, input_required, completed, failed, cancelled]
  TaskAugmented:
    task? @2025-11-25: { ttl?: integer }
  CreatedTask: { task: Task }

  Task @2025-11-25:
    taskId =tasks.id-unique: string
    status: TaskStatus
    statusMessage?: string
    createdAt =tasks.timestamps-present: TaskTime
    lastUpdatedAt =tasks.timestamps-present: TaskTime
    ttl: integer or null
    pollInterval?: integer
  TaskTime @2025-11-25: { $is: string, $also: { time: tasks.timestamps-present or schema.timestamp } }

  Task @modern:
    taskId =tasks-extension.task-fields: string
    status =tasks-extension.task-fields: TaskStatus
    statusMessage?: string
    createdAt =tasks-extension.task-fields: TaskTime
    lastUpdatedAt =tasks-extension.task-fields: TaskTime
    ttlMs =tasks-extension.task-fields: integer or null
    pollIntervalMs?: integer
  TaskTime @modern: { $is: string, $also: { time: tasks-extension.task-fields or schema.timestamp } }
  DetailedTask: { $is: Task, $also: { TaskPayload: tasks-extension.status-payload } }
  TaskPayload:
    $by: status
    $cases:
      working: object
      input_required: { inputRequests: map of InputRequest }
      completed: { result: ToolResult }
      # A rule reports a failed task that has a result.
      failed: { $having: { result: object }, $else: { error: { code: integer, message: string } } }
      cancelled: object
