name: banner-on-stdout
description: Prints a greeting on stdout at start-up.
breaks: stdio.only-messages-on-stdout
shows: 'Server starting on stdio'
when: { transports: [stdio] }
steps:
  - on: start
    send: Server starting on stdio
---
name: list-without-ttl
description: Leaves `ttlMs` out of the list of prompts.
breaks: caching.hints-present
shows: '"result":{'
when: { revisions: modern }
steps:
  - on: prompts/list
    edit_result: { ttlMs: { $absent: true } }
