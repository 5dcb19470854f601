name: echo shouts
steps:
  - tool: echo
    arguments: { text: hi }
    result: { content: [{ text: HI }] }
