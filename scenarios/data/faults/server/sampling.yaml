name: samples-without-capability
description: Asks for sampling, whatever the client declared.
breaks: lifecycle.negotiated-capabilities-only
shows: '"method":"sampling/createMessage"'
when: { revisions: legacy }
steps:
  - { on: initialize, edit: { params: { capabilities: { sampling: {} } } } }
---
name: sampling-tools-not-declared
description: Offers tools to every client that samples.
breaks: sampling.tools-need-capability
shows: '"tools":['
when: { revisions: 2025-11-25 }
steps:
  - on: tools/call
    sending: sampling/createMessage
    edit: { params: { tools: [{ name: look_up, inputSchema: { type: object } }] } }
---
name: sampling-context-not-declared
description: Asks every client that samples to include context.
breaks: sampling.context-needs-capability
shows: '"includeContext":"allServers"'
when: { revisions: modern }
steps:
  - on: tools/call
    tool: ask_model
    sending: input_required
    edit_result: { inputRequests: { greeting: { params: { includeContext: allServers } } } }
---
name: tool-result-beside-text
description: Puts text in the message that holds a tool's result.
breaks: sampling.tool-results-alone
shows: '{"type":"text","text":"Go on."'
when: { revisions: 2025-11-25 }
steps:
  - on: tools/call
    sending: sampling/createMessage
    edit:
      params:
        messages:
          $append:
            - { role: assistant, content: [{ type: tool_use, id: one, name: look_up, input: {} }] }
            - { role: user, content: [{ type: tool_result, toolUseId: one, content: [] }, { type: text, text: Go on. }] }
---
name: only-first-tool-use-answered
description: In a tool loop, gives a result for the model's first use of a tool and forgets the others.
breaks: sampling.tool-uses-answered
shows: '{"role":"user","content":[{"type":"tool_result"'
when: { revisions: 2025-11-25.. }
steps:
  - on: tools/call
    tool: echo
    do:
      - ask:
          first:
            method: sampling/createMessage
            params:
              messages: [&question { role: user, content: { type: text, text: Look it up. } }]
              tools: &tools [{ name: look_up, inputSchema: { type: object } }]
              maxTokens: 100
      - ask:
          second:
            method: sampling/createMessage
            params:
              messages:
                - *question
                - { role: assistant, content: "${first.content}" }
                - { role: user, content: [{ type: tool_result, toolUseId: use-1, content: [] }] }
              tools: *tools
              maxTokens: 100
---
name: sampled-tool-result-breaks-schema
description: Gives the model a tool's result that does not fit that tool's output schema.
breaks: sampling.tool-result-matches-schema
shows: '"structuredContent":{}'
when: { revisions: 2025-11-25.. }
steps:
  - on: tools/call
    tool: echo
    ask:
      summary:
        method: sampling/createMessage
        params:
          messages:
            - { role: assistant, content: [{ type: tool_use, id: one, name: count, input: {} }] }
            - { role: user, content: [{ type: tool_result, toolUseId: one, content: [], structuredContent: {} }] }
          tools: [{ name: count, inputSchema: { type: object }, outputSchema: { type: object, required: [total] } }]
          maxTokens: 100
---
name: sampling-message-from-system
description: Gives a sampling message the role `system`.
breaks: sampling.message-has-role-and-content
shows: '"role":"system"'
when: { revisions: modern }
steps:
  - on: tools/call
    tool: ask_model
    sending: input_required
    edit_result: { inputRequests: { greeting: { params: { messages: { $each: { role: system } } } } } }
---
name: hangs-when-sampling-is-refused
description: Goes on waiting for the model after the client has refused.
breaks: jsonrpc.request-answered
shows: '"method":"tools/call"'
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: response, message: { error: { code: -1 } }, drop: true }
---
name: stalls-when-roots-change
description: Loses the request that follows a change of roots.
breaks: roots.server-survives-changes
shows: '"method":"ping"'
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: notifications/roots/list_changed, set: { changed: true } }
  - { on: request, when: { variables: { changed: true } }, set: { changed: false }, drop: true }
---
name: asks-for-roots-on-a-list
description: Asks any client for its roots when the prompts are listed.
breaks: lifecycle.negotiated-capabilities-only
shows: '"method":"roots/list"'
when: { revisions: legacy }
steps:
  - on: prompts/list
    do:
      - send: { jsonrpc: "2.0", id: "roots-${nth}", method: roots/list }
---
name: asks-for-roots-on-completion
description: Asks any client for its roots before it completes an argument.
breaks: lifecycle.negotiated-capabilities-only
shows: '"method":"roots/list"'
when: { revisions: legacy }
steps:
  - on: completion/complete
    do:
      - send: { jsonrpc: "2.0", id: "roots-${nth}", method: roots/list }
---
name: asks-for-roots-after-the-handshake
description: Asks any client for its roots a moment after the handshake.
breaks: lifecycle.negotiated-capabilities-only
shows: '"method":"roots/list"'
when: { revisions: legacy }
steps:
  - on: notifications/initialized
    do:
      - pass: true
      - delay: 300ms
      - send: { jsonrpc: "2.0", id: "roots-${nth}", method: roots/list }
---
name: elicits-without-looking
description: Sends a form, whatever the client declared.
breaks: lifecycle.negotiated-capabilities-only
shows: '"method":"elicitation/create"'
when: { revisions: 2025-06-18..2025-11-25 }
steps:
  - { on: initialize, edit: { params: { capabilities: { elicitation: { form: {} } } } } }
