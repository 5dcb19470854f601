# A user's scenarios for the reference server. Each passes in both eras, over every transport.
name: text comes back
tags: [quick]
variables: { word: milk }
steps:
  - tool: echo
    arguments: { text: "${word}" }
    result: { content: [{ text: { $capture: heard } }] }
  - value: ${heard}
    matches: ${word}
---
name: a sum has its shape
steps:
  - tool: add
    arguments: { a: 2, b: 3 }
    within: 1m
    result:
      structuredContent:
        $valid: { type: object, additionalProperties: { type: number } }
        $contains: 5
---
name: set-up and clean-up frame the steps
setup:
  - tool: save_note
    arguments: { text: milk }
steps:
  - request: resources/read
    params: { uri: "mock://readme" }
    result: { contents: { $length: { $min: 1 } } }
  - tool: fail
    result: { isError: true }
cleanup:
  - list: tools
    result: { keys: { $contains: echo } }
---
name: input/the user is asked
answers:
  - on: elicitation/create
    reply: { action: accept, content: { name: Ada } }
steps:
  - tool: ask_user
    asked: [{ method: elicitation/create }]
    result: { content: [{ text: { $contains: Ada } }] }
---
name: input/the model is asked
steps:
  - tool: ask_model
    answers:
      - on: sampling/createMessage
        reply: { role: assistant, model: tiny, content: { type: text, text: Ahoy } }
    result: { content: [{ text: { $contains: Ahoy } }] }
---
name: input/the roots are asked for
answers:
  - on: roots/list
    reply: { roots: [{ uri: "file:///notes" }] }
steps:
  - tool: ask_roots
    result: { content: [{ text: { $contains: "file:///notes" } }] }
---
name: an unknown method is refused
steps:
  - request: acme/unknown
    error: { code: -32601 }
