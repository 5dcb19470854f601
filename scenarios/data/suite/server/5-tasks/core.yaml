# The tasks of 2025-11-25. The rules judge most of what these provoke.
name: tasks/undeclared
description: A request with a `task` that the server has not declared for it is served as usual.
when: { revisions: 2025-11-25 }
steps:
  - for_each: requests
    as: request
    where: { method: { $not: tools/call } }
    steps: &both-ways
      - &with-task
        request: ${request.method}
        params: { task: { ttl: 60000 } }
        envelope: { params: "${request.params}" }
        invalid: true
        may_be_slow: true
        any_of: [{ response: {} }, { status: 400 }]
        save: augmented
      - when: &it-failed { variables: { augmented: { $oneOf: [{ error: {} }, { result: { isError: true } }] } } }
        group:
          # Twice in a row, as a backend may fail every other request.
          - *with-task
          - when: *it-failed
            group:
              - { request: "${request.method}", params: "${request.params}", may_be_slow: true, anything: true }
              - *with-task
  - when: { capabilities: ["!tasks.requests.tools.call"] }
    for_each: requests
    as: request
    where: { method: tools/call }
    steps: *both-ways
  # A tool may claim task support that the capabilities do not.
  - when: { capabilities: ["!tasks.requests.tools.call"] }
    for_each: tools
    as: tool
    where: { execution: { taskSupport: { $oneOf: [optional, required] } } }
    limit: 3
    steps:
      - for_each: calls
        as: call
        where: { name: "${tool.name}" }
        steps:
          - tool: ${call.name}
            arguments: ${call.arguments}
            params: { task: {} }
            invalid: true
            may_be_slow: true
            anything: true
---
name: tasks/tool-support
description: A tool that requires a task is refused without one, and a tool that supports none is refused with one.
when: { revisions: 2025-11-25, capabilities: [tasks.requests.tools.call] }
steps:
  - for_each: samples.tasks
    as: tool
    where: { support: required }
    steps:
      # The control, which shows that nothing else is wrong with the call.
      - tool: ${tool.name}
        arguments: ${tool.valid[0]}
        params: { task: { ttl: 60000 } }
        may_be_slow: true
        result: { task: { taskId: { $type: string, $capture: id } } }
        or_skip: the tool that requires a task did not start one for the arguments that were tried
      - { when: { capabilities: [tasks.cancel] }, request: tasks/cancel, params: { taskId: "${id}" }, anything: true }
      - { tool: "${tool.name}", arguments: "${tool.valid[0]}", invalid: true, may_be_slow: true, response: {} }
  - for_each: calls
    as: call
    limit: 3
    steps:
      - value: ${samples.tasks}
        matches: { $not: { $contains: { name: "${call.name}" } } }
        or_skip: every tool that may be called can run as a task
      - &as-task { tool: "${call.name}", arguments: "${call.arguments}", params: { task: {} }, invalid: true, may_be_slow: true, response: {}, save: refused }
      # Another error may have nothing to do with the task.
      - when: { variables: { refused: { error: { code: { $not: -32601 } } } } }
        group:
          - { tool: "${call.name}", arguments: "${call.arguments}", may_be_slow: true, anything: true }
          - *as-task
---
name: tasks/unknown-task
when: { revisions: 2025-11-25, capabilities: [tasks.requests] }
proves: tasks.unknown-task-error
steps:
  - for_each: [tasks/get, tasks/result]
    as: method
    steps:
      - request: ${method}
        params: &nobody { taskId: mcp-proctor-no-such-task }
        error: { code: -32602 }
        saying: ${method} for a task that does not exist did not get the error -32602
  # A method that is declared and missing is a finding of its own.
  - when: { capabilities: [tasks.cancel] }
    request: tasks/cancel
    params: *nobody
    error: { code: { $oneOf: [-32602, -32601] } }
    saying: tasks/cancel for a task that does not exist did not get the error -32602
---
name: tasks/invalid-cursor
when: { revisions: 2025-11-25, capabilities: [tasks.list] }
steps:
  - { request: tasks/list, or_skip: the server did not serve tasks/list }
  - request: tasks/list
    params: { cursor: mcp-proctor-no-such-cursor }
    invalid: true
    error: { code: -32602 }
    proves: tasks.invalid-cursor-error
    saying: tasks/list with a cursor that was never issued did not get the error -32602
---
name: tasks/asked-of-the-client
description: A server that asks the client to run a task polls it and fetches its result correctly.
when: { revisions: 2025-11-25, capabilities: [tasks] }
client:
  capabilities:
    sampling: {}
    elicitation: {}
    tasks: { list: {}, cancel: {}, requests: { sampling: { createMessage: {} }, elicitation: { create: {} } } }
steps:
  - for_each: calls
    as: call
    limit: 20
    steps:
      - { tool: "${call.name}", arguments: "${call.arguments}", may_be_slow: true, anything: true, save: called }
      # It has a task of ours and no result of it yet, so it is given the time to ask again.
      - when:
          variables:
            called: { asked: { $contains: { params: { task: {} } }, $not: { $contains: { method: tasks/result } } } }
        group:
          - wait: 1100ms
          - request: ping
