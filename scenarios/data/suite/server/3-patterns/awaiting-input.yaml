name: mrtr/rounds
description: A tool, prompt or resource that asks for input is sent extra, missing and malformed answers, and a `requestState` that is altered or not its own.
when: { revisions: modern }
# Its steps are in harness/src/server/rust_suite/patterns/input_rounds.rs.
