# What the specification allows, but real hosts reject. Each `source` is a report of the failure.

- id: hosts.schema-root-combinator
  binds: server
  level: note
  sections:
    all: server/tools#tool
  source: https://github.com/makenotion/notion-mcp-server/issues/340
  says: Model APIs refuse `oneOf`, `anyOf` and `allOf` at the root of an `inputSchema`, so hosts drop the tool or fail every request.
  broken: a tool's `inputSchema` has `oneOf`, `anyOf` or `allOf` at its root, which some hosts reject
  help: make the root a plain object, and move the alternatives into a property or into separate tools

- id: hosts.array-without-items
  binds: server
  level: note
  sections:
    all: server/tools#tool
  source: https://github.com/microsoft/vscode/issues/246119
  says: VS Code refuses a tool whose `inputSchema` has an array without `items`.
  broken: a tool's `inputSchema` has an array without `items`, which some hosts reject
  help: describe the elements in `items`

- id: hosts.boolean-property-schema
  binds: server
  level: note
  sections:
    2026-07-28: server/tools#tool
  source: https://github.com/anomalyco/opencode/issues/49464
  says: From 2026-07-28 a property's schema may be `true` or `false`, but some hosts then discard the whole list of tools.
  broken: a tool's schema describes a property with a bare boolean, which some hosts reject
  help: write {} for a property that takes any value

- id: hosts.schema-reference
  binds: server
  level: note
  sections:
    all: server/tools#tool
  source: https://github.com/github/copilot-cli/issues/1876
  says: Some hosts do not resolve `$ref` in an `inputSchema`, and so cannot build the arguments.
  broken: a tool's `inputSchema` uses `$ref`, which some hosts do not resolve
  help: replace each `$ref` with the definition that it points to, unless that is recursive

- id: hosts.property-name-characters
  binds: server
  level: note
  sections:
    all: server/tools#tool
  source: https://github.com/twilio-labs/mcp/issues/58
  says: Anthropic's API takes only argument names of 1 to 64 ASCII letters, digits, `_`, `.` and `-`. A single name outside that rule makes every request fail.
  broken: a tool has an argument whose name some hosts reject
  help: rename the argument, with at most 64 letters, digits, `_` and `-`

- id: hosts.tool-name-dot
  binds: server
  level: note
  sections:
    ..2025-06-18: server/tools#tool
    2025-11-25..: server/tools#tool-names
  source: https://github.com/openai/codex/issues/8174
  says: Model APIs refuse a dot in a tool's name, and not every host replaces it.
  broken: a tool's name has a dot, which some hosts reject
  help: use `_` or `-` in place of the dot

- id: hosts.tool-name-characters
  binds: server
  level: note
  sections:
    ..2025-06-18: server/tools#tool
  source: https://github.com/openai/codex/issues/8174
  says: These revisions allow any tool name, but model APIs take only ASCII letters, digits, `_` and `-`.
  broken: a tool's name has a space, slash or other character that some hosts reject
  help: use only letters, digits, `_` and `-`

- id: hosts.tool-name-over-64
  binds: server
  level: note
  sections:
    ..2025-06-18: server/tools#tool
    2025-11-25..: server/tools#tool-names
  source: https://github.com/openai/codex/issues/1289
  says: Model APIs limit a tool's name to 64 characters, which includes any prefix that the host adds.
  broken: a tool's name is longer than 64 characters, which some hosts reject
  help: shorten the name, and leave room for the host's prefix
