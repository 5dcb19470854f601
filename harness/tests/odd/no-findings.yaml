# These must not even get a warning or a note.
name: a tool with a schema that only looks like trouble for hosts
mode: { builtin: true }
tools:
  - name: find
    description: Finds notes.
    inputSchema: { type: object, properties: { anyOf: { type: array, items: { type: string } } } }
