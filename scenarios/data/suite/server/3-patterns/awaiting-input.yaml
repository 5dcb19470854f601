name: mrtr/rounds
description: An operation that asks for input is left waiting, and retried with extra, missing and malformed answers, and with state that is not its own.
when: { revisions: modern }
variables: { earlier: null }
steps:
  - for_each: operations
    as: operation
    limit: 30
    steps:
      # State may be good for one retry only, so each trial starts with this.
      - &first-round
        request: ${operation.method}
        params: ${operation.params}
        follow: false
        may_be_slow: true
        result: { resultType: input_required }
        or_skip: nothing asked for input
        save: first
      - { request: "${harmless}", response: {}, proves: mrtr.retry-not-assumed, unanswered: mrtr.retry-not-assumed }
      - request: ${operation.method}
        params: ${operation.params}
        envelope: { params: { inputResponses: "${first.input_responses}", requestState: "${first.result.requestState?}" } }
        follow: false
        may_be_slow: true
        response: { result: {} }
        or_skip: a plain retry is refused
      - group:
          - *first-round
          - request: ${operation.method}
            params:
              name: ${operation.params.name?}
              uri: ${operation.params.uri?}
              arguments: ${operation.params.arguments?}
              inputResponses: ${first.input_responses}
              requestState: ${first.result.requestState?}
            envelope: { params: { inputResponses: { mcp-proctor-extra: { action: decline } } } }
            follow: false
            may_be_slow: true
            proves: mrtr.extra-responses-ignored
            response: { result: {} }
      - when: { variables: { first: { result: { inputRequests: { $length: { $min: 1 } } } } } }
        group:
          - *first-round
          - request: ${operation.method}
            params: ${operation.params}
            envelope: { params: { inputResponses: {}, requestState: "${first.result.requestState?}" } }
            follow: false
            may_be_slow: true
            invalid: true
            proves: mrtr.missing-input-asked-again
            response: { result: {} }
          - *first-round
          - for_each: ${first.result.inputRequests}
            as: asked
            limit: 1
            steps:
              - request: ${operation.method}
                params: ${operation.params}
                envelope: { params: { inputResponses: { "${asked.key}": 12345 }, requestState: "${first.result.requestState?}" } }
                follow: false
                may_be_slow: true
                invalid: true
                proves: mrtr.responses-validated
                any_of: &not-served
                  - error: {}
                  - result: { resultType: input_required }
                  - result: { isError: true }
      - when: { variables: { first: { result: { requestState: { $type: string } } } } }
        group:
          - *first-round
          - request: ${operation.method}
            params: ${operation.params}
            envelope: { params: { inputResponses: "${first.input_responses}", requestState: "mcp-proctor${first.result.requestState}" } }
            follow: false
            may_be_slow: true
            invalid: true
            proves: mrtr.state-integrity
            any_of: *not-served
          - when: { variables: { earlier: { $type: string, $not: "${first.result.requestState}" } } }
            request: ${operation.method}
            params: ${operation.params}
            envelope: { params: { inputResponses: "${first.input_responses}", requestState: "${earlier}" } }
            follow: false
            may_be_slow: true
            invalid: true
            proves: mrtr.state-bound-to-request
            any_of: *not-served
          - { value: "${first.result.requestState}", matches: { $capture: earlier } }
