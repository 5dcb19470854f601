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
name: stdio/never-exits
breaks: stdio.exits-when-stdin-closes
shows: '(closed)'
when: { transports: [stdio] }
steps:
  - { on: end, stall: true }
