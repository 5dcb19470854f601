name: sse/crlf
description: Lines of a stream end with CRLF.
proves: sse.client-reads-any-legal-stream
when: { transports: [http, sse] }
needs: reads-streams
mode: { replies: sse }
steps:
  - on: request
    sending: any
    do:
      - replace: { regex: "\n", with: "\r\n" }
---
name: sse/cr
description: Lines of a stream end with CR alone.
proves: sse.client-reads-any-legal-stream
when: { transports: [http, sse] }
needs: reads-streams
mode: { replies: sse }
steps:
  - on: request
    sending: any
    do:
      - replace: { regex: '\n\n\z', with: "\r\r:\r" }
      - replace: { regex: "\n", with: "\r" }
expect:
  # The specification only links to the standard that allows this.
  - { carries_on: true, at_most: unclear }
---
name: sse/byte-order-mark
description: A stream starts with a byte-order mark.
proves: sse.client-reads-any-legal-stream
when: { transports: [http] }
needs: reads-streams
mode: { replies: sse }
steps:
  - on: request
    sending: any
    do:
      - sse: { event: { $absent: true }, id: { $absent: true } }
      - replace: { regex: '\A', with: [239, 187, 191] }
expect:
  # The specification only links to the standard that allows this.
  - { carries_on: true, at_most: unclear }
---
name: sse/comments
description: Streams have comments, unknown fields, and events with no data.
proves: sse.client-reads-any-legal-stream
when: { transports: [http, sse] }
needs: reads-streams
mode: { replies: sse }
steps:
  - on: request
    sending: any
    do:
      - replace: { regex: '\A', with: ": keep-alive\n\nretry: 500\n\n:\nexample: field\n" }
---
name: sse/bare-events
description: Events have no type, no id and no space after the colon.
proves: sse.client-reads-any-legal-stream
when: { transports: [http, sse] }
needs: reads-streams
mode: { replies: sse }
steps:
  - on: request
    sending: any
    do:
      - sse: { event: { $absent: true }, id: { $absent: true } }
      - replace: { regex: '\Adata: ', with: "data:" }
---
name: sse/multi-line-data
description: The data of each event is spread over several lines.
proves: sse.client-reads-any-legal-stream
when: { transports: [http, sse] }
needs: reads-streams
mode: { replies: sse }
steps:
  - on: request
    sending: any
    do:
      - replace: { regex: '"jsonrpc":"2.0",', with: "\ndata: \"jsonrpc\":\"2.0\",\ndata:  " }
---
name: sse/split-events
description: Each event comes in several pieces, with a pause after the first.
proves: sse.client-reads-any-legal-stream
when: { transports: [http] }
needs: reads-streams
mode: { replies: sse }
steps:
  - on: request
    sending: any
    do:
      - sse: { event: { $absent: true }, id: { $absent: true } }
      - write: 'data: {"jsonrpc":"2.0",'
      - delay: 30ms
      - replace: { regex: '\Adata: \{"jsonrpc":"2.0",', with: "" }
      - pieces: 7
---
name: sse/priming-event
description: Each stream opens with an event that has an id and empty data.
when: { revisions: 2025-11-25, transports: [http] }
needs: reads-streams
mode: { replies: sse }
steps:
  - { on: any, sending: priming, pass: true }
expect:
  - { after: { from: server, kind: other }, carries_on: true, proves: sse.client-reads-any-legal-stream, shows: reads-priming-events }
