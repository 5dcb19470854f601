name: prompts/get
description: Each listed prompt is fetched with all its arguments, and with only the required ones.
when: { capabilities: [prompts] }
proves: prompts.listed-is-served
steps:
  - for_each: samples.prompts
    as: prompt
    limit: 200
    steps:
      - for_each: prompt.valid
        as: get
        steps:
          - { request: prompts/get, params: "${get}", may_be_slow: true, anything: true, save: got }
          - { when: { variables: { got: { result: {} } } }, value: "${got.error?}", matches: { $absent: true } }
          # Where a prompt takes arguments, -32602 may be about the values that we made up.
          - when:
              variables:
                got: { error: { $oneOf: [{ code: -32601 }, { message: { $regex: &not_found "(?i)unknown prompt|no such prompt|prompt (\\S+ )?not found" } }] } }
            group: &again
              - { list: prompts, result: { set: { $contains: "${prompt.name}" } }, or_skip: the prompt is no longer listed }
              - { request: prompts/get, params: "${get}", may_be_slow: true }
          - when:
              variables:
                got: { error: { code: -32602, message: { $not: { $regex: *not_found } } } }
                prompt: { valid: { $not: { $contains: { arguments: { $length: { $min: 1 } } } } } }
            group: *again
---
name: prompts/invalid-arguments
tags: [bad-input]
description: Each required argument is left out in turn. A server may ask for it instead of refusing.
when: { capabilities: [prompts] }
# Its steps are in harness/src/server/rust_suite/features/prompts.rs.
---
name: prompts/unknown-prompt
when: { capabilities: [prompts] }
# Its steps are in harness/src/server/rust_suite/features/prompts.rs.
