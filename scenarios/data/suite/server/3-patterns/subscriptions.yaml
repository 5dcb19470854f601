name: subscriptions/each-filter
description: A subscription with each kind of filter, and each kind of id, is acknowledged and then cancelled.
when: { revisions: modern }
steps:
  - for_each:
      - { id: 7001, filter: { toolsListChanged: true } }
      - { id: listen-prompts, filter: { promptsListChanged: true } }
      - { id: "7002", filter: { resourcesListChanged: true } }
      - { id: 0, filter: { resourceSubscriptions: ["${resources[0].uri?}"] } }
      - { id: -7003, filter: {} }
      - { id: 9007199254740990, filter: { toolsListChanged: false, promptsListChanged: false, resourcesListChanged: false } }
    as: trial
    steps:
      - request: subscriptions/listen
        params: { notifications: "${trial.filter}" }
        envelope: { id: "${trial.id}" }
        background: listening
      - { notification: notifications/subscriptions/acknowledged, proves: subscriptions.acknowledged-first }
      - { request: "${harmless}", anything: true }
      - cancel: listening
      - { request: "${harmless}", anything: true }
---
name: subscriptions/while-tools-run
description: Subscriptions with different filters are open at once, and one has been cancelled, while each tool is called.
when: { revisions: modern }
variables:
  uris: ["${resources[0].uri?}", "${resources[1].uri?}", "${resources[2].uri?}", "${resources[3].uri?}"]
steps:
  - request: subscriptions/listen
    params: { notifications: { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true } }
    background: ended
  - &acknowledged { notification: notifications/subscriptions/acknowledged, proves: subscriptions.acknowledged-first }
  - cancel: ended
  - for_each: [1, 2]
    steps:
      - { request: "${harmless}", anything: true }
  - { request: subscriptions/listen, params: { notifications: { toolsListChanged: true } }, background: for-tools }
  - *acknowledged
  - request: subscriptions/listen
    params: { notifications: { promptsListChanged: true, toolsListChanged: false } }
    envelope: { id: "7004" }
    background: for-prompts
  - *acknowledged
  - request: subscriptions/listen
    params: { notifications: { resourcesListChanged: true } }
    envelope: { id: listen-resources }
    background: for-resources
  - *acknowledged
  - when: { capabilities: [resources.subscribe] }
    request: subscriptions/listen
    params: { notifications: { resourceSubscriptions: "${uris}" } }
    background: for-updates
  - when: { capabilities: [resources.subscribe] }
    notification: notifications/subscriptions/acknowledged
    proves: subscriptions.acknowledged-first
  - for_each: calls
    as: call
    limit: 30
    steps:
      - request: tools/call
        params: ${call}
        envelope: { params: { _meta: { progressToken: "listening-${call.name}", io.modelcontextprotocol/logLevel: debug } } }
        anything: true
        may_be_slow: true
  - for_each: [1, 2]
    steps:
      - { request: "${harmless}", anything: true }
