name: hosts/root-any-of
breaks: hosts.schema-root-combinator
tools:
  - { name: find, inputSchema: { type: object, anyOf: [{ required: [id] }, { required: [name] }] } }
---
name: hosts/array-without-items
breaks: hosts.array-without-items
tools:
  - { name: find, inputSchema: { type: object, properties: { tags: { type: array } } } }
---
name: hosts/boolean-property
breaks: hosts.boolean-property-schema
when: { revisions: modern }
steps:
  - { on: tools/list, edit_result: { tools: { $append: [{ name: find, inputSchema: { type: object, properties: { filter: true } } }] } } }
---
name: hosts/reference
breaks: hosts.schema-reference
tools:
  - { name: find, inputSchema: { type: object, properties: { id: { $ref: "#/$defs/Id" } }, $defs: { Id: { type: string } } } }
---
name: hosts/bracket-in-property
breaks: hosts.property-name-characters
tools:
  - { name: find, inputSchema: { type: object, properties: { "date<": { type: string } } } }
---
name: hosts/dot-in-name
breaks: hosts.tool-name-dot
tools:
  - { name: notes.find }
---
name: hosts/slash-in-name
breaks: hosts.tool-name-characters
when: { revisions: ..2025-06-18 }
tools:
  - { name: notes/find }
---
name: hosts/long-name
breaks: hosts.tool-name-over-64
tools:
  - { name: a123456789a123456789a123456789a123456789a123456789a123456789a123456789 }
