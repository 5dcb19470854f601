name: hosts/root-any-of
breaks: hosts.schema-root-combinator
shows: '"anyOf":['
tools:
  - { name: find, inputSchema: { type: object, anyOf: [{ required: [id] }, { required: [name] }] } }
---
name: hosts/array-without-items
breaks: hosts.array-without-items
shows: '"type":"array"'
tools:
  - { name: find, inputSchema: { type: object, properties: { tags: { type: array } } } }
---
name: hosts/boolean-property
breaks: hosts.boolean-property-schema
shows: '"filter":true'
when: { revisions: modern }
steps:
  - { on: tools/list, edit_result: { tools: { $append: [{ name: find, inputSchema: { type: object, properties: { filter: true } } }] } } }
---
name: hosts/reference
breaks: hosts.schema-reference
shows: '"$ref":"#/$defs/Id"'
tools:
  - { name: find, inputSchema: { type: object, properties: { id: { $ref: "#/$defs/Id" } }, $defs: { Id: { type: string } } } }
---
name: hosts/bracket-in-property
breaks: hosts.property-name-characters
shows: '"date<"'
tools:
  - { name: find, inputSchema: { type: object, properties: { "date<": { type: string } } } }
---
name: hosts/dot-in-name
breaks: hosts.tool-name-dot
shows: '"name":"notes.find"'
tools:
  - { name: notes.find }
---
name: hosts/slash-in-name
breaks: hosts.tool-name-characters
shows: '"name":"notes/find"'
when: { revisions: ..2025-06-18 }
tools:
  - { name: notes/find }
---
name: hosts/long-name
breaks: hosts.tool-name-over-64
shows: '"name":"a123456789a1'
tools:
  - { name: a123456789a123456789a123456789a123456789a123456789a123456789a123456789 }
---
name: hosts/array-among-types
description: The tool comes after a hundred others.
breaks: hosts.array-without-items
shows: '"type":["string","array"]'
tools:
  - { name: "before_${index}", count: 100 }
  - { name: find, inputSchema: { type: object, properties: { tags: { anyOf: [{ type: "null" }, { type: [string, array] }] } } } }
