name: progress-token-null
description: Reports progress under a null token when the request has none.
breaks: progress.token-type
shows: '"progressToken":null'
steps:
  - on: tools/call
    tool: count
    params: { _meta: { $not: { progressToken: { $absent: false } } } }
    send: { jsonrpc: "2.0", method: notifications/progress, params: { progressToken: null, progress: 1 } }
---
name: progress-token-shared
description: Gives two requests of its own the same token.
breaks: progress.token-unique
shows: '"progressToken":"shared"'
when: { revisions: 2025-03-26, transports: [stdio] }
steps:
  - on: tools/call
    tool: count
    send:
      - { jsonrpc: "2.0", id: "a${nth}", method: ping, params: { _meta: { progressToken: shared } } }
      - { jsonrpc: "2.0", id: "b${nth}", method: ping, params: { _meta: { progressToken: shared } } }
---
name: progress-repeats
description: Reports the same value twice.
breaks: progress.increases
shows: '"progress":2'
steps:
  - { on: tools/call, tool: count, sending: { params: { progress: 3 } }, edit: { params: { progress: 2 } } }
---
name: progress-falls-on-a-read
description: Counts down while it reads a resource.
breaks: progress.increases
shows: '"progress":1'
when: { revisions: legacy, transports: [http] }
steps:
  - { on: resources/read, do: [{ progress: { progress: 2 } }, { progress: { progress: 1 } }] }
---
name: progress-token-as-text
description: Turns an integer token into a string.
breaks: progress.token-known
shows: '"progressToken":"'
steps:
  - on: tools/call
    sending: notifications/progress
    replace: { regex: '"progressToken":(\d+)', with: '"progressToken":"$1"' }
---
name: progress-token-zero-replaced
description: Takes the token 0 for none, and makes one up.
breaks: progress.token-known
shows: '"progressToken":"fallback"'
steps:
  - { on: tools/call, sending: { params: { progressToken: 0 } }, edit: { params: { progressToken: fallback } } }
---
name: progress-after-task
description: Reports progress for a task that has ended.
breaks: progress.task-keeps-token
shows: '"progressToken":"after-'
when: { revisions: 2025-11-25, transports: [stdio] }
steps:
  - { on: tools/call, params: { task: {}, _meta: { progressToken: { $capture: token } } }, set: { kept: "${token}" } }
  - on: tasks/result
    when: { variables: { kept: { $type: string } } }
    sending: result
    do:
      - pass: true
      - notify: { method: notifications/progress, params: { progressToken: "${kept}", progress: 1 } }
      - set: { kept: null }
---
name: progress-flood
description: Reports hundreds of steps at once.
breaks: progress.rate-limited
shows: '"progressToken":'
when: { transports: [stdio] }
steps:
  - on: tools/call
    tool: count
    sending: { method: notifications/progress, params: { progress: 3 } }
    nth: 1
    do:
      # Each of these makes four lines of one, by appending a digit to its value.
      - &multiply
        replace:
          regex: '(.*"progress":\d+)(.*\n)'
          with: "$${1}1$${2}$${1}2$${2}$${1}3$${2}$${1}4$${2}"
      - *multiply
      - *multiply
      - *multiply
      - *multiply
---
name: progress-after-response
description: Reports its last step after the result.
breaks: progress.stops-after-completion
shows: '"progressToken":'
steps:
  - on: tools/call
    tool: count
    params: { _meta: { progressToken: { $capture: token } } }
    sending: result
    do:
      - pass: true
      - notify: { method: notifications/progress, params: { progressToken: "${token}", progress: 4 } }
