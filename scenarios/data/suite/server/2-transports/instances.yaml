name: instances/session
description: A session that one instance opened is served by the others in turn, and after a restart.
when:
  revisions: 2025-03-26..2025-11-25
  transports: [http]
  variables: { instances: { $length: { $min: 1 } } }
  otherwise: it needs --replica or --restart
client: { listen: false }
proves: http.session-carries-over
steps:
  - for_each: instances
    as: instance
    steps:
      - { connect: main, client: { listen: false } }
      - { request: "${harmless}", or_skip: "the server refused the ordinary request that this test varies" }
      # Marked as invalid, since a server may end a session at any time.
      - group:
          - instance: ${instance}
          # A session that a restart has lost has ended, so a refusal must be a 404.
          - when: { variables: { instance: restart, session_id: { $type: string } } }
            group:
              - { request: "${harmless}", invalid: true, status: { $min: 400 }, or_skip: the session outlived the restart }
              - request: ${harmless}
                invalid: true
                status: 404
                proves: http.ended-session-404
                saying: after a restart, a session from before it is refused with another status
          - request: ${harmless}
            invalid: true
            status: { $below: 300 }
            result: {}
            saying: the session was served before, but not by the replica or after the restart
          - for_each: requests
            as: request
            steps:
              - for_each: [0, "${instance}"]
                as: next
                where: { $type: integer }
                steps:
                  - instance: ${next}
                  - { request: "${request.method}", params: "${request.params}", invalid: true, may_be_slow: true, status: 200 }
      - disconnect: main
---
name: instances/request-state
description: The state of an input-required result is good on another instance, and after a restart.
when:
  revisions: modern
  variables: { instances: { $length: { $min: 1 } } }
  otherwise: it needs --replica or --restart
client: {}
proves: mrtr.state-carries-over
steps:
  - for_each: instances
    as: instance
    steps:
      - for_each: operations
        as: operation
        limit: 30
        steps:
          - instance: 0
          - &first-round
            request: ${operation.method}
            params: ${operation.params}
            follow: false
            may_be_slow: true
            result: { resultType: input_required, requestState: { $type: string } }
            save: first
            or_skip: nothing that may be called asked for input with a `requestState`
          - request: ${operation.method}
            params: ${operation.params}
            envelope: &retry { params: { inputResponses: "${first.input_responses?}", requestState: "${first.result.requestState}" } }
            follow: false
            may_be_slow: true
            result: { isError: { $not: true } }
            save: at_home
            or_skip: the server refuses its own `requestState` even on the same instance
          - *first-round
          - instance: ${instance}
          # An instance that cannot read the state refuses, or starts over by asking again.
          - request: ${operation.method}
            params: ${operation.params}
            envelope: *retry
            follow: false
            may_be_slow: true
            result: { resultType: "${at_home.result.resultType}", isError: { $not: true } }
---
name: instances/cursor
description: A replica serves each list, and the next page for another instance's cursor.
when:
  revisions: modern
  transports: [http]
  variables: { instances: { $contains: 1 } }
  otherwise: it needs --replica
client: {}
proves: stateless.any-connection
steps:
  - for_each: instances
    as: instance
    where: { $type: integer }
    steps:
      - for_each: lists
        as: list
        steps:
          - instance: 0
          - { request: "${list.method}", save: first, or_skip: "the list was not served" }
          - instance: ${instance}
          - { request: "${list.method}", params: { cursor: "${first.result.nextCursor?}" } }
