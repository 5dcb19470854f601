name: progress-token-null
description: Reports progress under a null token when the request has none.
breaks: progress.token-type
steps:
  - on: tools/call
    tool: count
    params: { _meta: { $not: { progressToken: { $absent: false } } } }
    send: { jsonrpc: "2.0", method: notifications/progress, params: { progressToken: null, progress: 1 } }
---
name: progress-token-shared
description: Gives two requests of its own the same token.
breaks: progress.token-unique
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
steps:
  - { on: tools/call, tool: count, sending: { params: { progress: 3 } }, edit: { params: { progress: 2 } } }
---
name: progress-falls-on-a-read
description: Counts down while it reads a resource.
breaks: progress.increases
when: { revisions: legacy, transports: [http] }
steps:
  - { on: resources/read, do: [{ progress: { progress: 2 } }, { progress: { progress: 1 } }] }
---
name: progress-token-as-text
description: Turns an integer token into a string.
breaks: progress.token-known
steps:
  - on: tools/call
    sending: notifications/progress
    replace: { regex: '"progressToken":(\d+)', with: '"progressToken":"$1"' }
---
name: progress-token-zero-replaced
description: Takes the token 0 for none, and makes one up.
breaks: progress.token-known
steps:
  - { on: tools/call, sending: { params: { progressToken: 0 } }, edit: { params: { progressToken: fallback } } }
---
name: progress-after-task
description: Reports progress for a task that has ended.
breaks: progress.task-keeps-token
also: [schema.result]
when: { revisions: 2025-11-25, transports: [stdio] }
steps:
  - on: tools/call
    tool: count
    params: { _meta: { progressToken: { $capture: token } } }
    set:
      task: { taskId: counting, status: working, createdAt: &time "2026-01-01T00:00:00Z", lastUpdatedAt: *time, ttl: null }
    do:
      - reply: { task: "${task}" }
      - notify:
          method: notifications/tasks/status
          params: { taskId: counting, status: completed, createdAt: *time, lastUpdatedAt: *time, ttl: null }
      - notify: { method: notifications/progress, params: { progressToken: "${token}", progress: 1 } }
---
name: progress-flood
description: Reports hundreds of steps at once.
breaks: progress.rate-limited
also: [progress.increases]
when: { transports: [stdio] }
steps:
  - on: tools/call
    tool: echo
    params: { _meta: { progressToken: { $capture: token } } }
    nth: 1
    set: { line: { $json: { jsonrpc: "2.0", method: notifications/progress, params: { progressToken: "${token}", progress: 1 } } } }
    write: { $repeat: { value: "${line}\n", times: 500 } }
---
name: progress-after-response
description: Reports its last step after the result.
breaks: progress.stops-after-completion
steps:
  - on: tools/call
    tool: count
    params: { _meta: { progressToken: { $capture: token } } }
    sending: result
    do:
      - pass: true
      - notify: { method: notifications/progress, params: { progressToken: "${token}", progress: 4 } }
