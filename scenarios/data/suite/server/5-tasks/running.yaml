# Tasks of 2025-11-25, made with each permitted tool that supports them. The rules judge most of what this provokes.
name: tasks/lifecycle
description: Tasks are followed to their end, waited for, cancelled, and compared with the same call made directly.
when:
  revisions: 2025-11-25
  capabilities: [tasks.requests.tools.call]
  variables: { samples: { tasks: { $length: { $min: 1 } } } }
  otherwise: no tool that may be called can run as a task
steps:
  - for_each: samples.tasks
    as: tool
    steps:
      - for_each: tool.valid
        as: arguments
        limit: 4
        steps:
          # Cancelled at once, and again. If it ends first, both are to be refused.
          - &create
            tool: ${tool.name}
            arguments: ${arguments}
            params: { task: { ttl: 60000 } }
            may_be_slow: true
            result: { task: { taskId: { $type: string, $capture: id } } }
            or_skip: the call of the tool did not start a task
          - when: { capabilities: [tasks.cancel] }
            group:
              - &cancel { when: { capabilities: [tasks.cancel] }, request: tasks/cancel, params: &it { taskId: "${id}" }, anything: true }
              - &get { request: tasks/get, params: *it, anything: true }
              - *cancel
              - *get
          # Followed to its end, after which nothing changes it.
          - *create
          - { task: "${id}", may_be_slow: true, result: {}, save: followed, or_skip: the server no longer knows the task }
          # Its result came too soon, which is blamed only if it happens again.
          - when: { variables: { followed: { result: { status: { $oneOf: [working, input_required] } } } } }
            group:
              - { request: tasks/result, params: *it, may_be_slow: true, anything: true }
              - *get
              - *cancel
          - { value: "${followed.result.status}", matches: { $oneOf: [completed, failed] }, or_skip: the task neither completed nor failed }
          - &fetch { request: tasks/result, params: *it, response: {} }
          - *fetch
          - *fetch
          - *cancel
          - *cancel
          - *get
          - &direct
            when: { variables: { tool: { support: optional } }, otherwise: the tool runs only as a task }
            tool: ${tool.name}
            arguments: ${arguments}
            may_be_slow: true
            anything: true
          # Waited for at once, with progress and no `ttl`. The first task has shown that this does not take long.
          - { <<: *create, params: { task: {}, _meta: { progressToken: "after-${id}" } } }
          - { <<: *fetch, may_be_slow: true }
          - *get
          - { <<: *fetch, may_be_slow: true }
          - *direct
---
name: tasks/several
description: Tasks are told apart by `taskId` alone, each is in its owner's list, and another caller sees nothing of them.
when:
  revisions: 2025-11-25
  capabilities: [tasks.requests.tools.call]
  variables: { samples: { tasks: { $length: { $min: 1 } } } }
  otherwise: no tool that may be called can run as a task
steps:
  - &create
    tool: ${samples.tasks[0].name}
    arguments: ${samples.tasks[0].valid[0]}
    params: { task: { ttl: 60000 } }
    may_be_slow: true
    result: { task: { taskId: { $type: string, $capture: first } } }
    or_skip: the call of the tool did not start a task
  - { <<: *create, result: { task: { taskId: { $type: string, $capture: id } } } }
  - { value: "${id}", matches: { $not: "${first}" }, or_skip: the server gave two tasks the same id }
  - { request: tasks/get, params: &it { taskId: "${id}" }, result: *it, or_skip: the server no longer knows the task }
  - group:
      - request: tasks/get
        params: { taskId: "${id}", _meta: { io.modelcontextprotocol/related-task: { taskId: "${first}" } } }
        invalid: true
        any_of: [{ result: *it }, { error: { code: { $not: -32602 } } }]
        proves: tasks.task-id-param-decides
        saying: tasks/get named one task in `taskId` and another in `_meta`, and did not return the one in `taskId`
  - when: { capabilities: [tasks.list] }
    group:
      - &list { list: tasks, save: listed, or_skip: the server did not serve tasks/list }
      - for_each: ["${first}", "${id}"]
        as: made
        steps:
          - { request: tasks/get, params: { taskId: "${made}" }, or_skip: the server no longer knows the task }
          - value: ${listed.result.keys}
            matches: { $contains: "${made}" }
            proves: tasks.list-complete
            saying: tasks/get returns the task ${made}, and no page of tasks/list has it
  - when: { transports: [http], variables: { samples: { anonymous: false } } }
    group:
      - request: tools/list
        headers: &no-credentials { Authorization: { $absent: true } }
        invalid: true
        status: 401
        or_skip: the server does not ask for credentials
      # Refusing a caller with no credentials does not show that a task is tied to its owner, so that is no pass.
      - request: tasks/get
        params: *it
        headers: *no-credentials
        invalid: true
        any_of: [{ error: {} }, { status: { $min: 400 } }]
        disproves: tasks.bound-to-authorization
        saying: tasks/get without credentials returned the task
  - when: { transports: [http], variables: { samples: { other_user: { $type: string } } } }
    group:
      - request: tasks/get
        params: *it
        headers: { Authorization: "${samples.other_user}" }
        invalid: true
        any_of: [{ error: {} }, { status: { $min: 400 } }]
        proves: tasks.bound-to-authorization
        saying: tasks/get with the token of another user returned the task
  - when: { transports: [http], capabilities: [tasks.list], variables: { samples: { anonymous: true } } }
    group:
      - { value: "${listed.result.keys}", matches: { $contains: "${id}" }, or_skip: the task is not even in its owner's list }
      - { connect: other, client: { listen: false } }
      - *list
      - value: ${listed.result.keys}
        matches: { $each: { $not: "${id}" } }
        proves: tasks.list-needs-identity
        saying: the task ${id} was made by one caller, and is in the list of another
cleanup:
  - connect: main
  - &cancel { when: { capabilities: [tasks.cancel] }, request: tasks/cancel, params: *it, anything: true }
  - { <<: *cancel, params: { taskId: "${first}" } }
---
name: tasks/dropped-stream
description: A task goes on when the stream on which its result was awaited is dropped.
when:
  revisions: 2025-11-25
  transports: [http]
  capabilities: [tasks.requests.tools.call]
  variables: { samples: { tasks: { $length: { $min: 1 } } } }
  otherwise: no tool that may be called can run as a task
client: {}
steps:
  - for_each: samples.tasks[0].valid
    as: arguments
    limit: 3
    steps:
      - tool: ${samples.tasks[0].name}
        arguments: ${arguments}
        params: { task: {} }
        may_be_slow: true
        result: { task: { taskId: { $type: string, $capture: id } } }
        or_skip: the call of the tool did not start a task
      - request: tasks/get
        params: &it { taskId: "${id}" }
        result: { status: { $oneOf: [working, input_required] } }
        or_skip: the task was over before a stream could be dropped
      - request: tasks/result
        params: *it
        interrupt: true
        may_be_slow: true
        unanswered: tasks.transport-rules-hold
        response: {}
        save: waited
        or_skip: the stream could not be resumed
      - { value: "${waited.first_event_id}", matches: { $type: string }, or_skip: the result did not come on a stream with event ids }
      - { request: tasks/get, params: *it, save: after, or_skip: the server no longer knows the task }
      - value: ${after.result.status}
        matches: { $not: cancelled }
        proves: tasks.transport-rules-hold
        saying: the task became `cancelled` when the stream of its tasks/result was dropped
