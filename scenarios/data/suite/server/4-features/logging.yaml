name: logging/set-level
description: Each of the eight levels is accepted, and no other.
when: { revisions: legacy, capabilities: [logging] }
steps:
  - { request: logging/setLevel, params: { level: info }, proves: logging.set-level-served }
  - for_each: [emergency, alert, critical, error, warning, notice, debug]
    as: level
    steps:
      - { request: logging/setLevel, params: { level: "${level}" }, proves: logging.set-level-served }
  - request: logging/setLevel
    params: { level: mcp-proctor-no-such-level }
    invalid: true
    error: { code: -32602 }
    saying: logging/setLevel with a made-up level did not give error -32602
    proves: logging.invalid-level-error
---
name: logging/session-level
description: Requests are made at the level `emergency`, and a tool that logs is called at every level.
when: { revisions: legacy, capabilities: [logging] }
steps:
  - { request: logging/setLevel, params: { level: emergency }, or_skip: the server refused `logging/setLevel` }
  - for_each: requests
    as: request
    steps:
      - { request: "${request.method}", params: "${request.params}", may_be_slow: true, anything: true }
  - for_each: calls
    as: call
    limit: 50
    steps:
      - { request: logging/setLevel, params: { level: emergency }, or_skip: the server refused `logging/setLevel` }
      - &call { request: tools/call, params: "${call}", may_be_slow: true, anything: true, save: seen }
      - { request: logging/setLevel, params: { level: debug }, or_skip: the server refused `logging/setLevel` }
      - *call
      - when: { variables: { seen: { notifications: { $contains: &lesser { method: notifications/message, params: { level: { $not: emergency } } } } } } }
        group:
          - for_each: [info, notice, warning, error, critical, alert, emergency]
            as: level
            steps:
              - { request: logging/setLevel, params: { level: "${level}" }, or_skip: the server refused `logging/setLevel` }
              - *call
          # The rules report a message that is below the level.
          - when: { variables: { seen: { result: {}, notifications: { $not: { $contains: *lesser } } } } }
            value: ${seen.result}
            matches: {}
            proves: logging.level-respected
  # The rules see more of what later scenarios make the server log. The level is set back when the session closes.
  - { request: logging/setLevel, params: { level: debug }, anything: true }
---
name: logging/undeclared
description: A server that does not declare logging sends no log messages, even if it accepts `logging/setLevel`.
when: { revisions: legacy, capabilities: ["!logging"] }
steps:
  - { request: logging/setLevel, params: { level: debug }, invalid: true, anything: true }
---
name: logging/request-level
description: Each request is made with the level `debug` and then with none. A tool that logs is called at every level.
when: { revisions: modern }
steps:
  - for_each: requests
    as: request
    steps:
      - for_each: [{ level: debug }, {}, { level: emergency }]
        as: wish
        steps:
          - request: ${request.method}
            params: ${request.params}
            envelope: { params: { _meta: { io.modelcontextprotocol/logLevel: "${wish.level?}" } } }
            may_be_slow: true
            anything: true
  - for_each: calls
    as: call
    limit: 50
    steps:
      - &asking
        request: tools/call
        params: ${call}
        envelope: { params: { _meta: { io.modelcontextprotocol/logLevel: debug } } }
        may_be_slow: true
        anything: true
        save: seen
      - when: { variables: { seen: { notifications: { $contains: { method: notifications/message } } } } }
        group:
          - &silent { request: tools/call, params: "${call}", may_be_slow: true, anything: true, save: later }
          # The rules report a message that was not asked for.
          - when: &quiet { variables: { later: { result: {}, notifications: { $not: { $contains: { method: notifications/message } } } } } }
            value: ${later.result}
            matches: {}
            proves: logging.only-when-requested
          - for_each: [info, notice, warning, error, critical, alert, emergency]
            as: level
            steps:
              - request: tools/call
                params: ${call}
                envelope: { params: { _meta: { io.modelcontextprotocol/logLevel: "${level}" } } }
                may_be_slow: true
                anything: true
                save: later
          - { when: *quiet, value: "${later.result}", matches: {}, proves: logging.level-respected }
          - parallel: [*silent, *asking]
---
name: logging/beside-a-subscription
description: While a subscription is open, logs still travel with the request that asked for them.
when: { revisions: modern, capabilities: [logging], variables: { calls: { $length: { $min: 1 } } }, otherwise: no tool may be called (see --call) }
steps:
  - request: subscriptions/listen
    params: { notifications: { toolsListChanged: true } }
    background: listening
    anything: true
  - { request: "${harmless}", anything: true }
  - for_each: calls
    as: call
    limit: 50
    steps:
      - request: tools/call
        params: ${call}
        envelope: { params: { _meta: { io.modelcontextprotocol/logLevel: debug } } }
        may_be_slow: true
        anything: true
---
name: logging/unknown-request-level
when: { revisions: modern, capabilities: [logging] }
proves: logging.invalid-level-error
steps:
  - for_each: requests
    as: request
    where: { method: { $not: server/discover } }
    limit: 2
    steps:
      - request: ${request.method}
        params: ${request.params}
        envelope: { params: { _meta: { io.modelcontextprotocol/logLevel: error } } }
        may_be_slow: true
        response: { result: {} }
        or_skip: the server refused the same request with a valid level
      - request: ${request.method}
        params: ${request.params}
        envelope: { params: { _meta: { io.modelcontextprotocol/logLevel: mcp-proctor-no-such-level } } }
        invalid: true
        may_be_slow: true
        error: { code: -32602 }
        saying: ${request.method} with a made-up log level in `_meta` did not give error -32602
---
name: logging/credentials
description: A token in a request's headers does not come back in a log message.
when: { transports: [http], capabilities: [logging] }
steps:
  - request: ${harmless}
    headers: &invented { Authorization: "${samples.credential}" }
    or_skip: the server refuses an invented token, so it cannot log one
  - for_each: calls
    as: call
    limit: 50
    steps:
      - when: { revisions: legacy }
        request: tools/call
        params: ${call}
        headers: *invented
        may_be_slow: true
        response: { result: {} }
        or_skip: the call was refused
      - when: { revisions: modern }
        request: tools/call
        params: ${call}
        envelope: { params: { _meta: { io.modelcontextprotocol/logLevel: debug } } }
        headers: *invented
        may_be_slow: true
        response: { result: {} }
        or_skip: the call was refused
      - { request: "${harmless}", anything: true }
