name: input/answers
description: Each request for input is granted, refused and answered wrongly. The tool, prompt or resource answers in every case.
steps:
  - for_each: operations
    as: operation
    limit: 30
    steps:
      - request: ${operation.method}
        params: ${operation.params}
        answers:
          - { on: elicitation/create, params: { requestedSchema: {} }, reply: { action: accept, content: "${sample}" } }
          # Two uses at once, so that the next request has to pair each with its result.
          - on: sampling/createMessage
            params:
              tools: { $contains: { name: { $capture: offered } } }
              toolChoice: { $not: { mode: none } }
              messages: { $not: { $contains: { role: assistant } } }
            reply:
              role: assistant
              model: mcp-proctor
              stopReason: toolUse
              content:
                - { type: tool_use, id: use-1, name: "${offered}", input: {} }
                - { type: tool_use, id: use-2, name: "${offered}", input: {} }
        anything: true
        may_be_slow: true
        save: granted
      - when:
          revisions: legacy
          variables: { granted: { asked: { $contains: { method: { $oneOf: [sampling/createMessage, roots/list] } } } } }
        request: ${operation.method}
        params: ${operation.params}
        answers:
          - { on: sampling/createMessage, error: { code: -1, message: the user refused } }
          - { on: roots/list, error: { code: -32603, message: the roots could not be listed } }
        anything: true
        unanswered: jsonrpc.request-answered
        help: when the client answers your request with an error, catch it, and answer the original request
      - when: { variables: { granted: { asked: { $contains: { method: elicitation/create } } } } }
        group:
          # A modern server may ask again for as long as it likes, so any reply will do.
          - for_each: [decline, cancel]
            as: action
            steps:
              - request: ${operation.method}
                params: ${operation.params}
                answers: [{ on: elicitation/create, reply: { action: "${action}" } }]
                anything: true
                unanswered: elicitation.refusal-handled
                save: refused
              - value: ${refused}
                matches: { id: { $absent: false } }
                proves: elicitation.refusal-handled
                or_skip: the reply after a refused form could not be read
          - when: { revisions: legacy }
            request: ${operation.method}
            params: ${operation.params}
            answers: [{ on: elicitation/create, error: { code: -32603, message: the form could not be shown } }]
            anything: true
            unanswered: elicitation.refusal-handled
          - value: ${granted}
            matches:
              asked: { $contains: { params: { requestedSchema: { required: { $length: { $min: 1 } } } } } }
              result: { isError: { $not: true }, resultType: { $not: input_required } }
            or_skip: no form with a required field led to a result, so a wrong answer to one was not tried
          - request: ${operation.method}
            params: ${operation.params}
            answers:
              - on: elicitation/create
                params: { requestedSchema: { required: { $contains: { $capture: field } } } }
                # No kind of field takes this list.
                reply: { action: accept, content: { "${field}": [mcp-proctor-unfit] } }
            invalid: true
            may_be_slow: true
            anything: true
            save: unfit
          - when: { variables: { unfit: { result: { isError: { $not: true }, content: { $contains: &repeats { text: { $contains: mcp-proctor-unfit } } } } } } }
            value: ${unfit.result.content}
            matches: { $each: { $not: *repeats } }
            proves: elicitation.server-validates-answer
            saying: a required field was answered with the list ["mcp-proctor-unfit"], which the form rules out, and the result repeats it
          # Any other result may or may not have used the answer.
          - value: ${unfit}
            matches: { $oneOf: [{ error: {} }, { result: { isError: true } }, { result: { resultType: input_required } }] }
            proves: elicitation.server-validates-answer
            or_skip: the result does not show whether a wrong answer to the form was used
---
name: roots/list-changed
description: The server goes on after the client says that its roots have changed.
when: { revisions: legacy }
steps:
  - { notify: notifications/roots/list_changed, anything: true }
  - for_each: [1, 2]
    steps:
      - request: ${harmless}
        response: {}
        proves: roots.server-survives-changes
        unanswered: roots.server-survives-changes
