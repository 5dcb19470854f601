# No length is given for a timeout, so a client that outwaits us is not judged. Scenarios that are tagged `idle` are
# played beside the others, and can only need what another of them shows.
name: timeouts/call-never-answered
description: The first call is never answered.
tags: [idle]
marks: /method
steps:
  - { on: tools/call, nth: 1, overall: true, stall: true }
expect:
  - after: &call { method: tools/call, kind: request, id: { $capture: call }, connection: { $capture: connection } }
    exits: true
    may_be_slow: true
    shows: times-out-before-we-do
  - after: *call
    then: &again { method: tools/call, kind: request, connection: "${connection}" }
    may_be_slow: true
    shows: calls-again-after-a-timeout
    otherwise: the client made no second call
  # With a progress token, a server could have put the timeout off for ever.
  - after: { method: tools/call, kind: request, params: { $not: { _meta: { progressToken: { $absent: false } } } } }
    exits: true
    may_be_slow: true
    proves: lifecycle.requests-time-out
  - after: [*call, &cancellation { method: notifications/cancelled, params: { requestId: "${call}" } }]
    exits: true
    disproves: lifecycle.requests-time-out
    otherwise: the client cancelled the call, and went on waiting
  - when: { revisions: 2025-03-26..2025-11-25 }
    after: *call
    then: *cancellation
    may_be_slow: true
    proves: lifecycle.cancels-on-timeout
    otherwise: the client stopped waiting for this call, and sent no notifications/cancelled
  - when: &modern-stdio { revisions: modern, transports: [stdio] }
    after: *call
    unless: *again
    then: *cancellation
    may_be_slow: true
    proves: lifecycle.cancels-on-timeout
    otherwise: the client stopped waiting for this call, and sent no notifications/cancelled
  - when: *modern-stdio
    given:
      - *call
      - from: client
        connection: "${connection}"
        $oneOf: [{ method: notifications/cancelled }, { method: tools/call, id: { $not: "${call}" } }]
    after: *call
    then: *cancellation
    may_be_slow: true
    proves: cancellation.stdio-sends-notification
    at_most: should # the MUST says how to cancel, and whether to is only recommended
    otherwise: the client called again, and never cancelled this call
---
name: timeouts/late-response
description: The first call is answered with an error only after the client has cancelled it and called again.
proves: cancellation.late-response-ignored
tags: [idle]
when: { transports: [stdio] }
needs: calls-again-after-a-timeout
steps:
  - { on: tools/call, nth: 1, overall: true, drop: true }
  - { on: notifications/cancelled, set: { cancelled: "${params.requestId?}" } }
  - on: tools/call
    nth: 1
    when: { variables: { cancelled: { $absent: false } } }
    do: [{ send: { jsonrpc: "2.0", id: "${cancelled}", error: { code: -32603, message: too late } } }, { delay: 50ms }]
expect:
  - after: { error: { message: too late } }
    carries_on: true
    marks: /error
    otherwise: the second call was answered, but the client failed on the late response to the first
---
name: timeouts/initialize-never-answered
description: The first initialize is never answered.
proves: cancellation.not-initialize
tags: [idle]
when: { revisions: legacy }
needs: times-out-before-we-do
steps:
  - { on: initialize, nth: 1, overall: true, stall: true }
expect:
  # A rule reports the cancellation, if one comes.
  - { after: { method: initialize, kind: request }, exits: true, may_be_slow: true }
