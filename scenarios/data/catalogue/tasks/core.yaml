# The tasks of 2025-11-25. Either side can run a task (the receiver) for the other (the requestor).

- id: tasks.capability-declared
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#capabilities
  says: A side that runs requests as tasks declares `tasks`, with the kinds of request that it accepts.
  broken: the {peer} runs tasks without declaring the `tasks` capability
  help: declare `tasks`, with each supported request under `requests`

- id: tasks.declared-is-served
  binds: both
  level: unclear
  sections:
    2025-11-25: basic/utilities/tasks#capability-negotiation
  says: A side that declares `tasks.list` or `tasks.cancel` handles that method.
  broken: the {peer} declares a task method that it does not handle
  help: handle the method, or drop it from the capability

- id: tasks.only-when-declared
  binds: both
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#capability-negotiation
  says: A side asks for a task only for a kind of request for which the other side has declared tasks.
  broken: the {peer} asked for a task that the other side did not declare
  help: check `tasks.requests` before adding `task` to a request

- id: tasks.tool-support-obeyed
  binds: client
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#tool-level-negotiation
  says: A client calls a tool as a task only if the server declares `tasks.requests.tools.call` and the tool's `taskSupport` allows it. If that is `required`, it always does.
  broken: the client called a tool in a way that its `taskSupport` does not allow
  help: check the server's capability and the tool's `execution.taskSupport` before each call

- id: tasks.forbidden-task-error
  binds: server
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#tool-level-negotiation
  says: If a server declares tasks for tools, it answers -32601 when a tool without `taskSupport` is called as a task.
  broken: a tool that does not support tasks was called as one, and the server did not answer with error -32601
  help: check `execution.taskSupport`, and answer with -32601

- id: tasks.required-task-error
  binds: server
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#tool-level-negotiation
  says: If a server declares tasks for tools, it answers -32601 when a tool that requires a task is called without one.
  broken: a tool that requires a task was called without one, and the server did not answer with error -32601
  help: answer with the JSON-RPC error -32601, or make task support `optional`

