name: stdio/text-at-exit
breaks: stdio.only-messages-on-stdout
shows: 'Goodbye'
when: { transports: [stdio] }
steps:
  - { on: end, send: Goodbye }
---
name: stdio/content-length
breaks: stdio.one-message-per-line
shows: 'Content-Length: 512'
when: { transports: [stdio] }
steps:
  - { on: tools/list, write: "Content-Length: 512\r\n\r\n" }
---
name: stdio/long-line-lost
breaks: stdio.reads-any-chunking
shows: '{"jsonrpc"'
when: { transports: [stdio] }
steps:
  - { on: request, text: { $length: { $min: 65536 } }, drop: true }
---
name: stdio/reads-one-line-at-a-time
description: Loses the pings that come while it is answering another.
breaks: stdio.reads-every-line
shows: '{"jsonrpc"'
when: { revisions: legacy, transports: [stdio] }
steps:
  - { on: ping, when: { variables: { busy: true } }, drop: true }
  - { on: ping, set: { busy: true }, delay: 5ms }
  - { on: ping, sending: response, set: { busy: false } }
---
name: stdio/never-exits
breaks: stdio.exits-when-stdin-closes
shows: '(closed)'
when: { transports: [stdio] }
steps:
  - { on: end, stall: true }
