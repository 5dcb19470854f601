name: a text comes back
cases:
  plain: { text: milk }
  accented: { text: crème }
steps:
  - tool: echo
    arguments: { text: "${text}" }
    result: { content: [{ text: "${text}" }] }
---
name: this one fails on purpose
steps:
  - tool: echo
    arguments: { text: milk }
    result: { content: [{ text: tea }] }
---
name: this one is for HTTP
when: { transports: [http] }
steps:
  - list: tools
