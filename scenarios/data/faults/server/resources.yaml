name: resources/undeclared
breaks: resources.capability-declared
shows: '"resources":['
steps:
  - { on: [initialize, server/discover], edit_result: { capabilities: { resources: { $absent: true } } } }
---
name: resources/list-not-served
breaks: resources.list-served
shows: '"error":{"code":-32601'
steps:
  - { on: resources/list, error: { code: -32601, message: Method not found } }
---
name: resources/listed-after-a-read
breaks: resources.list-independent-of-connection
shows: '"uri":"mock://notes/recent"'
when: { revisions: modern, transports: [stdio] }
steps:
  - { on: start, set: { has_read: false } }
  - { on: resources/read, set: { has_read: true } }
  - on: resources/list
    when: { variables: { has_read: true } }
    edit_result: { resources: { $append: [{ uri: "mock://notes/recent", name: recent }] } }
---
name: resources/listed-but-unknown
breaks: resources.listed-is-readable
shows: '"error":{"code":-32602'
steps:
  - { on: resources/list, edit_result: { resources: { $append: [{ uri: "mock://gone", name: gone }] } } }
---
name: resources/change-unannounced
breaks: resources.list-change-notified
shows: '"uri":"mock://extra"'
when: { revisions: legacy, transports: [http] }
mode: { lists_change: true }
steps:
  - { on: any, sending: notifications/resources/list_changed, drop: true }
---
name: resources/unsubscribe-not-served
breaks: resources.subscribe-served
shows: '"error":{"code":-32601'
when: { revisions: legacy }
steps:
  - { on: resources/unsubscribe, error: { code: -32601, message: Method not found } }
---
name: resources/update-unannounced
breaks: resources.update-notified
shows: '"text":"Announced'
steps:
  - { on: start, set: { calls: 0 } }
  - { on: tools/call, tool: announce, set: { calls: "${nth}" } }
  - { on: resources/read, params: { uri: "mock://readme" }, reply: "Announced ${calls?} times" }
  - { on: any, sending: notifications/resources/updated, drop: true }
---
name: resources/unsubscribe-ignored
breaks: resources.update-only-when-subscribed
shows: '"uri":"mock://'
when: { revisions: legacy }
steps:
  - { on: resources/unsubscribe, reply: {} }
---
name: resources/uri-twice
breaks: resources.uri-unique
shows: '"uri":"mock://readme"'
steps:
  - { on: resources/list, edit_result: { resources: { $append: [{ uri: "mock://readme", name: again }] } } }
---
name: resources/uri-without-scheme
breaks: resources.uri-valid
shows: '"uri":"notes/today"'
resources:
  - { uri: notes/today, reply: milk }
---
name: resources/unknown-is-empty
breaks: resources.not-found-error
shows: '"contents":[]'
steps:
  - { on: resources/read, params: { uri: { $regex: "^mock://readme." } }, reply: { contents: [] } }
---
name: resources/unknown-in-template-is-empty
breaks: resources.not-found-error
shows: '"contents":[]'
tags: [only-warning]
templates:
  - { uriTemplate: "mock://users/{id}", reply: { contents: [] } }
---
name: resources/unknown-in-template-is-internal-error
breaks: resources.not-found-error
shows: '"code":-32603'
steps:
  - { on: resources/read, params: { uri: { $regex: "^mock://notes/" } }, error: { code: -32603, message: Resource not found } }
---
name: resources/unknown-is-internal-error
breaks: resources.not-found-error
shows: '"code":-32603'
when: { revisions: legacy }
steps:
  - { on: resources/read, sending: { error: { code: -32002 } }, edit: { error: { code: -32603 } } }
---
name: resources/any-text-is-a-uri
breaks: resources.uri-validated
shows: '"result":{"contents"'
when: { revisions: legacy }
steps:
  - { on: resources/read, params: { uri: { $regex: " " } }, reply: { contents: [{ uri: "mock://readme", text: Hello }] } }
---
name: resources/blob-not-base64
description: One resource among dozens has raw bytes.
breaks: resources.binary-encoded
shows: '"blob":"%PDF'
resources:
  - { uri: "mock://files/${index}", count: 60, reply: text }
steps:
  - on: resources/read
    params: { uri: "mock://files/37" }
    reply: { contents: [{ uri: "mock://files/37", blob: "%PDF-1.7 raw" }] }
---
name: resources/template-blob-not-base64
breaks: resources.binary-encoded
shows: '"blob":"%PDF'
templates:
  - { uriTemplate: "mock://scans/{id}", reply: { contents: [{ uri: "${params.uri}", blob: "%PDF-1.7 raw" }] } }
---
name: resources/template-throws
description: A handler throws for what it does not have, and the SDK hides why.
breaks: resources.not-found-error
shows: '"code":-32603'
tags: [only-warning]
steps:
  - { on: resources/read, params: { uri: "mock://notes/mcp-proctor" }, error: { code: -32603, message: Error reading resource } }
---
name: resources/unknown-is-unexplained-failure
breaks: resources.not-found-error
shows: '"code":-32603'
when: { revisions: modern }
steps:
  - { on: resources/read, params: { uri: { $regex: "no-such|missing" } }, error: { code: -32603, message: Failed } }
---
name: resources/unknown-has-own-code
description: The code might stand for a refusal on principle.
breaks: resources.not-found-error
shows: '"code":1001'
tags: [only-warning]
steps:
  - { on: resources/read, params: { uri: { $regex: "no-such|missing" } }, error: { code: 1001, message: Refused } }
---
name: resources/crash-with-own-code
breaks: resources.internal-error-code
shows: '"code":500'
steps:
  - { on: resources/read, params: { uri: "mock://pixel" }, error: { code: 500, message: Internal Server Error } }
---
name: resources/unknown-is-bare-internal-error
breaks: resources.not-found-error
shows: '"code":-32603'
when: { revisions: modern }
steps:
  - { on: resources/read, params: { uri: { $regex: "no-such|missing" } }, error: { code: -32603, message: Internal error } }
