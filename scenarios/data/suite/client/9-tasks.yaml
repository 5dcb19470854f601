name: tasks/required
description: The only tool requires a task, which is still working at the first two polls.
when: { revisions: 2025-11-25 }
tools:
  - name: add_numbers
    inputSchema: { type: object, properties: { a: { type: integer }, b: { type: integer } }, required: [a, b] }
    annotations: { readOnlyHint: true, openWorldHint: false }
    execution: { taskSupport: required }
    reply: done
steps:
  - { on: tools/call, sending: { result: { task: {} } }, edit_result: { task: { pollInterval: 100 } } }
  - { on: tasks/get, nth: { $max: 2 }, edit_result: { status: working, pollInterval: 100 } }
expect:
  - { then: { tool: add_numbers, params: { task: {} } }, shows: asks-for-tasks }
---
name: tasks/input
description: A task needs input, and its question comes on the GET stream.
when: { revisions: 2025-11-25 }
needs: [asks-for-tasks]
tools:
  - name: add_numbers
    inputSchema: { type: object, properties: { a: { type: integer }, b: { type: integer } }, required: [a, b] }
    annotations: { readOnlyHint: true, openWorldHint: false }
    execution: { taskSupport: required }
    reply: done
steps:
  - { on: tools/call, set: { waiting: true } }
  - { on: GET, set: { listening: true } }
  - { on: tasks/get, when: { variables: { waiting: true } }, edit_result: { status: input_required } }
  - on: tasks/result
    when: { capabilities: [elicitation], variables: { waiting: true } }
    ask:
      sure:
        method: elicitation/create
        params:
          message: Shall the task go on?
          requestedSchema: { type: object, properties: {} }
          _meta: { io.modelcontextprotocol/related-task: { taskId: "${params.taskId}" } }
  - { on: tasks/result, set: { waiting: false } }
  - { on: tasks/result, when: { variables: { listening: true } }, sending: elicitation/create, to: listening, pass: true }
expect:
  - { after: { method: tasks/result }, carries_on: true, when: { transports: [stdio] } }
  - when: { transports: [http] }
    after: { from: server, http: GET, method: elicitation/create }
    then: { kind: response, method: elicitation/create }
    proves: tasks.messages-on-any-stream
    otherwise: the client did not answer a task's question that came on the GET stream
    marks: /method
---
name: tasks/undeclared
description: The server asks for a form as a task, which the client has not declared.
when: { revisions: 2025-11-25 }
needs: [answers-requests, declares-sampling-as-a-task]
steps:
  - on: tools/call
    nth: 1
    when: { capabilities: [elicitation, "!tasks.requests.elicitation.create"] }
    do:
      - ask: { a: { method: elicitation/create, params: { <<: &form { message: Go on?, requestedSchema: { type: object, properties: {} } }, task: {} } } }
      - ask: { b: { method: elicitation/create, params: *form } }
      - ask: { c: { method: elicitation/create, params: { <<: *form, task: {} } } }
  - { on: response, message: { error: {} }, edit: { error: { $absent: true }, result: { action: cancel } } }
expect:
  - { after: { kind: response, method: elicitation/create }, carries_on: true }
---
name: tasks/run-by-the-client
description: The server asks for samples as tasks, and lists, cancels, polls and fetches them, and some that do not exist.
when: { revisions: 2025-11-25 }
needs: [answers-requests, declares-sampling-as-a-task]
steps:
  - on: tools/call
    nth: 1
    when: { capabilities: [tasks.list, tasks.cancel] }
    do:
      - &first
        ask:
          first: &sample
            method: sampling/createMessage
            params: { messages: [{ role: user, content: { type: text, text: Say hello. } }], maxTokens: 20, task: { ttl: 60000 } }
      - &second { ask: { second: *sample } }
      - ask: { a: { method: tasks/list } }
      - ask: { a: { method: tasks/list, params: { cursor: no-such-cursor } } }
      - ask: { a: { method: tasks/cancel, params: &other { taskId: "${second.task.taskId}" } } }
      - ask: { a: { method: tasks/get, params: *other } }
      - &fetch { ask: { a: { method: tasks/result, params: &it { taskId: "${first.task.taskId}" } } } }
      - &get { ask: { a: { method: tasks/get, params: *it } } }
      - *fetch
      - &get-marked { ask: { a: { method: tasks/get, params: { <<: *it, _meta: { io.modelcontextprotocol/related-task: *other } } } } }
      - &get-nobody { ask: { a: { method: tasks/get, params: &nobody { taskId: no-such-task } } } }
      - &fetch-nobody { ask: { a: { method: tasks/result, params: *nobody } } }
      - ask: { a: { method: tasks/cancel, params: *it } }
      - ask: { a: { method: tasks/cancel, params: *nobody } }
    reply: done
  - on: tools/call
    nth: 1
    do: [*first, *second, *fetch, *get, *fetch, *get-marked, *get-nobody, *fetch-nobody]
  # An error is an answer like any other here. If the client makes no task, the steps above ask about one that does not exist.
  - on: response
    message: { $not: { result: { task: { taskId: { $type: string } } } } }
    edit: { error: { $absent: true }, result: { $exact: { task: *nobody } } }
