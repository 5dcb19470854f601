# A note in a café
name: a note can be read back
when: { revisions: 2025-06-18.., transports: [http], capabilities: [tools] }
variables: { word: &word milk }
steps:
  - tool: add_note
    arguments:
      text: |
        ${word} and
        bread
    within: 2s
    result: { structuredContent: { id: { $capture: id }, text: { $contains: *word } } }
  - request: resources/read
    params: { uri: "notes://${id}" }
    error: { code: { $oneOf: [-32002, -32602] }, message: { $regex: '^no' } }
