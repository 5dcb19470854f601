mode: { page_size: 20 }
tools:
  - { name: "filler_${index}", count: 3, reply: { $repeat: { value: x, times: 10 } } }
---
steps:
  - on: tools/call
    nth: { $min: 3 }
    delay: { min: 5ms, p50: 10ms, p99: 40ms }
    sequence:
      - error: { code: -32603, message: busy }
      - reply: Snow
  - { on: any, sending: 404, status: 400, replace: { regex: a, with: [255] } }