expect:
  - given: { from: client, asked: { taskId: no-such-task } }
    never: { asked: { taskId: no-such-task }, $not: { $oneOf: [{ error: { code: -32602 } }, { method: tasks/cancel, error: { code: -32601 } }] } }
    proves: tasks.unknown-task-error
    otherwise: a task that does not exist got another answer
    marks: [/error/code, /result]
  - given: [{ from: client, method: tasks/list, result: {} }, { from: client, asked: { cursor: no-such-cursor } }]
    then: { asked: { cursor: no-such-cursor }, error: { code: -32602 } }
    proves: tasks.invalid-cursor-error
    otherwise: a cursor that the client never gave got another answer
    marks: [/error/code, /result]
  - given: { from: client, asked: { _meta: { io.modelcontextprotocol/related-task: {} } }, result: {} }
    never: { asked: { _meta: { io.modelcontextprotocol/related-task: {} } }, error: {} }
    proves: tasks.task-id-param-decides
    marks: /error
    otherwise: the client refused to get a task because the metadata names another
  - given:
      - { from: client, result: { task: { taskId: { $capture: made } } } }
      - { from: client, method: tasks/get, result: { taskId: "${made}" } }
      - { from: client, method: tasks/list, result: { nextCursor: { $absent: true } } }
    then: { method: tasks/list, result: { tasks: { $contains: { taskId: "${made}" } } } }
    proves: tasks.list-complete
    otherwise: a task that tasks/get returns is missing from tasks/list
    marks: /result/tasks
---
name: tasks-extension/followed
description: The call becomes a task, which works, keeps showing its question for a while after the answer, and completes.
when: { revisions: modern }
needs: [declares-tasks-extension]
proves: tasks-extension.either-result-handled
tools:
  - name: add_numbers
    inputSchema: { type: object, properties: { a: { type: integer }, b: { type: integer } }, required: [a, b] }
    annotations: { readOnlyHint: true, openWorldHint: false }
    execution: { taskSupport: optional }
    reply: done
steps:
  - { on: tools/call, sending: { result: { resultType: task } }, edit_result: { pollIntervalMs: 60 } }
  # A client that waits for notifications gets none, as it has agreed to none.
  - { on: subscriptions/listen, edit: { params: { notifications: { taskIds: { $absent: true } } } } }
  - { on: tasks/get, nth: { $max: 4 }, edit_result: { status: working, pollIntervalMs: 60, result: { $absent: true } } }
  - on: tasks/get
    nth: { $min: 3, $max: 4 }
    when: { capabilities: [elicitation] }
    edit_result:
      status: input_required
      inputRequests:
        sure: { method: elicitation/create, params: { mode: form, message: Go on?, requestedSchema: { type: object, properties: {} } } }
expect:
  - after: { from: server, result: { resultType: task } }
    then: { method: { $oneOf: [tasks/get, tasks/cancel, subscriptions/listen] } }
    disproves: tasks-extension.either-result-handled
    marks: /result/resultType
    otherwise: the call became a task, and the client never asked about it
  - after: { from: server, result: { status: completed } }
    carries_on: true
    pass_needs: reports-failures
    marks: /result/result
    otherwise: the task completed, and the client failed on its result
  - after: { from: server, result: { status: input_required } }
    given: { from: server, result: { status: completed } }
    then: { method: { $oneOf: [tasks/update, tasks/cancel] } }
    proves: tasks-extension.input-supplied
    otherwise: the client went on polling, and never answered
    marks: /result/inputRequests
---
name: tasks-extension/list-as-task
description: The list of tools is answered with a task, which only a call may be.
when: { revisions: modern }
needs: [declares-tasks-extension]
steps:
  - { on: server/discover, edit_result: { capabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } }
  - on: tools/list
    nth: 1
    reply: { resultType: task, taskId: f3b1c7d2-list, status: working, createdAt: &time "2026-01-01T00:00:00Z", lastUpdatedAt: *time, ttlMs: null }
  - { on: tasks/get, error: { code: -32602, message: there is no such task } }
expect:
  - after: { from: server, result: { resultType: task } }
    never: { method: tasks/get }
    proves: tasks-extension.unsupported-task-rejected
    marks: /method
    otherwise: the client polled a task that came in answer to tools/list
