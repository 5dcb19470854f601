name: capabilities/per-request
description: Tools, prompts and resources are requested by a client that declares every capability, then none, and then some if they ask for input. Every other method is requested with none.
when: { revisions: modern }
steps:
  - for_each: operations
    as: operation
    limit: 30
    steps:
      - { request: "${operation.method}", params: "${operation.params}", anything: true, may_be_slow: true, save: able }
      - when: { variables: { able: { $not: &succeeds-by-asking { result: { isError: { $not: true } }, asked: { $length: { $min: 1 } } } } } }
        request: ${operation.method}
        params: ${operation.params}
        envelope: &nothing-declared { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { $exact: {} } } } }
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
          # The server may do without the input. If it cannot, there is one error for that, which a rule passes.
          - request: ${operation.method}
            params: ${operation.params}
            envelope: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { $exact: "${declared}" } } } }
            follow: false
            may_be_slow: true
            disproves: meta.missing-capability-error
            saying: the request succeeds if the client declares every capability, and gets another error than -32021 if it declares ${declared}
            any_of:
              - error: { code: -32021 }
              - response: { result: {} }
  - for_each: requests
    as: request
    where: { method: { $not: { $oneOf: [tools/call, prompts/get, resources/read] } } }
    steps:
      - { request: "${request.method}", envelope: *nothing-declared, anything: true }
  - for_each: samples.prompts
    as: prompt
    limit: 9
    steps:
      - { request: prompts/get, params: "${prompt.valid[0]}", envelope: *nothing-declared, anything: true, may_be_slow: true }
  - for_each: samples.expanded
    as: uri
    limit: 9
    steps:
      - { request: resources/read, params: { uri: "${uri}" }, envelope: *nothing-declared, anything: true, may_be_slow: true }
  - when: { capabilities: [completions] }
    for_each: samples.completions
    as: completion
    limit: 9
    steps:
      - { request: completion/complete, params: "${completion}", envelope: *nothing-declared, anything: true }
---
name: capabilities/none-declared
description: A client that declares nothing is asked for nothing, whichever method it calls.
when: { revisions: legacy }
client: { capabilities: {} }
steps:
  - for_each: requests
    as: request
    where: { method: { $not: { $oneOf: [tools/call, prompts/get, resources/read] } } }
    steps:
      - { request: "${request.method}", anything: true }
  - when: { capabilities: [logging] }
    group:
      - { request: logging/setLevel, params: { level: info }, anything: true }
  - for_each: calls
    as: call
    limit: 30
    steps:
      - { request: tools/call, params: "${call}", anything: true, may_be_slow: true }
  - for_each: samples.prompts
    as: prompt
    limit: 30
    steps:
      - { request: prompts/get, params: "${prompt.valid[0]}", anything: true, may_be_slow: true }
  - for_each: resources
    as: resource
    limit: 9
    steps:
      - { request: resources/read, params: { uri: "${resource.uri}" }, anything: true, may_be_slow: true }
  - for_each: samples.expanded
    as: uri
    limit: 9
    steps:
      - { request: resources/read, params: { uri: "${uri}" }, anything: true, may_be_slow: true }
  - for_each: samples.completions
    as: completion
    limit: 9
    steps:
      - { request: completion/complete, params: "${completion}", anything: true }
  - when: { capabilities: [resources.subscribe] }
    for_each: resources
    as: resource
    limit: 1
    steps:
      - { request: resources/subscribe, params: { uri: "${resource.uri}" }, anything: true }
      - { request: resources/unsubscribe, params: { uri: "${resource.uri}" }, anything: true }
  - for_each: [1, 2]
    steps:
      - { request: "${harmless}", anything: true }
---
name: capabilities/partly-declared
description: A server that asks a capable client for input is met by clients that declare nothing, or only other kinds of input.
when: { revisions: legacy }
# Its steps are in harness/src/server/rust_suite/patterns/partial_capabilities.rs.
