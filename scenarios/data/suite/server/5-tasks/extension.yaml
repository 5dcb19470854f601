# The extension io.modelcontextprotocol/tasks. The rules judge most of what these provoke.
name: tasks-extension/undeclared
description: A server that does not declare the extension makes no task for a client that does.
when: { revisions: modern, capabilities: [tools, "!extensions.io.modelcontextprotocol/tasks"] }
steps:
  - for_each: calls
    as: call
    limit: 9
    steps:
      - tool: ${call.name}
        arguments: ${call.arguments}
        params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } }
        may_be_slow: true
        anything: true
---
name: tasks-extension/other-methods
description: No request but `tools/call` starts a task.
when: { revisions: modern, capabilities: [extensions.io.modelcontextprotocol/tasks] }
steps:
  - for_each: requests
    as: request
    where: { method: { $not: tools/call } }
    steps:
      - request: ${request.method}
        params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } }
        envelope: { params: "${request.params}" }
        may_be_slow: true
        anything: true
---
name: tasks-extension/unknown-task
description: The task methods need the extension, and a task that exists.
when: { revisions: modern, capabilities: [extensions.io.modelcontextprotocol/tasks] }
variables:
  declared: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } }
  id: mcp-proctor-no-such-task
steps:
  - group:
      - request: tasks/get
        params: { taskId: "${id}", _meta: "${declared}" }
        error: { code: -32602 }
        proves: tasks-extension.get-unknown-task-error
        saying: tasks/get for a task that does not exist did not get the error -32602
  - for_each:
      - { method: tasks/update, params: { taskId: "${id}", inputResponses: {} } }
      - { method: tasks/cancel, params: { taskId: "${id}" } }
    as: change
    steps:
      - request: ${change.method}
        params: { _meta: "${declared}" }
        envelope: { params: "${change.params}" }
        error: { code: -32602 }
        proves: tasks-extension.change-unknown-task-error
        saying: ${change.method} for a task that does not exist did not get the error -32602
      - { request: "${change.method}", params: "${change.params}", anything: true }
  - { request: tasks/get, params: { taskId: "${id}" }, anything: true }
---
name: tasks-extension/lifecycle
description: Each permitted tool that becomes a task is followed to its end, listened to, cancelled, and also called directly.
when: { revisions: modern, capabilities: [extensions.io.modelcontextprotocol/tasks] }
variables:
  declared: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } }
steps:
  - for_each: samples.tools
    as: tool
    limit: 40
    steps:
      - &create
        tool: ${tool.name}
        arguments: ${tool.valid[0]}
        params: { _meta: "${declared}" }
        may_be_slow: true
        result: { resultType: task, taskId: { $type: string, $capture: id } }
        or_skip: no tool that may be called started a task
      - { request: tasks/get, params: &it { taskId: "${id}", _meta: "${declared}" }, or_skip: the server no longer knows the task }
      # What was declared when the task was made does not carry over to other requests.
      - { request: tasks/get, params: &bare { taskId: "${id}" }, anything: true }
      - { request: tasks/update, params: { <<: *bare, inputResponses: {} }, anything: true }
      - group:
          - { request: subscriptions/listen, params: { notifications: { taskIds: ["${id}"] } }, background: bare, anything: true }
          - { request: "${harmless}", anything: true }
          - { request: tasks/cancel, params: *bare, anything: true }
      - when: { transports: [http] }
        group:
          - request: tasks/get
            params: *it
            headers: { Mcp-Name: mcp-proctor-another-task }
            invalid: true
            any_of: [{ status: { $min: 400 } }, { error: {} }]
            proves: http.header-mismatch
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
            disproves: tasks-extension.access-checked
            saying: tasks/get without credentials returned the task
      - when: { transports: [http], variables: { samples: { other_user: { $type: string } } } }
        group:
          - request: tasks/get
            params: *it
            headers: { Authorization: "${samples.other_user}" }
            invalid: true
            any_of: [{ error: {} }, { status: { $min: 400 } }]
            proves: tasks-extension.access-checked
            saying: tasks/get with the token of another user returned the task
      - &cancel { request: tasks/cancel, params: *it, anything: true }
      - &get { request: tasks/get, params: *it, anything: true }
      - for_each: tool.valid
        as: arguments
        limit: 4
        steps:
          # Listened to, sent an answer to no question, and followed to its end, after which nothing changes it.
          - &again { <<: *create, arguments: "${arguments}" }
          - request: subscriptions/listen
            params: { notifications: { taskIds: ["${id}"] }, _meta: "${declared}" }
            background: listening
            anything: true
          - { task: "${id}", follow: false, may_be_slow: true, save: before }
          - group:
              - request: tasks/update
                params: { <<: *it, inputResponses: { mcp-proctor-no-such-key: { action: decline } } }
                invalid: true
                # It is open whether a task that has ended can be updated at all.
                any_of: [{ result: {} }, { error: {} }]
                save: stray
              - when: { variables: { before: { result: { status: input_required } } } }
                proves: tasks-extension.stray-input-ignored
                group:
                  - value: ${stray}
                    matches: { error: { $absent: true } }
                    saying: tasks/update with an answer under a key that the task never used got an error
                  - { request: tasks/get, params: *it, save: after, or_skip: the server no longer knows the task }
                  - value: ${after.result.status}
                    matches: input_required
                    saying: the task stopped waiting for input after an answer under a key that it never used
          - &follow { task: "${id}", may_be_slow: true }
          - *cancel
          - *get
          - &direct { tool: "${tool.name}", arguments: "${arguments}", may_be_slow: true, anything: true }
          - *again
          - *follow
          - *direct
          # Cancelled at once.
          - *again
          - *cancel
          - *get
          - *get
