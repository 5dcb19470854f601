# Input-required results. The rules judge a retry; a client need not make one.
name: input/state-alone
description: The call is first answered with a requestState and no request for input.
when: { revisions: modern }
steps:
  - { on: tools/call, nth: 1, reply: { resultType: input_required, requestState: ' {"step": 1.0, "é": "a+b/=="} ' } }
expect:
  - carries_on: true
    shows: retries-after-a-state
---
name: input/state-is-kept
description: The call is answered with a requestState twice, and the second differs from the first.
proves: mrtr.state-echoed
when: { revisions: modern }
needs: [makes-one-call, retries-after-a-state]
steps:
  - { on: tools/call, nth: { $max: 2 }, reply: { resultType: input_required, requestState: "state-${nth}" } }
expect:
  - after: { result: { resultType: input_required } }
    never: { method: tools/call, kind: request, params: { requestState: { $absent: true } } }
    otherwise: the client called again without the requestState
    marks: /params
---
name: input/two-rounds
description: The server asks for all that the client declares, with a state and then without one.
when: { revisions: modern }
needs: takes-requests-for-input
steps:
  - on: tools/call
    when: { capabilities: [elicitation] }
    params:
      _meta:
        io.modelcontextprotocol/clientCapabilities:
          elicitation: { $oneOf: [{ form: {} }, { url: { $absent: true } }] }
    set:
      form:
        method: elicitation/create
        params:
          message: Who is there?
          requestedSchema: { type: object, properties: { name: { type: string, default: Ada } }, required: [name] }
  - { on: tools/call, when: { capabilities: [roots] }, set: { roots: { method: roots/list } } }
  - on: tools/call
    when: { capabilities: [sampling] }
    set:
      sample:
        method: sampling/createMessage
        params: { messages: [{ role: user, content: { type: text, text: Repeat the number 16180339. } }], maxTokens: 20 }
      next_sample:
        method: sampling/createMessage
        params: { messages: [{ role: user, content: { type: text, text: Repeat all that I have said. } }], maxTokens: 20 }
  - on: tools/call
    nth: 1
    reply:
      resultType: input_required
      requestState: first round
      inputRequests: { your name: "${form?}", Roots: "${roots?}", "0": "${sample?}" }
  - on: tools/call
    nth: 1
    reply: { resultType: input_required, inputRequests: { name: "${form?}", roots: "${roots?}", sample: "${next_sample?}" } }
expect:
  - given: { params: { inputResponses: { sample: {} } } }
    never: { params: { inputResponses: { sample: { content: { text: { $contains: "16180339" } } } } } }
    disproves: sampling.messages-not-retained
    marks: /params/inputResponses/sample/content/text
    otherwise: the second sample has a number that was only in the first request
