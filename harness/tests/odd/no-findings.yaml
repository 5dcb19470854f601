# These must not even get a warning or a note.
name: empty pages and an empty cursor
steps:
  - { on: prompts/list, params: { cursor: "" }, reply: { prompts: [], nextCursor: last } }
  - { on: prompts/list, params: { cursor: last }, reply: { prompts: [{ name: describe }] } }
  - { on: prompts/list, params: { cursor: { $not: { $absent: false } } }, reply: { prompts: [], nextCursor: "" } }
