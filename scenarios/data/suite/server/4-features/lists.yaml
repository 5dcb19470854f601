name: tools/list
description: Every page of the tools, whose names and schemas the rules judge, twice to compare their order.
when: { capabilities: [tools] }
steps:
  - { request: tools/list, proves: tools.list-served }
  - { list: tools, anything: true }
  - { list: tools, anything: true }
---
name: resources/list
when: { capabilities: [resources] }
steps:
  - { request: resources/list, proves: resources.list-served }
  - { list: resources, anything: true }
  - { list: templates, anything: true }
---
name: prompts/list
when: { capabilities: [prompts] }
steps:
  - { request: prompts/list, proves: prompts.list-served }
  - { list: prompts, anything: true }
---
name: lists/undeclared
description: A feature that is not declared is not offered either.
steps:
  - { when: { capabilities: ["!tools"] }, request: tools/list, invalid: true, anything: true }
  - { when: { capabilities: ["!prompts"] }, request: prompts/list, invalid: true, anything: true }
  - { when: { capabilities: ["!resources"] }, request: resources/list, invalid: true, anything: true }
  - { when: { capabilities: ["!resources"] }, request: resources/templates/list, invalid: true, anything: true }
---
name: lists/changes-announced
description: A list that the permitted tools change is announced to a client that listens.
when:
  variables:
    server: { capabilities: { $contains: { listChanged: true } } }
    calls: { $length: { $min: 1 } }
  otherwise: it takes `listChanged`, and a tool that may be called
steps:
  - when: { revisions: modern }
    request: subscriptions/listen
    params: { notifications: { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true } }
    background: listening
    anything: true
  - when: { revisions: modern }
    notification: notifications/subscriptions/acknowledged
    timeout: 1s
    or_skip: the subscription was not acknowledged
  - for_each: lists
    as: list
    steps: &read
      - { list: "${list.name}", anything: true }
  - for_each: calls
    as: call
    limit: 50
    steps:
      - { request: tools/call, params: "${call}", may_be_slow: true, anything: true }
  - { for_each: lists, as: list, steps: *read }
---
name: lists/independent-of-requests
description: A list may change with time, but not because of what was asked on the connection.
when: { revisions: modern }
steps:
  - for_each: lists
    as: list
    where: { name: tools }
    proves: tools.list-independent-of-connection
    steps: &experiment
      - connect: main
      - { list: "${list.name}", result: { set: { $capture: first } }, or_skip: the list was not served }
      - for_each: requests
        as: request
        where: { method: { $not: tools/call } }
        steps:
          - &request { request: "${request.method}", params: "${request.params}", may_be_slow: true, anything: true }
      - for_each: samples.tools
        as: tool
        where: { read_only: true }
        limit: 9
        steps:
          - &call { tool: "${tool.name}", arguments: "${tool.valid[0]}", may_be_slow: true, anything: true }
      - { list: "${list.name}", result: { set: { $capture: second } }, or_skip: the list was not served }
      - when: { variables: { first: "${list.set}", second: "${list.set}" } }
        value: ${second}
        matches: ${list.set}
      # Resources may well be named after the time, but no clock changes tools or prompts at every reading.
      - when: { variables: { list: { name: { $not: resources } }, first: { $not: "${second}" } } }
        group:
          - { list: "${list.name}", result: { set: { $capture: third, $not: "${second}" } }, or_skip: the list has settled }
          - { list: "${list.name}", result: { set: { $capture: fourth, $not: "${third}" } }, or_skip: the list has settled }
          - { list: "${list.name}", result: { set: "${fourth}" } }
      # The list has changed. On a new connection, time passes first and the requests come afterwards.
      - when: { variables: { list: { $not: { set: { $allOf: ["${first}", "${second}"] } } } } }
        group:
          - disconnect: main
          - connect: main
          - request: subscriptions/listen
            params: { notifications: { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true } }
            background: listening
            anything: true
          # A round time would meet the server's own timers.
          - wait: 730ms
          - { list: "${list.name}", result: { set: { $capture: now, $exact: "${list.set}" } }, or_skip: the list changes with time }
          - for_each: requests
            as: request
            where: { method: { $not: tools/call } }
            steps:
              - &unchanged { value: "${now}", matches: "${list.set}", or_skip: the list has changed }
              - *request
              - &read { list: "${list.name}", result: { set: { $capture: now } }, or_skip: the list was not served }
          - { for_each: samples.tools, as: tool, where: { read_only: true }, limit: 50, steps: [*unchanged, *call, *read] }
          - wait: 250ms
          - silence: notifications/${list.name}/list_changed
            or_skip: the server announced the change as one for every client
          # A timer may have run out during the requests. If so, it does the same to a connection that stays idle.
          - when: { variables: { now: { $not: "${list.set}" } } }
            group: [{ disconnect: main }, { connect: main }, { wait: 2900ms }]
          - when: { variables: { now: { $not: "${list.set}" } } }
            list: ${list.name}
            result: { set: "${list.set}" }
            or_skip: the list changes with time
          - { value: "${now}", matches: "${list.set}" }
  - { for_each: lists, as: list, where: { name: resources }, proves: resources.list-independent-of-connection, steps: *experiment }
  - { for_each: lists, as: list, where: { name: prompts }, proves: prompts.list-independent-of-connection, steps: *experiment }
