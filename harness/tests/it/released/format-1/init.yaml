# Scenarios for mcp-proctor, begun by `mcp-proctor init`. Edit them, and add your own.
# Objects match as subsets, and arrays exactly. Operators such as $type, $regex and $contains loosen a value.
format: 1
name: lists/tools
steps:
  - list: tools
    result:
      keys:
        $unordered:
          - echo
          - add
          - count
          - media
          - fail
          - ask_user
          - ask_model
          - ask_roots
          - route
          - wait
          - announce
          - save_note
          - test_simple_text
          - test_image_content
          - test_audio_content
          - test_embedded_resource
          - test_multiple_content_types
          - test_error_handling
          - test_tool_with_progress
          - test_tool_with_logging
          - test_logging_tool
          - test_reconnection
          - test_trigger_tool_change
          - test_trigger_prompt_change
          - test_sampling
          - test_missing_capability
          - test_elicitation
          - test_elicitation_sep1034_defaults
          - test_elicitation_sep1330_enums
          - test_streaming_elicitation
          - test_input_required_result_elicitation
          - test_input_required_result_sampling
          - test_input_required_result_list_roots
          - test_input_required_result_request_state
          - test_input_required_result_tampered_state
          - test_input_required_result_multiple_inputs
          - test_input_required_result_multi_round
          - test_input_required_result_capabilities
          - slow_compute
          - failing_job
          - protocol_error_job
          - confirm_delete
          - multi_input
          - test_tool_with_task
          - greet
          - job
---
format: 1
name: lists/prompts
steps:
  - list: prompts
    result:
      keys:
        $unordered:
          - greet
          - describe
          - test_simple_prompt
          - test_prompt_with_arguments
          - test_prompt_with_embedded_resource
          - test_prompt_with_image
          - test_input_required_result_prompt
---
format: 1
name: lists/resources
steps:
  - list: resources
    result:
      keys:
        $unordered:
          - "mock://readme"
          - "mock://pixel"
          - "test://static-text"
          - "test://static-binary"
          - "test://watched-resource"
---
format: 1
name: lists/templates
steps:
  - list: templates
    result: { keys: { $unordered: ["mock://notes/{id}", "test://template/{id}/data"] } }
---
format: 1
name: tools/echo
steps:
  - tool: echo
    arguments: { text: mcp-proctor }
    result: { content: [{ type: text, text: mcp-proctor }] }
---
format: 1
name: tools/add
steps:
  - tool: add
    arguments: { a: 1, b: 1 }
    result:
      content: [{ type: text, text: { $json: { sum: 2.0 } } }]
      structuredContent: { sum: 2.0 }
---
format: 1
name: tools/count
steps:
  - tool: count
    result: { content: [{ type: text, text: "1, 2, 3" }] }
---
format: 1
name: tools/media
steps:
  - tool: media
    result:
      content:
        - { type: text, text: "One of each:" }
        - { type: image, data: { $type: string }, mimeType: image/png }
        - { type: audio, data: { $type: string }, mimeType: audio/wav }
        - type: resource
          resource:
            uri: "mock://readme"
            mimeType: text/plain
            text: This is the mock server of mcp-proctor.
        - { type: resource_link, uri: "mock://readme", name: readme, mimeType: text/plain }
---
format: 1
name: tools/route
steps:
  - tool: route
    arguments: { region: mcp-proctor }
    result: { content: [{ type: text, text: { $json: { region: mcp-proctor } } }] }
---
format: 1
name: tools/wait
steps:
  - tool: wait
    arguments: { ms: 0 }
    result: { content: [{ type: text, text: Waited. }] }
---
format: 1
name: tools/announce
steps:
  - tool: announce
    result: { content: [{ type: text, text: Announced. }] }
---
format: 1
name: tools/job
steps:
  - tool: job
    result: { content: [{ type: text, text: Finished. }] }
---
format: 1
name: prompts/greet
steps:
  - request: prompts/get
    params: { name: greet, arguments: { name: "1" } }
    result: { messages: [{ role: user, content: { type: text, text: Say hello to 1. } }] }
---
format: 1
name: prompts/describe
steps:
  - request: prompts/get
    params: { name: describe, arguments: {} }
    result:
      messages:
        - { role: user, content: { type: text, text: Describe these. } }
        - { role: user, content: { type: image, data: { $type: string }, mimeType: image/png } }
        - { role: user, content: { type: audio, data: { $type: string }, mimeType: audio/wav } }
        - role: user
          content:
            type: resource
            resource:
              uri: "mock://readme"
              mimeType: text/plain
              text: This is the mock server of mcp-proctor.
---
format: 1
name: prompts/test_simple_prompt
steps:
  - request: prompts/get
    params: { name: test_simple_prompt, arguments: {} }
    result: { messages: [{ role: user, content: { type: text, text: A simple prompt. } }] }
---
format: 1
name: "resources/mock://readme"
steps:
  - request: resources/read
    params: { uri: "mock://readme" }
    result:
      contents:
        - uri: "mock://readme"
          mimeType: text/plain
          text: This is the mock server of mcp-proctor.
---
format: 1
name: "resources/mock://pixel"
steps:
  - request: resources/read
    params: { uri: "mock://pixel" }
    result: { contents: [{ uri: "mock://pixel", mimeType: image/png, blob: { $type: string } }] }
---
format: 1
name: "resources/test://static-text"
steps:
  - request: resources/read
    params: { uri: "test://static-text" }
    result:
      contents: [{ uri: "test://static-text", mimeType: text/plain, text: A static text. }]
