name: capabilities/per-request
description: Each operation is tried with every capability of a client and then with none. One that asks for input gets partial ones too.
when: { revisions: modern }
steps:
  - for_each: operations
    as: operation
    limit: 30
    steps:
      - { request: "${operation.method}", params: "${operation.params}", anything: true, may_be_slow: true, save: able }
      - when: { variables: { able: { $not: &succeeds-by-asking { result: {}, asked: { $length: { $min: 1 } } } } } }
        request: ${operation.method}
        params: ${operation.params}
        envelope: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { $exact: {} } } } }
        anything: true
        may_be_slow: true
      - when: { variables: { able: *succeeds-by-asking } }
        for_each:
          - {}
          - { roots: {} }
          - { sampling: {} }
          - { elicitation: { form: {} } }
          - { elicitation: { url: {} }, sampling: { context: {} }, roots: {} }
          - { elicitation: {}, sampling: {}, roots: {} }
        as: declared
        steps:
          # The server may do without the input. If it cannot, there is one error for that.
          - request: ${operation.method}
            params: ${operation.params}
            envelope: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { $exact: "${declared}" } } } }
            follow: false
            may_be_slow: true
            proves: meta.missing-capability-error
            any_of:
              - error: { code: -32021 }
              - response: { result: {} }
---
name: capabilities/none-declared
description: A client that declares nothing is asked for nothing.
when: { revisions: legacy }
client: { capabilities: {} }
steps:
  - for_each: operations
    as: operation
    limit: 30
    steps:
      - { request: "${operation.method}", params: "${operation.params}", anything: true, may_be_slow: true }
  - { request: "${harmless}", anything: true }
---
name: capabilities/partly-declared
description: A server that uses a part of a capability meets a client that declares only the other parts.
when: { revisions: 2025-11-25 }
variables: { form: null, extra: null }
steps:
  - &each-call
    for_each: calls
    as: call
    limit: 30
    steps:
      - { request: tools/call, params: "${call}", anything: true, may_be_slow: true, save: seen }
      - for_each: seen.asked
        as: asked
        steps:
          - when: { variables: { asked: { params: { requestedSchema: {} } } } }
            value: ${asked}
            matches: { $capture: form }
          - when:
              variables:
                asked:
                  params:
                    $oneOf:
                      - mode: url
                      - tools: { $absent: false }
                      - toolChoice: { $absent: false }
                      - includeContext: { $oneOf: [thisServer, allServers] }
            value: ${asked}
            matches: { $capture: extra }
  - when: { variables: { extra: {} } }
    group:
      - { connect: plain, client: { capabilities: { elicitation: {}, sampling: {} } } }
      - *each-call
      - disconnect: plain
  - connect: main
  - when: { variables: { form: {} } }
    group:
      - { connect: without-forms, client: { capabilities: { elicitation: { url: {} }, roots: {} } } }
      - *each-call
