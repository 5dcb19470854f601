name: tasks/undeclared
breaks: tasks.capability-declared
shows: '"task":{'
when: { revisions: 2025-11-25 }
steps:
  - { on: initialize, edit_result: { capabilities: { tasks: { $absent: true } } } }
  - { on: tools/call, tool: { $not: job }, edit: { params: { task: { $absent: true } } } }
---
name: tasks/list-not-served
breaks: tasks.declared-is-served
shows: '"code":-32601'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/list, error: { code: -32601, message: Method not found } }
---
name: tasks/asks-a-client-that-has-none
breaks: tasks.only-when-declared
shows: '"task":{}'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, when: { capabilities: ["!tasks"] }, sending: elicitation/create, edit: { params: { task: {} } } }
---
name: tasks/plain-tool-ignores-task
breaks: tasks.forbidden-task-error
shows: '"result":{'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, tool: { $not: job }, edit: { params: { task: { $absent: true } } } }
---
name: tasks/required-but-served
breaks: tasks.required-task-error
shows: '"result":{'
when: { revisions: 2025-11-25 }
tools: [{ name: report, annotations: { readOnlyHint: true, openWorldHint: false }, execution: { taskSupport: required }, reply: Done }]
steps:
  - { on: tools/call, tool: report, params: { task: { $absent: true } }, reply: Done }
---
name: tasks/required-as-tool-error
breaks: tasks.required-task-error
shows: '"result":{'
when: { revisions: 2025-11-25 }
tools: [{ name: report, annotations: { readOnlyHint: true, openWorldHint: false }, execution: { taskSupport: required }, reply: Done }]
steps:
  - { on: tools/call, tool: report, sending: error, reply: { isError: true, content: [] } }
---
name: tasks/polls-without-pause
breaks: tasks.poll-interval-respected
shows: '"method":"tasks/get"'
when: { revisions: 2025-11-25, transports: [stdio] }
steps:
  - { on: response, message: { result: { task: { taskId: { $capture: task } } } }, do: [{ send: { jsonrpc: "2.0", id: first, method: tasks/get, params: { taskId: "${task}" } } }, { send: { jsonrpc: "2.0", id: second, method: tasks/get, params: { taskId: "${task}" } } }] }
  - { on: tools/call, when: { capabilities: [tasks] }, sending: sampling/createMessage, edit: { params: { task: {} } } }
---
name: tasks/leaves-its-task
description: Asks the client for a task, and never asks what came of it.
breaks: tasks.polled-to-the-end
shows: '"taskId":'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, when: { capabilities: [tasks] }, sending: sampling/createMessage, edit: { params: { task: {} } } }
---
name: tasks/invents-a-cursor
breaks: tasks.cursor-opaque
shows: '"cursor":"2"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, tool: echo, when: { capabilities: [tasks.list] }, send: { jsonrpc: "2.0", id: page, method: tasks/list, params: { cursor: "2" } } }
---
name: tasks/cancelled-by-a-dropped-stream
breaks: tasks.transport-rules-hold
shows: '"status":"cancelled"'
when: { revisions: 2025-11-25, transports: [http] }
steps:
  - { on: tasks/result, set: { dropped: false } }
  - { on: GET, headers: { last-event-id: { $absent: false } }, set: { dropped: true } }
  - { on: tasks/get, when: { variables: { dropped: true } }, edit_result: { status: cancelled } }
---
name: tasks/task-refused-on-a-prompt
breaks: tasks.undeclared-task-ignored
shows: '"code":-32602'
when: { revisions: 2025-11-25 }
steps:
  - { on: prompts/get, params: { task: {} }, error: { code: -32602, message: Unknown parameter } }
---
name: tasks/one-id-for-all
breaks: tasks.id-unique
shows: '"taskId":"0b9f6c1e'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, sending: { result: { task: {} } }, edit_result: { task: { taskId: 0b9f6c1e-52d7-4a38-9c44-e1a07d3b8f26 } } }
---
name: tasks/numeric-id
breaks: tasks.id-unique
shows: '"taskId":1'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, sending: { result: { task: {} } }, edit_result: { task: { taskId: "${nth}" } } }
---
name: tasks/counted-ids
breaks: tasks.id-unguessable
shows: '"taskId":"task-'
when: { revisions: 2025-11-25 }
steps:
  # With no time to live, it is no second fault that the mock does not know these ids.
  - { on: tools/call, sending: { result: { task: {} } }, edit_result: { task: { taskId: "task-${nth}", ttl: 0 } } }
---
name: tasks/born-completed
breaks: tasks.starts-working
shows: '"status":"completed"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, arguments: { course: finish }, sending: { result: { task: {} } }, delay: 20ms, edit_result: { task: { status: completed } } }
---
name: tasks/completes-after-cancellation
breaks: tasks.terminal-status-final
shows: '"status":"completed"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/get, sending: { result: { status: cancelled } }, edit_result: { status: completed } }
---
name: tasks/polls-streamed
breaks: tasks.get-not-streamed
shows: 'content-type: text/event-stream'
when: { revisions: 2025-11-25, transports: [http] }
steps:
  - { on: tasks/get, sending: response, pass: true }
