name: schema/sampling-without-max-tokens
breaks: schema.request
shows: '"params":{"messages"'
when: { revisions: legacy }
steps:
  - { on: tools/call, sending: sampling/createMessage, edit: { params: { maxTokens: { $absent: true } } } }
---
name: schema/update-without-uri
breaks: schema.notification
shows: '"params":{}'
when: { revisions: legacy }
steps:
  - { on: tools/list, send: { jsonrpc: "2.0", method: notifications/resources/updated, params: {} } }
---
name: schema/null-cursor
breaks: schema.result
shows: '"nextCursor":null'
steps:
  - { on: resources/list, edit_result: { nextCursor: null } }
---
name: schema/input-request-without-max-tokens
breaks: schema.input-request
shows: '"params":{"messages"'
when: { revisions: modern }
steps:
  - { on: tools/call, tool: ask_model, sending: input_required, edit: { result: { inputRequests: { greeting: { params: { maxTokens: { $absent: true } } } } } } }
---
name: schema/refusal-without-versions
breaks: schema.error-data
shows: '"error":{"code":-32022'
when: { revisions: modern }
steps:
  - { on: request, sending: { error: { code: -32022 } }, edit: { error: { data: { $absent: true } } } }
---
name: schema/input-schema-without-type
breaks: schema.tool-schema-is-object
shows: '"inputSchema":{'
steps:
  - { on: tools/list, edit_result: { tools: { $at: { 0: { inputSchema: { type: { $absent: true } } } } } } }
---
name: schema/image-not-base64
breaks: schema.base64
shows: '"data":"data:image/png'
steps:
  - { on: tools/call, tool: echo, edit_result: { content: { $append: [ { type: image, mimeType: image/png, data: "data:image/png;base64,AAAA" } ] } } }
---
name: schema/base64-unpadded
breaks: schema.base64-canonical
shows: '"data":"AAAAAA"'
steps:
  - { on: tools/call, tool: echo, edit_result: { content: { $append: [ { type: image, mimeType: image/png, data: AAAAAA } ] } } }
---
name: schema/link-without-scheme
breaks: schema.uri
shows: '"uri":"my notes.txt"'
steps:
  - { on: tools/call, tool: echo, edit_result: { content: { $append: [ { type: resource_link, name: notes, uri: my notes.txt } ] } } }
---
name: schema/template-unclosed
breaks: schema.uri-template
shows: '"uriTemplate":"mock://notes/{id"'
steps:
  - { on: resources/templates/list, edit_result: { resourceTemplates: { $at: { 0: { uriTemplate: "mock://notes/{id" } } } } }
---
name: schema/uri-not-escaped
breaks: schema.uri-escaped
shows: '"uri":"mock://notes/é"'
steps:
  - { on: tools/call, tool: echo, edit_result: { content: { $append: [ { type: resource_link, name: notes, uri: "mock://notes/é" } ] } } }
---
name: schema/mime-type-without-subtype
breaks: schema.mime-type
shows: '"mimeType":"text"'
steps:
  - { on: resources/list, edit_result: { resources: { $at: { 0: { mimeType: text } } } } }
---
name: schema/priority-above-one
breaks: schema.priority
shows: '"priority":5'
steps:
  - { on: resources/list, edit_result: { resources: { $at: { 0: { annotations: { priority: 5 } } } } } }
---
name: schema/time-in-words
breaks: schema.timestamp
shows: '"lastModified":"yesterday"'
steps:
  - { on: resources/list, edit_result: { resources: { $at: { 0: { annotations: { lastModified: yesterday } } } } } }
---
name: schema/icon-size-in-words
breaks: schema.icon-size
shows: '"large"'
steps:
  - { on: tools/list, edit_result: { tools: { $at: { 0: { icons: [{ src: "https://icons.invalid/a.png", sizes: [large] }] } } } } }
---
name: schema/numbers-as-choices
breaks: schema.elicitation-choices
shows: '16'
when: { revisions: modern }
steps:
  - { on: tools/call, tool: ask_user, sending: input_required, edit: { result: { inputRequests: { name: { params: { requestedSchema: { properties: { size: { type: string, enum: [16, 32] } } } } } } } } }
---
name: icons/local-file
breaks: icons.safe-scheme
shows: '"src":"file:///icon.png"'
steps:
  - { on: tools/list, edit_result: { tools: { $at: { 0: { icons: [{ src: "file:///icon.png" }] } } } } }
