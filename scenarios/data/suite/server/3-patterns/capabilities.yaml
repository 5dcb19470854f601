name: capabilities/per-request
description: Tools, prompts and resources are requested by a client that declares every capability, then none, and then some if they ask for input.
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
description: A tool that asks for forms, URLs or sampling with tools does not ask that of a client which declares only the other kinds.
when: { revisions: 2025-11-25 }
# Its steps are in harness/src/server/rust_suite/partial_capabilities.rs.
