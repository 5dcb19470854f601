# mcp-proctor baseline: known failures, which do not fail a run. An entry that passes does.
# Give each entry a `reason:`. --write-baseline keeps reasons, but not comments.
format: 1
known:
- scenario: echo shouts
  role: server
  revision: "2025-11-25"
  transport: stdio
- requirement: stdio.only-messages-on-stdout
  role: server
  revision: "2025-11-25"
  transport: stdio
