name: tools/valid-arguments
description: Each permitted tool is called with several sets of arguments that fit its schema.
when: { capabilities: [tools] }
steps:
  - for_each: samples.tools
    as: tool
    steps:
      - for_each: tool.valid
        as: arguments
        steps:
          - { tool: "${tool.name}", arguments: "${arguments}", may_be_slow: true, anything: true, save: call }
          - when: { variables: { call: { result: { isError: true } } } }
            value: ${call.result.isError}
            matches: true
            proves: tools.execution-error-in-result
          # The excepted errors speak of the request, or of what the client lacks or may not do, and not of the tool's work.
          - when:
              variables:
                call:
                  error:
                    code: { $not: { $oneOf: [-32600, -32601, -32602, -32020, -32021, -32022, -32042] } }
                    message: { $not: { $regex: "(?i)access denied|forbidden|unauthori[sz]ed|by policy" } }
            tool: ${tool.name}
            arguments: ${arguments}
            may_be_slow: true
            response: { result: {} }
            saying: the tool failed with the JSON-RPC error ${call.error.code}, which a model may never get to read
            proves: tools.execution-error-in-result
      - when: { variables: { tool: { valid: { $contains: { $length: 0 } } } } }
        tool: ${tool.name}
        arguments: { $absent: true }
        may_be_slow: true
        anything: true
        save: call
      # If the tool still works with `{}`, the missing member was the reason for a refusal.
      - when: { variables: { tool: { valid: { $contains: { $length: 0 } } }, call: { error: { code: { $oneOf: [-32600, -32602] } } } } }
        tool: ${tool.name}
        arguments: {}
        may_be_slow: true
        anything: true
  # After an announced change, only a new listing shows which schemas the results were bound by.
  - { when: { capabilities: [tools.listChanged] }, list: tools, anything: true }
---
name: tools/invalid-arguments
tags: [bad-input]
description: Arguments that lack what is required, or have a wrong type or value, make the call fail.
when: { capabilities: [tools] }
# Its steps are in harness/src/server/rust_suite/features/tool_arguments.rs.
---
name: tools/unknown-tool
description: A name that is not listed fails, even if it differs from a listed one only in letter case.
when: { capabilities: [tools] }
steps:
  - tool: mcp-proctor-no-such-tool
    any_of: &fails [{ error: {} }, { result: { isError: true } }]
    saying: calling a tool that is not listed gave a result without `isError`
    proves: tools.unknown-tool-refused
  - when: { revisions: 2025-11-25.. }
    for_each: samples.tools
    as: tool
    where: { read_only: true, other_case: { $type: string } }
    limit: 3
    proves: tools.name-case-sensitive
    steps:
      - { tool: "${tool.name}", arguments: "${tool.valid[0]}", may_be_slow: true, or_skip: the tool did not succeed }
      - tool: ${tool.other_case}
        arguments: ${tool.valid[0]}
        may_be_slow: true
        any_of: *fails
        saying: calling "${tool.other_case}" succeeded, although only "${tool.name}" is listed
---
name: tools/malformed-call
when: { capabilities: [tools] }
proves: tools.malformed-call-refused
steps:
  - for_each: [{ arguments: {} }, { name: 7, arguments: {} }]
    as: malformed
    steps:
      - request: tools/call
        params: ${malformed}
        invalid: true
        any_of: &fails [{ error: {} }, { result: { isError: true } }, { status: 400 }]
        saying: a call without a tool's name in `name` gave a result without `isError`
  - for_each: samples.tools
    as: tool
    where: { read_only: true }
    limit: 3
    steps:
      - tool: ${tool.name}
        arguments: not an object
        invalid: true
        may_be_slow: true
        any_of: *fails
        saying: calling "${tool.name}" with text in place of the `arguments` object succeeded
