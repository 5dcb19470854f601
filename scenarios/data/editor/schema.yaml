# What `mcp-proctor schema` prints. A test validates every shipped scenario with it, so add each new key here too.
$schema: http://json-schema.org/draft-07/schema#
title: A document of an mcp-proctor scenario file
type: object
if:
  anyOf:
    - { required: [steps], properties: { steps: { required: [on], contains: { required: [on] } } } }
    - required: [expect]
    - required: [mode]
    - required: [tools]
    - required: [prompts]
    - required: [resources]
    - required: [templates]
then: { $ref: "#/definitions/script" }
else:
  if: { anyOf: [{ required: [name] }, { required: [steps] }, { required: [cases] }] }
  then: { $ref: "#/definitions/scenario" }
  else: { $ref: "#/definitions/shared" }

definitions:
  scenario:
    required: [name, steps]
    additionalProperties: false
    properties:
      format: &format { const: 1, description: The version of the language }
      name: &name { type: string, description: "The name in reports, in baselines and for --only" }
      description: &text { type: string }
      tags: &tags { $ref: "#/definitions/words", description: For --tag }
      proves: &proves { type: string, description: The id of the requirement that the expectations test }
      when: &when { $ref: "#/definitions/when" }
      variables: &variables { type: object, additionalProperties: &template { $ref: "#/definitions/template" } }
      cases:
        description: Each row is a test of its own, with these variables
        type: object
        minProperties: 1
        additionalProperties: { type: [object, "null"], additionalProperties: *template }
      include: &include { $ref: "#/definitions/words", description: "Files whose shared parts apply here, from this file's folder" }
      define: &define { type: object, additionalProperties: { $ref: "#/definitions/steps" }, description: "Steps by name, for `use`" }
      answers: &answers { $ref: "#/definitions/answers" }
      timeout: &timeout { $ref: "#/definitions/time", description: How long to wait for each reply }
      client: &client { $ref: "#/definitions/client" }
      setup: { $ref: "#/definitions/steps", description: Steps that come first }
      steps: { $ref: "#/definitions/steps", description: "Played in order, until one fails" }
      cleanup: { $ref: "#/definitions/steps", description: "Steps that come last, even after a failure" }
      weight: { type: integer, minimum: 1, description: "Its share of the load in `bench`" }

  shared:
    description: What every scenario shares, in this file and in those that include it
    minProperties: 1
    additionalProperties: false
    properties:
      format: *format
      include: *include
      variables: *variables
      define: *define
      setup: { $ref: "#/definitions/steps", description: Steps that come first in each scenario }
      cleanup: { $ref: "#/definitions/steps", description: Steps that come last in each scenario }

  words: { type: [string, array], items: *text }
  time: { type: string, pattern: '^\s*[0-9]', examples: [200ms, 2s] }
  steps: { type: array, minItems: 1, items: { $ref: "#/definitions/step" } }

  when:
    description: Where this applies
    type: object
    additionalProperties: false
    properties:
      revisions: { type: [string, array], items: *text, examples: [legacy, modern, 2025-06-18.., ..2025-11-25] }
      transports: { anyOf: [&transport { enum: [stdio, memory, http, sse] }, { type: array, items: *transport }] }
      capabilities: { $ref: "#/definitions/words", description: "Capabilities that must be declared, or with ! in front must not be" }
      tools: { $ref: "#/definitions/words", description: Tools that the server lists }
      variables: { type: object, additionalProperties: &pattern { $ref: "#/definitions/pattern" } }
      otherwise: { type: string, description: The reason for skipping }

  client:
    description: Gives the scenario its own connection, opened with these options
    type: object
    additionalProperties: false
    properties:
      capabilities: *template
      handshake: { type: boolean, description: With false the steps open the session }
      listen: { type: boolean, description: With false no GET stream is opened }

  answers:
    description: Answers to the server's requests for input, in any revision
    anyOf: [&answer { $ref: "#/definitions/answer" }, { type: array, items: *answer }]

  answer:
    type: object
    required: [on]
    oneOf: [{ required: [reply] }, { required: [error] }]
    additionalProperties: false
    properties:
      on: { type: string, examples: [elicitation/create, sampling/createMessage, roots/list] }
      params: *pattern
      reply: *template
      error: *template

  expectation:
    type: object
    additionalProperties: false
    properties: &expecting
      result: { $ref: "#/definitions/pattern", description: A pattern for the result }
      error: { $ref: "#/definitions/pattern", description: A pattern for the error }
      response: { $ref: "#/definitions/pattern", description: A pattern for the whole response }
      status: { $ref: "#/definitions/pattern", description: A pattern for the HTTP status }
      response_headers: { $ref: "#/definitions/pattern", description: A pattern for the HTTP headers }
      body: { $ref: "#/definitions/pattern", description: A pattern for the HTTP body }
      notifications: { $ref: "#/definitions/pattern", description: A pattern for the notifications that came meanwhile }
      asked: { $ref: "#/definitions/pattern", description: A pattern for the list of requests for input }
      no_reply: { type: boolean, description: No response may come }
      anything: { type: boolean, description: Any reply will do }
      any_of: { anyOf: [&expectation { $ref: "#/definitions/expectation" }, { type: array, items: *expectation }] }

  step:
    type: object
    additionalProperties: false
    oneOf:
      - required: [request]
      - required: [tool]
      - required: [list]
      - required: [task]
      - required: [notify]
      - required: [send]
      - required: [http]
      - required: [await]
      - required: [cancel]
      - required: [notification]
      - required: [receive]
      - required: [silence]
      - required: [for_each, steps]
      - required: [parallel]
      - required: [group]
      - required: [use]
      - required: [value, matches]
      - required: [wait]
      - required: [connect]
      - required: [disconnect]
      - required: [instance]
    dependencies: { arguments: [tool], as: [for_each], where: [for_each], limit: [for_each], matches: [value], with: [use] }
    properties:
      <<: *expecting
      request: { type: string, description: Sends a request with this method }
      tool: { type: string, description: Calls this tool }
      list:
        description: Reads every page of a list
        anyOf: [{ enum: [tools, prompts, resources, templates, tasks] }, { type: string, pattern: '\$\{' }]
      task: { type: string, description: Follows the task with this id to its end }
      notify: { type: string, description: Sends a notification with this method }
      send: { $ref: "#/definitions/template", description: "Sends text, bytes or JSON as it is" }
      http: { type: string, description: Sends an HTTP request with this method }
      await: { type: string, description: Waits for the background step with this label }
      cancel: { type: string, description: Cancels the background step with this label }
      notification: { type: string, description: Waits for a notification with this method }
      receive: { $ref: "#/definitions/pattern", description: Waits for a matching message }
      silence: { type: [boolean, string, object], description: Checks that the server has sent no such message }
      for_each: { description: Repeats steps for each item of a variable or a list }
      parallel: { $ref: "#/definitions/steps", description: Sends them all before waiting for any }
      group: { $ref: "#/definitions/steps", description: Steps that share a condition }
      use: { type: string, description: "Plays the steps that have this name under `define`" }
      with: { type: object, additionalProperties: *template, description: Variables for those steps }
      value: { $ref: "#/definitions/template", description: A value to compare with `matches` }
      wait: { $ref: "#/definitions/time", description: Waits this long }
      connect: { type: string, description: Switches to the connection with this name }
      disconnect: { type: string, description: Closes the connection with this name }
      instance: { type: [integer, string], description: "Switches to this `--replica`, or with `restart` restarts the server" }
      when: *when
      proves: *proves
      timeout: *timeout
      disproves: { type: string, description: "The id of a requirement that the step can fail, but not pass" }
      saying: { type: string, description: What a finding says in place of what was expected and found }
      help: { type: string, description: What a finding says in place of the requirement's help }
      variation:
        description: Says that the request is a legal variation of a plain one
        type: object
        required: [with]
        additionalProperties: false
        properties: { with: *text, at: *text }
      or_skip: { type: string, description: "Makes the step a precondition, and gives the reason for skipping" }
      arguments: *template
      params: { $ref: "#/definitions/pattern", description: The message's parameters }
      path: *text
      content: *template
      as: { type: string, description: The variable that holds each item }
      where: *pattern
      limit: &count { type: integer, minimum: 0 }
      steps: { $ref: "#/definitions/steps" }
      matches: *pattern
      client: *client
      answers: *answers
      envelope: { $ref: "#/definitions/template", description: Edits the whole message }
      headers: { $ref: "#/definitions/template", description: Edits the HTTP headers }
      spelling:
        anyOf:
          - &spelling { enum: [spaced, escaped, reversed, trailing-space, crlf, pieces, split, title-case] }
          - { type: array, items: *spelling }
      invalid: { type: boolean, description: The step breaks the protocol on purpose }
      background: { type: string, description: Goes on without waiting; the label is for `await` and `cancel` }
      follow: { type: boolean, description: With false an input-required result is the reply and is not answered }
      interrupt: { type: boolean, description: "Drops the stream of a legacy reply, and resumes it" }
      may_be_slow: { type: boolean, description: A reply that takes too long skips the block }
      unanswered: { type: string, description: The id of the requirement that is broken if no reply comes }
      within: { $ref: "#/definitions/time", description: The step fails if the reply takes longer }
      eventually: { $ref: "#/definitions/time", description: "Repeats the step until its expectation holds, for at most this long" }
      save: { type: string, description: The variable that keeps all that came back }

  pattern:
    description: Objects match as subsets, and arrays exactly
    items: *pattern
    additionalProperties: *pattern
    propertyNames: &keys
      anyOf:
        - pattern: '^([^$]|$|\$[${])'
        - enum: [$ref, $schema, $defs, $id, $anchor, $comment, $dynamicRef, $dynamicAnchor, $vocabulary]
        - enum: [$capture, $regex, $type, $absent, $oneOf, $allOf, $not, $contains, $each, $exact, $unordered, $length,
                 $min, $max, $above, $below, $valid, $json, $at, $append, $repeat, $sentinel, $sum]
    properties:
      $capture: { type: string, description: Keeps the value in this variable }
      $regex: { type: string, description: Text in which this regular expression is found }
      $type:
        anyOf:
          - &type { enum: [string, number, integer, boolean, array, object, "null", null] }
          - { type: array, items: *type }
      $absent: { type: boolean, description: "With true no such member, with false any value" }
      $oneOf: { $ref: "#/definitions/pattern", description: Any of these patterns }
      $allOf: { $ref: "#/definitions/pattern", description: All of these patterns }
      $not: *pattern
      $contains: { $ref: "#/definitions/pattern", description: "A matching item, or a part of a text" }
      $each: { $ref: "#/definitions/pattern", description: A pattern for every item }
      $exact: { $ref: "#/definitions/template", description: This value and no more }
      $unordered: { $ref: "#/definitions/template", description: "These items, in any order" }
      $length: *pattern
      $min: &bound { type: [number, string] }
      $max: *bound
      $above: *bound
      $below: *bound
      $valid: { type: [object, boolean], description: A JSON Schema that the value fits }
      $json: { $ref: "#/definitions/pattern", description: Text that holds matching JSON }

  template:
    description: "A value, in which ${name} reads a variable"
    items: *template
    additionalProperties: *template
    propertyNames: *keys
    properties:
      $absent: { const: true, description: Removes the member }
      $exact: { $ref: "#/definitions/template", description: "This value, with no merging" }
      $each: { $ref: "#/definitions/template", description: An edit of every item }
      $at: { type: object, additionalProperties: *template, description: Edits of the items at these indexes }
      $append: { $ref: "#/definitions/template", description: More items }
      $repeat: { type: object, required: [value, times], properties: { value: *template, times: *count } }
      $json: { $ref: "#/definitions/template", description: A value as JSON text }
      $sum: { type: array, items: *template, description: The sum of these numbers }
      $sentinel: { type: string, description: Text in the base64 form of mirrored headers }

  script:
    description: The server's side, for `mock --script` and `check-client`. The keys are offered, and not all are checked
    properties:
      format: *format
      name: *name
      description: *text
      tags: *tags
      when: *when
      mode: { type: object, description: How the mock is deployed }
      tools: &entries { type: [array, object], description: "Entries as the protocol lists them, with `reply` and `count`" }
      prompts: *entries
      resources: *entries
      templates: *entries
      announce: { type: string, description: The scenario name that a client is told }
      context: { type: object, description: Other data that the client is given }
      timeout: { $ref: "#/definitions/time", description: How long a client may stay silent }
      expect:
        description: What a client must do
        items:
          additionalProperties: false
          oneOf: [{ required: [then] }, { required: [never] }, { required: [carries_on] }, { required: [exits] }]
          properties:
            then: { $ref: "#/definitions/pattern", description: "The client sends these, in this order" }
            never: { $ref: "#/definitions/pattern", description: The client sends no such thing }
            carries_on: { type: boolean, description: "The client finishes its work, or reports a failure" }
            after: { $ref: "#/definitions/pattern", description: The moments from which `then` and `never` count }
            given: { $ref: "#/definitions/pattern", description: Moments that must have come at some time }
            otherwise: { type: string, description: The message if it does not hold }
            when: *when
            proves: *proves
            at_most: { enum: [must, unclear, should, note] }
            shows: { type: string, description: The optional behaviour that a client shows by meeting this }
            may_be_slow: { type: boolean, description: A client that had to be stopped is not judged on this }
            exits: { const: true, description: The client ends by itself }
            unless: { $ref: "#/definitions/pattern", description: Moments that leave this unjudged }
            marks: { $ref: "#/definitions/words", description: JSON pointers to what a finding marks }
            disproves: { type: string, description: Like `proves` but only a failure counts }
            pass_needs: { $ref: "#/definitions/words", description: Behaviours without which meeting this is no pass }
      steps:
        items:
          required: [on]
          properties:
            on: { $ref: "#/definitions/words", description: A method or a kind of input }
            tool: *pattern
            arguments: *pattern
            params: *pattern
            headers: *pattern
            nth: *pattern
            when: *when
            sending: { description: Makes the step act on what the mock sends and not on its input }
            reply: *template
            error: *template
            edit: *template
            edit_result: *template
            delay: { type: [string, object] }
            sequence: { description: "Actions for the first match, the second and so on" }
