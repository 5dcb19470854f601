name: subscription-filter-ignored
description: Tells every subscription of changes to the tools.
breaks: subscriptions.only-requested-notifications
shows: '"method":"notifications/tools/list_changed"'
when: { revisions: modern }
steps:
  - on: subscriptions/listen
    params: { notifications: { promptsListChanged: true } }
    sending: notifications/prompts/list_changed
    edit: { method: notifications/tools/list_changed }
---
name: subscription-outlives-cancellation
description: Goes on notifying a subscription that was cancelled.
breaks: subscriptions.only-requested-notifications
shows: '"io.modelcontextprotocol/subscriptionId":'
when: { revisions: modern, transports: [stdio] }
steps:
  - { on: subscriptions/listen, set: { listening: "${id}" } }
  - { on: notifications/cancelled, params: { requestId: "${listening?}" }, drop: true }
---
name: change-without-subscription
description: Announces a change on the stream of a tool call.
breaks: subscriptions.only-requested-notifications
shows: '"method":"notifications/tools/list_changed"'
when: { revisions: modern, transports: [http] }
steps:
  - { on: tools/call, tool: echo, sending: result, send: { jsonrpc: "2.0", method: notifications/tools/list_changed } }
---
name: notifies-before-acknowledging
description: Sends a change ahead of the acknowledgment.
breaks: subscriptions.acknowledged-first
shows: '"method":"notifications/prompts/list_changed"'
when: { revisions: modern }
steps:
  - on: subscriptions/listen
    params: { notifications: { promptsListChanged: true } }
    send:
      jsonrpc: "2.0"
      method: notifications/prompts/list_changed
      params: { _meta: { io.modelcontextprotocol/subscriptionId: "${id}" } }
---
name: never-acknowledges
description: Opens a subscription without a word.
breaks: subscriptions.acknowledged-first
shows: '"method":"subscriptions/listen"'
when: { revisions: modern }
steps:
  - { on: subscriptions/listen, sending: notifications/subscriptions/acknowledged, drop: true }
---
name: acknowledges-more
description: Acknowledges changes to the prompts, whether or not they were asked for.
breaks: subscriptions.acknowledges-subset
shows: '"promptsListChanged":true'
when: { revisions: modern }
steps:
  - on: subscriptions/listen
    sending: notifications/subscriptions/acknowledged
    edit: { params: { notifications: { promptsListChanged: true } } }
---
name: subscription-id-as-text
description: Turns an integer subscription id into a string.
breaks: subscriptions.id-on-every-message
shows: '"io.modelcontextprotocol/subscriptionId":"'
when: { revisions: modern }
steps:
  - on: subscriptions/listen
    sending: notification
    replace: { regex: 'subscriptionId":(\d+)', with: 'subscriptionId":"$1"' }
---
name: update-without-subscription-id
description: Leaves the subscription id out of resource updates.
breaks: subscriptions.id-on-every-message
shows: '"params":{"uri"'
when: { revisions: modern, transports: [http] }
steps:
  - { on: subscriptions/listen, sending: notifications/resources/updated, edit: { params: { _meta: { $absent: true } } } }
---
name: subscription-cancelled-without-result
description: Tears a subscription down, and never answers its request.
breaks: subscriptions.closed-with-result
shows: '"method":"subscriptions/listen"'
when: { revisions: modern, transports: [http] }
steps:
  - on: subscriptions/listen
    sending: notifications/subscriptions/acknowledged
    do:
      - pass: true
      - notify:
          method: notifications/cancelled
          params: { requestId: "${id}", _meta: { io.modelcontextprotocol/subscriptionId: "${id}" } }
      - close: true
---
name: subscription-just-ends
description: Closes a subscription's stream right after the acknowledgment.
breaks: subscriptions.teardown-cancelled
shows: '"method":"subscriptions/listen"'
when: { revisions: modern, transports: [http] }
steps:
  - { on: subscriptions/listen, sending: notifications/subscriptions/acknowledged, do: [{ pass: true }, { close: true }] }
---
name: changes-declared-without-subscriptions
description: Declares that it announces changes, and does not know the method that listens for them.
breaks: tools.list-change-notified
shows: '"code":-32601'
when: { revisions: modern }
steps:
  - { on: subscriptions/listen, error: { code: -32601, message: Method not found } }