- id: tasks.poll-interval-respected
  binds: both
  level: should
  sections:
    2025-11-25: [basic/utilities/tasks#getting-tasks, basic/utilities/tasks#ttl-and-resource-management]
  says: A requestor polls no faster than the task's `pollInterval`.
  broken: the {peer} polled a task faster than its `pollInterval`
  help: wait that long between two `tasks/get`

- id: tasks.polled-to-the-end
  binds: both
  level: should
  sections:
    2025-11-25: [basic/utilities/tasks#getting-tasks, basic/utilities/tasks#task-status-notification]
  says: The side that asked for a task keeps polling until it ends or needs input, unless it is waiting on `tasks/result`.
  broken: the {peer} stopped polling a task that was still working
  help: poll until the status is `completed`, `failed`, `cancelled` or `input_required`

- id: tasks.transport-rules-hold
  binds: both
  level: must
  sections:
    2025-11-25:
      - basic/utilities/tasks#getting-tasks
      - basic/utilities/tasks#retrieving-task-results
      - basic/utilities/tasks#input-required-status
  transports: [http]
  says: Task traffic keeps to the rules of Streamable HTTP, under which a client may drop the stream of a `tasks/get` or `tasks/result` without cancelling anything.
  broken: the {peer} took a dropped stream for the end of a task
  help: keep the task going, and let the request be resumed or repeated
  unobservable:
    client: It adds nothing for a client to the rules of the transport, which are judged on all traffic under their own names.

- id: tasks.notifications-not-relied-on
  binds: both
  level: must
  sections:
    2025-11-25: [basic/utilities/tasks#task-status-notification, basic/utilities/tasks#task-notifications]
  says: A requestor does not depend on status notifications, which are optional.
  unobservable: A requestor that never asks about its task may as well have lost interest in it. Either is reported as not polling.

- id: tasks.undeclared-task-ignored
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#task-support-and-handling
  says: A side that has not declared tasks for a kind of request ignores `task` in its params, and serves it as usual. This may not bind a side that has no tasks at all, which gets only a warning.
  broken: the {peer} failed a request because of a `task` parameter that it should have ignored
  help: ignore `task` on requests for which tasks are not declared

- id: tasks.id-unique
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#task-id-requirements
  says: The receiver gives each task a string id that none of its other tasks has.
  broken: the {peer} gave a task an id that is not a string, or is already in use
  help: generate a random string for each task
  explains: [tasks.kept-for-ttl]

- id: tasks.starts-working
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#task-status-lifecycle
  says: A new task has the status `working`.
  broken: the {peer} created a task whose status is not `working`
  help: report `working` at creation, even if the work is already done

- id: tasks.terminal-status-final
  binds: both
  level: must
  sections:
    2025-11-25: [basic/utilities/tasks#task-status-lifecycle, basic/utilities/tasks#task-cancellation]
  says: A task moves between `working` and `input_required` until it is `completed`, `failed` or `cancelled`, and then never changes again.
  broken: the {peer} changed the status of a task that had ended
  help: never change the status of a task that is `completed`, `failed` or `cancelled`

- id: tasks.messages-on-any-stream
  binds: client
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#input-required-status
  transports: [http]
  says: A client takes a task's messages from whichever SSE stream they come on, the GET stream included.
  broken: the client missed a task's message that came on another stream
  help: handle messages from every open stream alike

- id: tasks.get-not-streamed
  binds: server
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#input-required-status
  transports: [http]
  says: Where it can, a server answers `tasks/get` with JSON and not with an SSE stream.
  broken: the server answered `tasks/get` with an SSE stream
  help: reply to polls with `application/json`

- id: tasks.input-required-status
  binds: both
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#input-required-status
  says: A task is `input_required` while the receiver waits for something from the requestor, and no longer once it has it all.
  broken: the {peer} reported a task status that does not match its need for input
  help: set `input_required` before asking, and go back to `working` after the answer
  unobservable:
    client: A client has nothing to ask of the server for a sample or a form, so its tasks never need input.

- id: tasks.result-called-for-input
  binds: both
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#input-required-status
  says: A requestor that sees `input_required` calls `tasks/result`, to receive what is being asked.
  broken: the {peer} did not call `tasks/result` for a task that needs input
  help: call `tasks/result` as soon as the status is `input_required`
  unobservable:
    server: A client has nothing to ask of the server for a sample or a form, so its tasks never need input.

- id: tasks.timestamps-present
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#ttl-and-resource-management
  says: Each report of a task has `createdAt` and `lastUpdatedAt`, in ISO 8601.
  broken: the {peer} reported a task without valid `createdAt` and `lastUpdatedAt`
  help: send both, in the form 2025-11-25T10:30:00Z

- id: tasks.ttl-reported
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#ttl-and-resource-management
  says: A `tasks/get` result has the `ttl` that is in force, or null for no limit.
  broken: the {peer} reported a task without its `ttl`
  help: always send `ttl`, with null for no limit

- id: tasks.kept-for-ttl
  binds: both
  level: unclear
  sections:
    2025-11-25: basic/utilities/tasks#ttl-and-resource-management
  says: A task can be fetched until its `ttl` is over, unless it is cancelled. The specification implies this, by allowing a task to be deleted only then.
  broken: the {peer} lost a task before its `ttl` was over
  help: keep each task for as long as its `ttl` says, in a store that every instance can read

- id: tasks.creation-result
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#result-retrieval
  says: A receiver that accepts a request as a task answers with the task, and not with the request's own result.
  broken: the {peer} accepted a request as a task, but did not answer with the task
  help: return the new task under `task`, and keep the outcome for `tasks/result`

- id: tasks.created-promptly
  binds: both
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#result-retrieval
  says: A receiver answers with the task as soon as it can.
  unobservable:
    client: A client may ask its user before it accepts a task, so any time may be as soon as it could.
  broken: the {peer} did the work before it returned the task
  help: start the work in the background, and return the task without waiting for it

- id: tasks.result-is-the-outcome
  binds: both
  level: must
  sections:
    2025-11-25: [basic/utilities/tasks#result-retrieval, basic/utilities/tasks#task-execution-errors]
  says: For a task that has ended, `tasks/result` gives exactly the result or error that the request itself would have given.
  broken: the {peer} answered `tasks/result` with something other than the request's outcome
  help: store the request's result or error, and return it unchanged

- id: tasks.result-waits
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#result-retrieval
  says: A `tasks/result` is not answered until the task has ended.
  broken: the {peer} answered `tasks/result` while the task was still running
  help: hold the response until the task is `completed`, `failed` or `cancelled`

- id: tasks.related-task-marked
  binds: both
  level: must
  sections:
    2025-11-25:
      - basic/utilities/tasks#associating-task-related-messages
      - basic/utilities/tasks#related-task-metadata
      - basic/utilities/tasks#input-required-status
  says: Messages that belong to a task, the result of `tasks/result` among them, name it in `_meta` under `io.modelcontextprotocol/related-task`.
  broken: the {peer} sent a task's message without the matching related-task metadata
  help: put the `taskId` in `_meta`, under `io.modelcontextprotocol/related-task`

- id: tasks.task-id-param-decides
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#associating-task-related-messages
  says: In `tasks/get`, `tasks/result` and `tasks/cancel`, the `taskId` parameter picks the task, whatever the metadata says.
  broken: the {peer} answered about another task than `taskId` names
  help: read the id from `params.taskId` only

- id: tasks.related-task-not-repeated
  binds: both
  level: should
  sections:
    2025-11-25:
      - basic/utilities/tasks#associating-task-related-messages
      - basic/utilities/tasks#task-notifications
      - basic/utilities/tasks#related-task-metadata
  says: A message that already has a `taskId` goes without `io.modelcontextprotocol/related-task` in `_meta`. That covers the task methods, their results except that of `tasks/result`, and status notifications.
  broken: the {peer} added related-task metadata to a message that already names its task
  help: leave `io.modelcontextprotocol/related-task` out of this message's `_meta`

- id: tasks.list-paginated
  binds: both
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#task-listing
  says: A receiver splits a long list of tasks into pages.
  unobservable: No page size is given, and making a list long enough would take a flood.

- id: tasks.list-complete
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#task-listing
  says: Each task that a requestor can get is in its `tasks/list`, with `nextCursor` set while more remain.
  broken: the {peer} left a task out of `tasks/list`
  help: list all of the requestor's tasks, and set `nextCursor` on every page but the last

- id: tasks.cursor-opaque
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#task-listing
  says: A requestor sends a `tasks/list` cursor back exactly as it came.
  broken: the {peer} sent a `tasks/list` cursor that it was not given
  help: pass `nextCursor` back unchanged

- id: tasks.cancel-ended-error
  binds: both
  level: must
  sections:
    2025-11-25: [basic/utilities/tasks#task-cancellation, basic/utilities/tasks#protocol-errors]
  says: Cancelling a task that has ended gives error -32602.
  broken: the {peer} did not answer the cancellation of an ended task with error -32602
  help: answer with -32602 if the task is already `completed`, `failed` or `cancelled`

- id: tasks.cancel-takes-effect
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#task-cancellation
  says: A task is `cancelled` by the time that its cancellation is answered.
  broken: the {peer} did not cancel a running task on `tasks/cancel`
  help: set the status to `cancelled`, and then reply with the task

- id: tasks.cancel-stops-work
  binds: both
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#task-cancellation
  says: A receiver tries to stop the work of a cancelled task.
  unobservable: The status is `cancelled` either way, and an attempt is all that is asked.

- id: tasks.cancelled-not-relied-on
  binds: both
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#task-cancellation
  says: A requestor does not count on a cancelled task being kept.
  unobservable: Asking about a cancelled task is legal, and does not show that the requestor depends on the answer.

- id: tasks.unknown-task-error
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#protocol-errors
  says: An invalid or unknown `taskId` in `tasks/get`, `tasks/result` or `tasks/cancel` gives error -32602.
  broken: the {peer} did not answer an unknown task id with error -32602
  help: answer with -32602 when the task is not found

- id: tasks.invalid-cursor-error
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#protocol-errors
  says: An invalid or unknown cursor in `tasks/list` gives error -32602.
  broken: the {peer} did not answer an invalid `tasks/list` cursor with error -32602
  help: check the cursor, and answer with -32602

- id: tasks.internal-error-code
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#protocol-errors
  says: A receiver reports its own failure in a task method as -32603.
  unobservable: A requestor can neither cause an internal failure harmlessly nor know that one was behind an error.

- id: tasks.failure-explained
  binds: both
  level: should
  sections:
    2025-11-25: [basic/utilities/tasks#task-execution-errors, basic/utilities/tasks#protocol-errors]
  says: A failed task has a `statusMessage` that says why, and an error from a task method has a useful message.
  broken: the {peer} reported a task failure with no explanation
  help: give the cause in `statusMessage`, or in the error's `message`

- id: tasks.tool-error-fails-task
  binds: server
  level: unclear
  sections:
    2025-11-25: basic/utilities/tasks#task-execution-errors
  says: A task whose request ends in an error, or in a tool result with `isError`, has the status `failed`.
  broken: a task is `completed` although its tool call failed
  help: set the status to `failed`

- id: tasks.bound-to-authorization
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#task-isolation-and-access-control
  says: If requests carry credentials, only the user or client that created a task can list, read or cancel it.
  broken: the {peer} showed a task to a caller without the credentials that created it
  help: store the owner with each task, and check it in every task method
  unobservable:
    client: A client has one server at the other end, and that presents no credentials.

- id: tasks.id-unguessable
  binds: both
  level: must
  sections:
    2025-11-25: basic/utilities/tasks#task-isolation-and-access-control
  says: A side that cannot tie tasks to credentials makes their ids cryptographically random.
  broken: the {peer} gave tasks ids that can be guessed
  help: use a secure random id, such as a version 4 UUID

- id: tasks.list-needs-identity
  binds: server
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#task-isolation-and-access-control
  says: A side that cannot tell its callers apart does not declare `tasks.list`.
  broken: the server lists one caller's tasks to another
  help: keep each caller's tasks apart, or do not declare `tasks.list`

- id: tasks.resources-managed
  binds: both
  level: should
  sections:
    2025-11-25:
      - basic/utilities/tasks#resource-management
      - basic/utilities/tasks#task-isolation-and-access-control
  says: A receiver limits the rate, number and lifetime of tasks, clears out expired ones, monitors them, and documents its limits and any lack of isolation.
  unobservable: No limit is given, finding one would take a flood, and documents are not on the wire.

- id: tasks.audited
  binds: both
  level: should
  sections:
    2025-11-25: basic/utilities/tasks#audit-and-logging
  says: Both sides log and track what happens to tasks, and a receiver watches for abuse.
  unobservable: The logs stay on each side's machine.
