- id: sampling.deprecated
  binds: both
  level: should
  sections:
    2026-07-28: client/sampling
  says: Sampling is deprecated. New implementations leave it out, and existing ones call a model provider themselves.
  unobservable: The feature is still legal, and the wire does not show an implementation's age or plans.

- id: sampling.human-in-the-loop
  binds: client
  level: should
  sections:
    all: [client/sampling#user-interaction-model, client/sampling#security-considerations]
  says: A person can review, edit and refuse a sampling request, and review the answer before it goes back.
  unobservable: It concerns the host's user interface, which never shows on the wire.

- id: sampling.capability-declared
  binds: client
  level: must
  sections:
    all: client/sampling#capabilities
  says: A client that samples declares the `sampling` capability; from 2026-07-28, on each request.
  broken: the client served sampling without declaring the `sampling` capability
  help: add `sampling` to the client's capabilities

- id: sampling.declared-is-served
  binds: client
  level: unclear
  sections:
    ..2025-11-25: client/sampling#creating-messages
  says: A client that declares `sampling` handles `sampling/createMessage`, if only to refuse it.
  broken: the client declares `sampling` but does not know `sampling/createMessage`
  help: handle the method, or drop the capability

- id: sampling.tools-need-capability
  binds: server
  level: must
  sections:
    2025-11-25..: client/sampling#tools-in-sampling
  says: A server offers tools in a sampling request only to a client that declares `sampling.tools`.
  broken: the server sent `tools` or `toolChoice` to a client that did not declare `sampling.tools`
  help: check the capability, and sample without tools if it is missing

- id: sampling.undeclared-tools-refused
  binds: client
  level: must
  sections:
    2025-11-25..: [client/sampling#tools-in-sampling, schema#createmessagerequestparams]
  says: A client that has not declared `sampling.tools` refuses a request with `tools` or `toolChoice`.
  broken: the client served sampling with tools without declaring `sampling.tools`
  help: declare `sampling.tools`, or refuse such requests

- id: sampling.context-needs-capability
  binds: server
  level: should
  sections:
    2025-11-25..: client/sampling#capabilities
  says: A server avoids the `includeContext` values `thisServer` and `allServers`, especially if the client does not declare `sampling.context`.
  broken: the server asked for context from a client that did not declare `sampling.context`
  help: leave `includeContext` out

- id: sampling.tool-results-alone
  binds: server
  level: must
  sections:
    2025-11-25..: [client/sampling#tool-result-messages, client/sampling#security-considerations]
  says: A user message that has a tool result has nothing but tool results.
  broken: a sampling message mixes tool results with other content
  help: put the tool results in a message of their own

- id: sampling.tool-uses-answered
  binds: server
  level: must
  sections:
    2025-11-25..:
      - client/sampling#tool-use-and-result-balance
      - client/sampling#security-considerations
      - schema#toolresultcontent
  says: An assistant message with `tool_use` blocks is followed by a user message that has one `tool_result` for each of them, and no others.
  broken: the tool uses and tool results in a sampling request do not pair up
  help: follow each message that has `tool_use` blocks with a user message that has one `tool_result` for each, matched by `toolUseId`

- id: sampling.tool-choice-obeyed
  binds: client
  level: must
  sections:
    2025-11-25..: client/sampling#tool-choice-modes
  says: With `toolChoice` mode `required` the model uses a tool, and with `none` it uses none.
  broken: a sampling result goes against the request's `toolChoice`
  help: pass `toolChoice` on to the model

- id: sampling.tool-result-matches-schema
  binds: server
  level: should
  sections:
    2025-11-25..: schema#toolresultcontent
  says: The `structuredContent` of a tool result fits the `outputSchema` of the tool that was used.
  broken: a tool result in a sampling request breaks its tool's `outputSchema`
  help: send matching `structuredContent`, or correct the schema

- id: sampling.tool-meta-preserved
  binds: client
  level: should
  sections:
    2025-11-25..: [schema#toolusecontent, schema#toolresultcontent]
  says: A client keeps the `_meta` of tool uses and results when it passes them to the model again.
  unobservable: What the host gives its model does not cross the MCP connection.

- id: sampling.message-has-role-and-content
  binds: both
  level: must
  sections:
    2026-07-28: client/sampling#messages
  says: A sampling message has `content`, and a `role` that is `user` or `assistant`.
  broken: the {peer} sent a sampling message without content or a valid role
  help: set `role` and `content`; a system prompt belongs in `systemPrompt`

- id: sampling.messages-not-retained
  binds: client
  level: should
  sections:
    2026-07-28: client/sampling#messages
  says: A client does not keep one sampling request's messages for the next.
  broken: the client kept one sampling request's messages for the next
  help: give the model only the messages of the request at hand

- id: sampling.hints-in-order
  binds: client
  level: must
  sections:
    all: schema#modelpreferences
  says: A client goes through the model hints in their order.
  unobservable: A server does not know which models the client has to choose from.

- id: sampling.hints-respected
  binds: client
  level: should
  sections:
    all: [client/sampling#security-considerations, schema#modelpreferences, schema#modelhint]
  says: A client matches the model hints against parts of model names, and gives them more weight than the numeric priorities.
  unobservable: A server does not know which models the client has, and the client may substitute an equivalent.

- id: sampling.max-tokens-respected
  binds: client
  level: must
  sections:
    2026-07-28: client/sampling#sampling-parameters
  says: A client samples no more than `maxTokens`.
  broken: the client returned a sample far longer than `maxTokens`
  help: pass `maxTokens` on to the model

- id: sampling.rejection-error
  binds: client
  level: should
  sections:
    ..2025-11-25: client/sampling#error-handling
  says: When the user refuses a sampling request, the client answers with an error, for which it uses code -1.
  unobservable: A server cannot make the user refuse, or know that a refusal was behind an error.

- id: sampling.invalid-tool-messages-error
  binds: client
  level: should
  sections:
    2025-11-25: client/sampling#error-handling
  says: A request with a tool result missing, or mixed with other content, gets error -32602.
  broken: the client did not answer unpaired or mixed tool results with error -32602
  help: check the messages before sampling, and answer with -32602

- id: sampling.content-validated
  binds: both
  level: should
  sections:
    all: client/sampling#security-considerations
  says: Each side checks the content of the sampling messages that it receives.
  broken: the {peer} accepted a sampling message with malformed content
  help: validate the messages before using them
  unobservable:
    server: What a server does with a sampled message is its own business, so carrying on proves nothing.

- id: sampling.rate-limited
  binds: client
  level: should
  sections:
    all: client/sampling#security-considerations
  says: A client limits the rate of sampling requests.
  unobservable: No rate is given, and finding one would take a flood.

- id: sampling.sensitive-data-handled
  binds: both
  level: must
  sections:
    all: client/sampling#security-considerations
  says: Both sides treat sensitive data with due care.
  unobservable: What is sensitive, and how it is kept, is known only inside each side.

- id: sampling.tool-loop-bounded
  binds: both
  level: should
  sections:
    2025-11-25..: client/sampling#security-considerations
  says: Both sides limit the rounds of a tool loop.
  unobservable: No limit is given, so any number of rounds may be within it.
