name: completion/complete
description: Each argument of the prompts and templates is completed, from nothing and from a few beginnings.
when: { revisions: 2025-03-26.., capabilities: [completions] }
steps:
  - for_each: samples.completions
    as: completion
    limit: 200
    steps:
      - { request: completion/complete, params: "${completion}", may_be_slow: true, anything: true, save: got }
      - proves: completion.declared-is-served
        group:
          - { when: { variables: { got: { result: {} } } }, value: "${got.result}", matches: {} }
          - when: { variables: { got: { error: { code: -32601 } } } }
            request: completion/complete
            params: ${completion}
            may_be_slow: true
      - for_each: [a, "1", mcp-proctor]
        as: typed
        steps:
          - request: completion/complete
            params: ${completion}
            envelope: { params: { argument: { value: "${typed}" }, context: { $absent: true } } }
            may_be_slow: true
            anything: true
---
name: completion/without-capability
description: In 2024-11-05, which has no capability for it, a server may complete arguments or refuse to.
when: { revisions: 2024-11-05 }
steps:
  - for_each: samples.completions
    as: completion
    limit: 200
    steps:
      - { request: completion/complete, params: "${completion}", may_be_slow: true, anything: true }
---
name: completion/undeclared
description: A server that does not declare completions refuses `completion/complete`.
when: { revisions: 2025-03-26.., capabilities: ["!completions"] }
proves: completion.unsupported-error
steps:
  - for_each: samples.completions
    as: completion
    steps: &refused
      - { request: completion/complete, params: "${completion}", invalid: true, may_be_slow: true, anything: true, save: got }
      - { when: { variables: { got: { error: { code: -32601 } } } }, value: "${got.error.code}", matches: -32601 }
      - when: { variables: { got: { error: { code: { $not: -32601 } } } } }
        request: completion/complete
        params: ${completion}
        invalid: true
        may_be_slow: true
        error: { code: -32601 }
  - when: { variables: { samples: { completions: [] } } }
    for_each: [{ ref: { type: ref/prompt, name: mcp-proctor-no-such-prompt }, argument: { name: a, value: "" } }]
    as: completion
    steps: *refused
---
name: completion/invalid-request
when: { revisions: 2025-03-26.., capabilities: [completions] }
steps:
  - for_each: samples.completions
    as: completion
    limit: 1
    steps:
      - { request: completion/complete, params: "${completion}", may_be_slow: true, or_skip: the server refused the ordinary request that this test varies }
      - proves: completion.invalid-params-error
        group:
          - request: completion/complete
            params: { ref: { type: ref/prompt, name: mcp-proctor-no-such-prompt }, argument: { name: a, value: "" } }
            error: { code: -32602 }
            saying: completing for a prompt that does not exist did not give error -32602
          - request: completion/complete
            params: { ref: "${completion.ref}" }
            invalid: true
            error: { code: -32602 }
            saying: a request without `argument` did not give error -32602
      - for_each:
          - { words: an unknown `ref.type`, params: { ref: { type: ref/mcp-proctor } } }
          - { words: an object as `argument.value`, params: { argument: { value: { not: text } } } }
        as: flaw
        proves: completion.inputs-validated
        steps:
          - request: completion/complete
            params: ${completion}
            envelope: { params: "${flaw.params}" }
            invalid: true
            error: {}
            saying: a request with ${flaw.words} was not refused
