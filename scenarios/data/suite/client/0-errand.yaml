# The errand is played first. A scenario that declares no tools gets these tools, and these steps after its own.
name: errand
description: A plain server. The client connects, lists the tools and calls one.
tools:
  - name: add_numbers
    description: Adds two numbers
    inputSchema:
      type: object
      properties: { a: { type: integer }, b: { type: integer } }
      required: [a, b]
    annotations: { readOnlyHint: true, openWorldHint: false }
  - name: echo
    description: Returns its text
    inputSchema: { type: object, properties: { text: { type: string } }, required: [text] }
    annotations: { readOnlyHint: true, openWorldHint: false }
steps:
  - { on: any, sending: priming, drop: true }
  - on: tools/call
    tool: add_numbers
    reply: { content: [{ type: text, text: { $json: { $sum: ["${arguments.a?}", "${arguments.b?}"] } } }] }
  - { on: tools/call, tool: echo, arguments: { text: { $type: string } }, reply: "${arguments.text}" }
  - { on: tools/call, tool: { $regex: "(?i)^(echo|add_numbers|other_.*)$" }, reply: done }
expect:
  - { carries_on: true, shows: reads-streams, when: { transports: [stdio, sse] } }
  - { then: { tool: add_numbers }, shows: calls-add_numbers }
  - { then: { method: subscriptions/listen }, shows: subscribes }
  - then: { params: { capabilities: { sampling: {} } } }
    shows: declares-sampling
  - then: { params: { capabilities: { sampling: { tools: {} } } } }
    shows: declares-tools-in-sampling
  - then: { params: { capabilities: { tasks: { requests: { sampling: { createMessage: {} } } } } } }
    shows: declares-sampling-as-a-task
  - then: { params: { _meta: { io.modelcontextprotocol/clientCapabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } } }
    shows: declares-tasks-extension
  - then: { params: { capabilities: { elicitation: { url: { $absent: true } } } } }
    shows: declares-only-forms
  - then: { params: { capabilities: { elicitation: { url: {} } } } }
    shows: declares-url-mode
  - then:
      params:
        _meta:
          io.modelcontextprotocol/clientCapabilities: { $oneOf: [{ roots: {} }, { sampling: {} }, { elicitation: {} }] }
    shows: takes-requests-for-input
  - after: { method: tools/call, kind: request }
    never: { method: tools/call, kind: request }
    shows: makes-one-call
  - when: { revisions: legacy, transports: [http] }
    after: { from: server, method: tools/call, kind: response }
    then: { http: DELETE }
    proves: http.session-deleted
    otherwise: the client had its result, and left with no DELETE
    may_be_slow: true
  - when: { revisions: legacy, transports: [http] }
    given: { response_headers: { mcp-session-id: { $capture: session } } }
    never: { printed: { $contains: "${session}" } }
    disproves: http.session-id-kept-safe
    at_most: note # the specification does not say what is secure
    marks: /response_headers/mcp-session-id
    otherwise: the client's output has the id that this header gave it
  - when: { transports: [stdio] }
    after: { method: tools/call, kind: request }
    then: { kind: close, broken: false }
    proves: stdio.shutdown-closes-stdin
    marks: /broken
    otherwise: the server was ended while its stdin was still open
    may_be_slow: true
  - when: { revisions: modern, transports: [stdio] }
    given: { from: client, kind: request, method: { $capture: first } }
    then: { method: { $allOf: [server/discover, "${first}"] } }
    marks: /method
    proves: versioning.stdio-discovers-first
    otherwise: the first request is not server/discover
---
name: errand/call-refused
description: The call gets an error, which shows whether the client's exit status reports a failure.
steps:
  - { on: tools/call, error: { code: -32603, message: the tool is out of order } }
expect:
  - { after: { method: tools/call, kind: response }, carries_on: false, shows: reports-failures }
---
name: errand/fewest-capabilities
description: The server declares tools, and nothing else.
marks: /result/capabilities
proves: lifecycle.base-protocol
mode: { without: [logging, list-changed] }
steps:
  - { on: [initialize, server/discover], edit_result: { instructions: { $absent: true } } }
