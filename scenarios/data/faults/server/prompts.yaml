name: prompts/undeclared
breaks: prompts.capability-declared
shows: '"prompts":['
steps:
  - { on: [initialize, server/discover], edit_result: { capabilities: { prompts: { $absent: true } } } }
---
name: prompts/list-not-served
breaks: prompts.list-served
shows: '"error":{"code":-32601'
steps:
  - { on: prompts/list, error: { code: -32601, message: Method not found } }
---
name: prompts/more-after-the-first-list
breaks: prompts.list-independent-of-connection
shows: '"name":"welcome_back"'
when: { revisions: modern, transports: [stdio] }
steps:
  - { on: prompts/list, nth: { $min: 2 }, edit_result: { prompts: { $append: [{ name: welcome_back }] } } }
---
name: prompts/listed-but-unknown
breaks: prompts.listed-is-served
shows: '"error":{"code":-32602'
steps:
  - { on: prompts/list, edit_result: { prompts: { $append: [{ name: gone }] } } }
---
name: prompts/change-unannounced
breaks: prompts.list-change-notified
shows: '"name":"extra"'
when: { revisions: legacy }
mode: { lists_change: true }
steps:
  - { on: any, sending: notifications/prompts/list_changed, drop: true }
---
name: prompts/name-twice
breaks: prompts.name-unique
shows: '"name":"describe"'
steps:
  - { on: prompts/list, edit_result: { prompts: { $append: [{ name: describe }] } } }
---
name: prompts/image-as-data-uri
breaks: prompts.media-encoded
shows: '"data":"data:image/png'
prompts:
  - name: look
    reply: { messages: [{ role: user, content: { type: image, mimeType: image/png, data: "data:image/png;base64,AAAA" } }] }
---
name: prompts/resource-without-contents
breaks: prompts.embedded-resource-complete
shows: '"resource":{"uri"'
prompts:
  - name: review
    reply: { messages: [{ role: user, content: { type: resource, resource: { uri: "mock://readme", mimeType: text/plain } } }] }
---
name: prompts/resource-without-mime-type
breaks: prompts.embedded-resource-mime-type
shows: '"resource":{"uri"'
prompts:
  - name: review
    reply: { messages: [{ role: user, content: { type: resource, resource: { uri: "mock://readme", text: Hello } } }] }
---
name: prompts/unknown-is-internal-error
breaks: prompts.unknown-prompt-error
shows: '"code":-32603'
steps:
  - { on: prompts/get, params: { name: { $regex: no-such } }, error: { code: -32603, message: KeyError } }
---
name: prompts/required-argument-not-checked
breaks: prompts.arguments-validated
shows: '"messages":['
steps:
  - { on: prompts/get, params: { name: greet, arguments: { name: { $absent: true } } }, reply: Say hello to undefined. }
---
name: prompts/listed-but-called-unknown
description: Says so in words, with a code of its own.
breaks: prompts.listed-is-served
shows: '"error":{"code":0'
steps:
  - { on: prompts/get, params: { name: describe }, error: { code: 0, message: "Unknown prompt: describe" } }
---
name: prompts/missing-argument-is-internal-error
breaks: prompts.arguments-validated
shows: '"code":-32603'
steps:
  - { on: prompts/get, params: { name: greet, arguments: { name: { $absent: true } } }, error: { code: -32603, message: "'name'" } }
---
name: prompts/crash-with-own-code
breaks: prompts.internal-error-code
shows: '"code":0'
steps:
  - { on: prompts/get, params: { name: describe }, error: { code: 0, message: internal error while rendering } }
