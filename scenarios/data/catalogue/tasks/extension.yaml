# The extension `io.modelcontextprotocol/tasks`. Its own text is the `source`; the specification says only how extensions are agreed.

- id: tasks-extension.declared
  binds: server
  level: unclear
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A server that creates tasks lists the extension in its capabilities.
  broken: the server created a task without declaring the tasks extension
  help: add `io.modelcontextprotocol/tasks` to `capabilities.extensions`

- id: tasks-extension.only-when-declared
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A server answers with a task only if that very request declares the extension.
  broken: the server returned a task to a request that did not declare the tasks extension
  help: check the client's capabilities on each request, and serve it directly if the extension is missing
  explains: [tools.inputs-validated, tools.malformed-call-refused]

- id: tasks-extension.either-result-handled
  binds: client
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A client that declares the extension copes with both a task and an ordinary result.
  broken: the client declares the tasks extension but could not handle the result that it got
  help: branch on `resultType`, and poll when it is `task`
  explains: [tasks-extension.followed-to-the-end]

- id: tasks-extension.tool-calls-only
  binds: server
  level: unclear
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: Only `tools/call` can be answered with a task.
  broken: the server returned a task for a method other than `tools/call`
  help: answer other methods directly

- id: tasks-extension.unsupported-task-rejected
  binds: client
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A client treats a task as an invalid answer to any method that does not support tasks.
  broken: the client followed up a task that was returned for an unsupported method
  help: accept a task only in answer to `tools/call`

- id: tasks-extension.missing-capability-error
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A request from a client that does not declare the extension gets error -32021, which names the extension, if it needs tasks. It does so if it can be served only as a task, is a task method, or subscribes to task notifications.
  broken: the server did not answer a request that needs the tasks extension with error -32021
  help: answer with -32021, and name the extension in `data.requiredCapabilities`

- id: tasks-extension.open-to-more-methods
  binds: both
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: An implementation is built so that more methods can gain tasks later.
  unobservable: It concerns the design of the code.

- id: tasks-extension.result-type
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: The `resultType` is `task` on a result that creates a task and on no other. On results of the task methods it is `complete`.
  broken: a result has the wrong `resultType` for a task
  help: use `task` at creation, and `complete` for `tasks/get`, `tasks/update` and `tasks/cancel`

- id: tasks-extension.task-fields
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A task has, at the top level, a string `taskId`, a known `status`, `createdAt` and `lastUpdatedAt` in ISO 8601, and `ttlMs`, which may be null.
  broken: a task lacks a required field, or has one of the wrong type
  help: send `taskId`, `status`, `createdAt`, `lastUpdatedAt` and `ttlMs`, with no `task` object around them

- id: tasks-extension.terminal-status-final
  binds: server
  level: unclear
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A task that is `completed`, `failed` or `cancelled` keeps that status.
  broken: the server changed the status of a task that had ended
  help: never change the status of a task that is `completed`, `failed` or `cancelled`

- id: tasks-extension.durable-before-returned
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A task can be fetched from the moment that the server returns it.
  broken: "`tasks/get` did not find a task that the server had just returned"
  help: store the task before answering

- id: tasks-extension.kept-for-ttl
  binds: server
  level: unclear
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A task can be fetched until its `ttlMs` is over, unless it is cancelled. The extension implies this, and does not say it outright.
  broken: the server lost a task before its `ttlMs` was over
  help: keep each task for as long as its `ttlMs` says, in a store that every instance can read

- id: tasks-extension.input-rounds-first
  binds: server
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: If a request needs `input_required` results, the server finishes with those before it returns a task.
  broken: a result that creates a task still carries `requestState` or `inputRequests`
  help: leave both out of the new task, and ask for any later input in the result of `tasks/get`

- id: tasks-extension.poll-interval-respected
  binds: client
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A client polls no faster than the task's latest `pollIntervalMs`.
  broken: the client polled a task faster than its `pollIntervalMs`
  help: wait that long between two `tasks/get`

- id: tasks-extension.followed-to-the-end
  binds: client
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A client follows a task, by polling or by notifications, until it ends or the client cancels it, also after a `tasks/update`.
  broken: the client abandoned a task that was still running
  help: poll until the task is `completed`, `failed` or `cancelled`, or send `tasks/cancel`

- id: tasks-extension.ids-persisted
  binds: client
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A client stores task ids durably, so that it can resume after a restart.
  unobservable: It concerns the client's storage, and a server cannot restart the client.

- id: tasks-extension.status-payload
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A task from `tasks/get` or a notification has all open `inputRequests` when it needs input, the request's `result` when completed, and its JSON-RPC `error` when failed.
  broken: a task lacks the `result`, `error` or `inputRequests` that goes with its status
  help: include `result` when it is `completed`, `error` when it is `failed`, and `inputRequests` when it is `input_required`