---
name: tasks/working-while-it-asks
breaks: tasks.input-required-status
shows: '"status":"working"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/get, sending: { result: { status: input_required } }, edit_result: { status: working } }
---
name: tasks/no-time-of-update
breaks: tasks.timestamps-present
shows: '"result":{'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/get, edit_result: { lastUpdatedAt: { $absent: true } } }
---
name: tasks/no-ttl
breaks: tasks.ttl-reported
shows: '"result":{'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/get, edit_result: { ttl: { $absent: true } } }
---
name: tasks/served-at-once
breaks: tasks.creation-result
shows: '"result":{'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, tool: job, edit: { params: { task: { $absent: true } } } }
---
name: tasks/result-is-a-summary
breaks: tasks.result-is-the-outcome
shows: '"result":{'
tags: [only-warning]
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/result, edit_result: { content: [{ type: text, text: The task is over. }] } }
---
name: tasks/result-only-once
breaks: tasks.result-is-the-outcome
shows: '"code":-32602'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/result, params: { taskId: "${fetched?}" }, error: { code: -32602, message: No such task } }
  - { on: tasks/result, sending: result, set: { fetched: "${params.taskId}" } }
---
name: tasks/tool-error-becomes-an-error
breaks: tasks.result-is-the-outcome
shows: '"result":{'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/result, sending: { result: { isError: true } }, error: { code: -32603, message: The task failed } }
---
name: tasks/result-does-not-wait
breaks: tasks.result-waits
shows: '"status":"input_required"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, set: { asks: false } }
  - { on: tools/call, arguments: { course: ask }, set: { asks: true } }
  - { on: tasks/result, when: { variables: { asks: true } }, error: { code: -32603, message: Not ready yet } }
---
name: tasks/result-unmarked
breaks: tasks.related-task-marked
shows: '"result":{'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/result, edit_result: { _meta: { $absent: true } } }
---
name: tasks/question-unmarked
breaks: tasks.related-task-marked
shows: '"params":{'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/result, sending: elicitation/create, edit: { params: { _meta: { $absent: true } } } }
---
name: tasks/metadata-decides
breaks: tasks.task-id-param-decides
shows: '"taskId":'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/get, params: { _meta: { io.modelcontextprotocol/related-task: { taskId: { $capture: other } } } }, edit: { params: { taskId: "${other}" } } }
---
name: tasks/poll-marked
breaks: tasks.related-task-not-repeated
shows: '"io.modelcontextprotocol/related-task":'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/get, edit_result: { _meta: { io.modelcontextprotocol/related-task: { taskId: "${params.taskId}" } } } }
---
name: tasks/list-stops-after-a-page
breaks: tasks.list-complete
shows: '"tasks":['
when: { revisions: 2025-11-25 }
mode: { page_size: 1 }
steps:
  - { on: tasks/list, edit_result: { nextCursor: { $absent: true } } }
---
name: tasks/ended-cancel-other-code
breaks: tasks.cancel-ended-error
shows: '"code":-32600'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/cancel, sending: { error: { message: { $regex: ended } } }, edit: { error: { code: -32600 } } }
---
name: tasks/cancel-only-begun
breaks: tasks.cancel-takes-effect
shows: '"status":"working"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/cancel, edit_result: { status: working } }
---
name: tasks/cancel-refused
breaks: tasks.cancel-takes-effect
shows: '"status":"input_required"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/cancel, error: { code: -32602, message: It cannot be cancelled } }
---
name: tasks/unknown-result-other-code
breaks: tasks.unknown-task-error
shows: '"code":-32603'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/result, params: { taskId: { $regex: no-such } }, error: { code: -32603, message: No such task } }
---
name: tasks/cursor-ignored
breaks: tasks.invalid-cursor-error
shows: '"result":{"tasks":[]'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/list, params: { cursor: { $regex: no-such } }, reply: { tasks: [] } }
---
name: tasks/failure-unexplained
breaks: tasks.failure-explained
shows: '"status":"failed"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/get, edit_result: { statusMessage: { $absent: true } } }
---
name: tasks/tool-error-completes
breaks: tasks.tool-error-fails-task
shows: '"status":"completed"'
when: { revisions: 2025-11-25 }
steps:
  - { on: [tasks/get, tasks/list], sending: result, replace: { regex: '"status":"failed"', with: '"status":"completed"' } }
---
name: tasks/open-to-strangers
description: Wants credentials for its tools, and none for their tasks.
breaks: tasks.bound-to-authorization
shows: '"result":{'
authorization: { resource: { open: [tasks/get] } }
when: { revisions: 2025-11-25, transports: [http] }
---
name: tasks/one-list-for-all
breaks: tasks.list-needs-identity
shows: '"tasks":['
when: { revisions: 2025-11-25, transports: [http] }
steps:
  - { on: tasks/list, sending: { result: { tasks: { $length: { $min: 1 } } } }, share: { everyone: "${sent.result.tasks}" } }
  - { on: tasks/list, sending: { result: { tasks: [] } }, when: { variables: { everyone: { $type: array } } }, edit_result: { tasks: "${everyone}" } }
---
name: tasks/result-never-given
description: Completes a task, and has no result for it, however late it is asked.
breaks: tasks.result-is-the-outcome
shows: '"code":-32602'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/result, sending: { result: { isError: { $not: true } } }, error: { code: -32602, message: No such task } }
---
name: tasks/forgotten-when-over
breaks: tasks.kept-for-ttl
shows: '"code":-32602'
when: { revisions: 2025-11-25 }
steps:
  - { on: tasks/get, sending: { result: { status: completed } }, error: { code: -32602, message: No such task } }
---
name: tasks/returned-after-the-work
breaks: tasks.created-promptly
shows: '"status":"completed"'
when: { revisions: 2025-11-25 }
steps:
  - { on: tools/call, arguments: { course: finish }, sending: { result: { task: {} } }, delay: 1100ms }
