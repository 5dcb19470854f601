name: words are counted
steps:
  - tool: measure_text
    arguments: { text: two words }
    result:
      structuredContent: { characters: 9, words: 2 }
---
name: the counter goes up
steps:
  - tool: increment_counter
  - request: resources/read
    params: { uri: "peer://counter" }
    result:
      contents: [{ text: "1" }]
---
name: progress is reported
steps:
  - tool: report_progress
    params: { _meta: { progressToken: 1 } }
    notifications: { $length: 3, $each: { method: notifications/progress } }
