name: cancellation/running-and-finished
description: Requests for tools, prompts and resources are cancelled at once, while they run, and when they are over. The server goes on answering, and finishes its other work.
tags: [slow-work]
steps:
  - for_each: operations
    as: operation
    limit: 30
    steps:
      # An operation that ends in time cannot be what holds up the requests after it.
      - { request: "${operation.method}", params: "${operation.params}", background: first, anything: true, may_be_slow: true }
      - await: first
      - { notify: notifications/cancelled, params: { requestId: "${first.id}" }, anything: true }
      - { request: "${harmless}", anything: true }
      - { request: "${operation.method}", params: "${operation.params}", background: second, anything: true }
      - cancel: second
      - { request: "${harmless}", anything: true }
      - { request: "${operation.method}", params: "${operation.params}", background: bystander, anything: true }
      - request: ${operation.method}
        params: ${operation.params}
        envelope: { id: "to-cancel-${operation.number}", params: { _meta: { progressToken: "to-cancel-${operation.number}" } } }
        background: third
        anything: true
      # A server that does one thing at a time answers this only after both.
      - { request: "${harmless}", anything: true, may_be_slow: true }
      - cancel: third
      # These show when the server has had the cancellation, so that what comes later is not a race.
      - &round-trips
        for_each: [1, 2, 3]
        steps:
          - { request: "${harmless}", anything: true }
      - await: bystander
  # The last cancelled request would have ended by now, and a late crash falls inside this scenario.
  - *round-trips
---
name: cancellation/unknown-request
description: Cancelling an id that is not in use changes nothing, not even for a later request with that id.
steps:
  - { request: "${harmless}", result: {}, or_skip: the server gives no result even without a cancellation }
  - for_each: [{ requestId: 987654321 }, { requestId: never-sent, reason: "no longer needed" }]
    as: cancellation
    steps:
      - { notify: notifications/cancelled, params: "${cancellation}", anything: true }
      - { request: "${harmless}", anything: true }
  - request: ${harmless}
    envelope: { id: 987654321 }
    unanswered: cancellation.invalid-ignored
    proves: cancellation.invalid-ignored
    result: {}
    saying: a request got no result after a cancellation had named its id, which was not in use at the time
---
name: cancellation/malformed
description: A malformed cancellation is ignored.
steps:
  - { notify: notifications/cancelled, invalid: true, anything: true }
  - for_each: [{}, { requestId: null }, { requestId: { id: 1 } }, { requestId: 987654322, reason: 1 }]
    as: cancellation
    steps:
      - { notify: notifications/cancelled, params: "${cancellation}", invalid: true, anything: true }
