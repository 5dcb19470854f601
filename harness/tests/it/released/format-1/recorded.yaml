# Scenarios for mcp-proctor, written from a recording. They call the tools that were called in it.
# Values that looked volatile are loosened with $type and $regex. Loosen any others that change from run to run.
format: 1
name: stdio
client: { capabilities: {} }
steps:
  - tool: echo
    arguments: { text: hi }
    result: { content: [{ type: text, text: hi }] }
