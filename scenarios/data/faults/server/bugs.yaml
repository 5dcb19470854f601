name: bugs/exception-as-tool-error
description: The SDK has turned a TypeError into a result.
breaks: bugs.unhandled-exception
shows: '"text":"Cannot read properties'
steps:
  - on: tools/call
    tool: echo
    reply: { isError: true, content: [{ type: text, text: "Cannot read properties of undefined (reading 'id')" }] }
---
name: bugs/exception-in-prompt
breaks: bugs.unhandled-exception
shows: '"message":"list index out of range"'
steps:
  - { on: prompts/get, sending: result, error: { code: -32603, message: list index out of range } }
---
name: bugs/resource-fails-without-a-word
breaks: bugs.hidden-exception
shows: '"message":"Internal error"'
mode: { builtin: true }
resources:
  - { uri: "mock://report", name: report }
steps:
  - { on: resources/read, params: { uri: "mock://report" }, error: { code: -32603, message: Internal error } }
---
name: bugs/exception-hidden
description: The SDK keeps the exception to itself.
breaks: bugs.hidden-exception
shows: '"text":"Error executing tool echo"'
steps:
  - { on: tools/call, tool: echo, reply: { isError: true, content: [{ type: text, text: Error executing tool echo }] } }
---
name: bugs/output-refused-by-sdk
breaks: bugs.invalid-output
shows: '"text":"Output validation error'
steps:
  - on: tools/call
    tool: add
    reply: { isError: true, content: [{ type: text, text: "Output validation error: 'sum' is a required property" }] }
---
name: bugs/error-as-success
breaks: bugs.failure-not-flagged
shows: '"text":"Error: the backend'
steps:
  - on: tools/call
    tool: fail
    edit_result: { isError: { $absent: true }, content: [{ type: text, text: "Error: the backend refused the connection" }] }
---
name: bugs/arguments-demanded
breaks: bugs.omitted-arguments-refused
shows: '"message":"arguments are missing"'
steps:
  - on: tools/call
    params: { name: media, arguments: { $absent: true } }
    error: { code: -32602, message: arguments are missing }
---
name: bugs/arguments-demanded-without-a-reason
breaks: bugs.omitted-arguments-refused
shows: bad call
steps:
  - { on: tools/call, params: { name: media, arguments: { $absent: true } }, error: { code: -32602, message: bad call } }
---
name: bugs/elicits-inline-in-modern
description: A tool still sends its question as a request, which its SDK refuses in the modern era.
breaks: bugs.fails-in-one-era
shows: '"message":"cannot send elicitation/create"'
tags: [any-revision]
when: { revisions: modern }
steps:
  - { on: tools/call, tool: ask_user, error: { code: -32600, message: cannot send elicitation/create } }
---
name: bugs/needs-a-session
description: A tool keeps its data in the session, which the modern era lacks.
breaks: bugs.fails-in-one-era
shows: '"text":"call initialize first"'
tags: [any-revision]
when: { revisions: modern }
steps:
  - { on: tools/call, tool: echo, reply: { isError: true, content: [{ type: text, text: call initialize first }] } }
---
name: bugs/dies-after-the-reply
breaks: bugs.process-died
shows: '"name":"media"'
when: { transports: [stdio] }
steps:
  - { on: tools/call, tool: media, sending: response, do: [{ pass: true }, { delay: 5ms }, { exit: 1 }] }