- id: tasks-extension.input-supplied
  binds: client
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A client answers a task's `inputRequests` with `tasks/update`.
  broken: the client did not answer a task's input requests
  help: send `inputResponses` in `tasks/update`, under the same keys

- id: tasks-extension.input-trusted-no-more
  binds: client
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A client treats a task's input request with the same caution as a direct one.
  unobservable: It concerns the host's trust decisions and user interface, which never show on the wire.

- id: tasks-extension.input-answered-once
  binds: client
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A client recognizes an input request that it has seen in an earlier poll, and answers it only once.
  broken: the client answered the same input request twice
  help: remember the keys that have been answered for each task

- id: tasks-extension.input-keys-unique
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: In the life of a task, a key of `inputRequests` stands for one request and is never used again.
  broken: the server reused a key of a task's `inputRequests`
  help: give each input request a new key

- id: tasks-extension.empty-acknowledgement
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A successful `tasks/update` or `tasks/cancel` is answered with an empty result.
  broken: the server did not acknowledge `tasks/update` or `tasks/cancel` with an empty result
  help: return only `resultType`, and leave the task's state to `tasks/get`

- id: tasks-extension.stray-input-ignored
  binds: server
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A server ignores an entry of `inputResponses` whose key it is not waiting for.
  broken: the server refused or acted on an input response that it was not waiting for
  help: skip unknown and already answered keys

- id: tasks-extension.cancelled-by-method
  binds: client
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A task is cancelled with `tasks/cancel`, never with `notifications/cancelled`.
  broken: the client tried to cancel a task with `notifications/cancelled`
  help: send `tasks/cancel` with the `taskId`
  explains: [cancellation.names-own-active-request]

- id: tasks-extension.notified-only-when-subscribed
  binds: server
  level: unclear
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A server sends `notifications/tasks` only for tasks that it acknowledged in a subscription.
  broken: the server sent a notification for a task to which the client is not subscribed
  help: notify only for the acknowledged `taskIds`

- id: tasks-extension.no-progress-or-logs
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A task's subscription stream carries no progress or log notifications.
  broken: the server sent progress or a log message on a task's subscription
  help: report progress in the task's `statusMessage`
  explains: [logging.on-request-stream]

- id: tasks-extension.name-header
  binds: client
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  transports: [http]
  says: On `tasks/get`, `tasks/update` and `tasks/cancel`, the `Mcp-Name` header is the `taskId`.
  broken: the client sent a task request whose `Mcp-Name` is not its `taskId`
  help: copy `params.taskId` into `Mcp-Name`
  explains: [tasks-extension.followed-to-the-end]

- id: tasks-extension.get-unknown-task-error
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: An invalid or unknown `taskId` in `tasks/get` gives error -32602.
  broken: the server did not answer `tasks/get` for an unknown task with error -32602
  help: answer with -32602 when the task is not found

- id: tasks-extension.change-unknown-task-error
  binds: server
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: An invalid or unknown `taskId` in `tasks/update` or `tasks/cancel` gives error -32602.
  broken: the server did not answer an update or cancellation of an unknown task with error -32602
  help: answer with -32602 when the task is not found

- id: tasks-extension.internal-error-code
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A server reports its own failure in a task method as -32603.
  unobservable: A client can neither cause an internal failure harmlessly nor know that one was behind an error.

- id: tasks-extension.failure-explained
  binds: server
  level: should
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A failed task has a `statusMessage` that says why, and an error from a task method has a useful message.
  broken: the server reported a task failure with no explanation
  help: give the cause in `statusMessage`, or in the error's `message`

- id: tasks-extension.failed-only-for-protocol-errors
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: The status `failed` is for JSON-RPC errors alone. A tool result with `isError` makes a task `completed`.
  broken: a task is `failed` for something other than a JSON-RPC error
  help: mark the task `completed`, with the tool's result in `result`

- id: tasks-extension.id-unguessable
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: Task ids are random enough that nobody can guess or enumerate them.
  broken: the server gave tasks ids that can be guessed
  help: use a secure random id, such as a version 4 UUID

- id: tasks-extension.access-checked
  binds: server
  level: must
  sections:
    2026-07-28: basic/versioning#extension-negotiation
  source: https://github.com/modelcontextprotocol/ext-tasks/blob/main/specification/draft/tasks.md
  says: A server checks on each task request that the caller may access the task.
  broken: the server gave access to a task without the credentials that created it
  help: store the owner with each task, and check it in every task method
