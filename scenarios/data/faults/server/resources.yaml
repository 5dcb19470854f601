name: resources/undeclared
breaks: resources.capability-declared
also: [tools.embedded-resources-capability, subscriptions.acknowledges-subset]
steps:
  - { on: [initialize, server/discover], edit_result: { capabilities: { resources: { $absent: true } } } }
---
name: resources/list-not-served
breaks: resources.list-served
steps:
  - { on: resources/list, error: { code: -32601, message: Method not found } }
---
name: resources/listed-after-a-read
breaks: resources.list-independent-of-connection
also: [resources.list-change-notified]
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
steps:
  - { on: resources/list, edit_result: { resources: { $append: [{ uri: "mock://gone", name: gone }] } } }
---
name: resources/change-unannounced
breaks: resources.list-change-notified
when: { revisions: legacy, transports: [http] }
mode: { lists_change: true }
steps:
  - { on: any, sending: notifications/resources/list_changed, drop: true }
---
name: resources/unsubscribe-not-served
breaks: resources.subscribe-served
when: { revisions: legacy }
steps:
  - { on: resources/unsubscribe, error: { code: -32601, message: Method not found } }
---
name: resources/update-unannounced
breaks: resources.update-notified
steps:
  - { on: start, set: { calls: 0 } }
  - { on: tools/call, tool: announce, set: { calls: "${nth}" } }
  - { on: resources/read, params: { uri: "mock://readme" }, reply: "Announced ${calls?} times" }
  - { on: any, sending: notifications/resources/updated, drop: true }
---
name: resources/unsubscribe-ignored
breaks: resources.update-only-when-subscribed
when: { revisions: legacy }
steps:
  - { on: resources/unsubscribe, reply: {} }
---
name: resources/uri-twice
breaks: resources.uri-unique
steps:
  - { on: resources/list, edit_result: { resources: { $append: [{ uri: "mock://readme", name: again }] } } }
---
name: resources/uri-without-scheme
breaks: resources.uri-valid
resources:
  - { uri: notes/today, reply: milk }
---
name: resources/unknown-is-empty
breaks: resources.not-found-error
steps:
  - { on: resources/read, params: { uri: { $regex: "^mock://readme." } }, reply: { contents: [] } }
---
name: resources/unknown-in-template-is-empty
breaks: resources.not-found-error
tags: [only-warning]
templates:
  - { uriTemplate: "mock://users/{id}", reply: { contents: [] } }
---
name: resources/unknown-in-template-is-internal-error
breaks: resources.not-found-error
steps:
  - { on: resources/read, params: { uri: { $regex: "^mock://notes/" } }, error: { code: -32603, message: Resource not found } }
---
name: resources/unknown-is-internal-error
breaks: resources.not-found-error
when: { revisions: legacy }
steps:
  - { on: resources/read, sending: { error: { code: -32002 } }, edit: { error: { code: -32603 } } }
---
name: resources/any-text-is-a-uri
breaks: resources.uri-validated
when: { revisions: legacy }
steps:
  - { on: resources/read, params: { uri: { $regex: " " } }, reply: { contents: [{ uri: "mock://readme", text: Hello }] } }
---
name: resources/blob-not-base64
description: One resource among dozens has raw bytes.
breaks: resources.binary-encoded
resources:
  - { uri: "mock://files/${index}", count: 60, reply: text }
steps:
  - on: resources/read
    params: { uri: "mock://files/37" }
    reply: { contents: [{ uri: "mock://files/37", blob: "%PDF-1.7 raw" }] }
---
name: resources/template-blob-not-base64
breaks: resources.binary-encoded
templates:
  - { uriTemplate: "mock://scans/{id}", reply: { contents: [{ uri: "${params.uri}", blob: "%PDF-1.7 raw" }] } }
