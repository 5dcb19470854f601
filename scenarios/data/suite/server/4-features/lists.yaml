name: tools/list
description: Every page of the tools is read, to judge their names and schemas, and read again to compare their order.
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
description: If calling a tool changes a list, the server announces that to a client that listens.
when:
  variables:
    server: { capabilities: { $contains: { listChanged: true } } }
    calls: { $length: { $min: 1 } }
  otherwise: it needs a server that declares `listChanged`, and a tool that may be called (see --call)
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
# Its steps are in harness/src/server/rust_suite/features/changing_lists.rs.
