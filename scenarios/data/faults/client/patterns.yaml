- name: cancels-unknown-request
  breaks: cancellation.names-own-active-request
  shows: '"requestId":"never"'
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ method: notifications/cancelled, params: { requestId: never } }]

- name: cancels-initialize
  breaks: cancellation.not-initialize
  shows: '"requestId":1'
  steps:
    - { sending: { method: initialize }, after: [{ method: notifications/cancelled, params: { requestId: 1 } }] }

- name: cancels-task-by-notification
  breaks: cancellation.tasks-use-tasks-cancel
  shows: '"requestId":3'
  in: tasks/required
  steps:
    - sending: { method: tools/call, message: { params: { task: {} } } }
      after: [{ method: notifications/cancelled, params: { requestId: "${message.id}" } }]

- name: answers-long-after-cancellation
  breaks: cancellation.stops-work
  shows: '"id":"withdrawn"'
  in: requests/cancelled
  steps:
    - { sending: { message: { id: withdrawn } }, delay: 500ms }

- name: dies-on-cancellation
  breaks: cancellation.survived
  shows: '"method":"notifications/cancelled"'
  in: requests/cancelled
  steps:
    - { receiving: { message: { method: notifications/cancelled } }, fail: true }

- name: dies-on-unknown-cancellation
  breaks: cancellation.invalid-ignored
  shows: '"requestId":"never-made"'
  in: requests/cancelled
  steps:
    - { receiving: { message: { params: { requestId: never-made } } }, fail: true }

- name: gives-up-in-silence
  breaks: lifecycle.cancels-on-timeout
  shows: '"method":"tools/call"'
  in: timeouts/call-never-answered
  steps:
    - { sending: { method: notifications/cancelled }, fail: true }

- name: calls-again-without-cancelling
  breaks: cancellation.stdio-sends-notification
  shows: '"method":"tools/call"'
  in: timeouts/call-never-answered
  steps:
    - { sending: { method: notifications/cancelled }, drop: true }

- name: cancels-and-goes-on-waiting
  breaks: lifecycle.requests-time-out
  shows: '"method":"notifications/cancelled"'
  in: timeouts/call-never-answered
  steps:
    - { sending: { method: notifications/cancelled }, hang: true }

- name: late-response-taken-for-the-next
  breaks: cancellation.late-response-ignored
  shows: '"error":{"code":-32603'
  in: timeouts/late-response
  steps:
    - { receiving: { message: { error: { message: too late } } }, edit: { message: { id: { $sum: ["${message.id}", 1] } } } }

- name: token-is-object
  breaks: progress.token-type
  shows: '"progressToken":{}'
  steps:
    - { sending: { method: tools/call }, edit: { message: { params: { _meta: { progressToken: {} } } } } }

- name: token-shared
  breaks: progress.token-unique
  shows: '"progressToken":1'
  in: messages/slow-call
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ id: x, method: tools/call, params: { name: echo, _meta: { progressToken: 1 } } }]
    - { sending: { method: tools/call }, edit: { message: { params: { _meta: { progressToken: 1 } } } } }

- name: progress-stands-still
  breaks: progress.increases
  shows: '"progress":1'
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      before: [{ method: notifications/progress, params: { progressToken: sample, progress: 1 } }]
      times: 2

- name: progress-for-no-token
  breaks: progress.token-known
  shows: '"progressToken":"mine"'
  when: { revisions: legacy }
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ method: notifications/progress, params: { progressToken: mine, progress: 1 } }]

- name: progress-flood
  breaks: progress.rate-limited
  shows: '"progressToken":"sample"'
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      before: [{ method: notifications/progress, params: { progressToken: sample, progress: "${round}" } }]
      times: 1000

- name: progress-after-response
  breaks: progress.stops-after-completion
  shows: '"progressToken":"sample"'
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      after: [{ method: notifications/progress, params: { progressToken: sample, progress: 1 } }]

- name: progress-after-task-ends
  breaks: progress.task-keeps-token
  shows: '"progressToken":"sample"'
  in: features/sampling-as-task
  steps:
    - sending: { method: initialize }
      edit: { message: { params: { capabilities: { tasks: { requests: { sampling: { createMessage: {} } } } } } } }
    - sending: { answers: sampling/createMessage }
      edit: { message: { result: { $exact: { task: { status: working, taskId: t, createdAt: "2026-01-01T00:00:00Z", lastUpdatedAt: "2026-01-01T00:00:00Z", ttl: 60000 } } } } }
      after:
        - method: notifications/tasks/status
          params: { status: completed, taskId: t, createdAt: "2026-01-01T00:00:00Z", lastUpdatedAt: "2026-01-01T00:00:00Z", ttl: 60000 }
        - { method: notifications/progress, params: { progressToken: sample, progress: 1 } }

- name: answers-with-a-response
  breaks: mrtr.no-client-responses
  shows: '"result":{}'
  in: input/state-alone
  steps:
    - receiving: { message: { result: { resultType: input_required } } }
      after: [{ id: "${message.id}", result: {} }]

- name: input-left-out
  breaks: mrtr.inputs-supplied
  shows: '"inputResponses":{'
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: {} } } }
      edit: { message: { params: { inputResponses: { Roots: { $absent: true } } } } }

- name: state-rewritten
  breaks: mrtr.state-echoed
  shows: '"requestState":"{\"step\":1}"'
  in: input/state-alone
  steps:
    - sending: { message: { params: { requestState: { $type: string } } } }
      edit: { message: { params: { requestState: '{"step":1}' } } }

- name: state-outlives-its-round
  breaks: mrtr.state-echoed
  shows: '"requestState":"first round"'
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: {} } } }
      edit: { message: { params: { requestState: first round } } }

- name: state-dropped
  breaks: mrtr.state-echoed
  shows: '"params":{"name"'
  in: input/state-is-kept
  steps:
    - sending: { message: { params: { requestState: { $type: string } } } }
      edit: { message: { params: { requestState: { $absent: true } } } }

- name: retry-with-same-id
  breaks: mrtr.retry-has-new-id
  shows: '"id":3'
  in: input/state-alone
  steps:
    - sending: { message: { params: { requestState: { $type: string } } } }
      before: [{ id: 3, method: tools/call, params: "${message.params}" }]

- name: state-leaks
  breaks: mrtr.state-stays-with-request
  shows: '"requestState":" {'
  in: input/state-alone
  steps:
    - sending: { message: { params: { requestState: { $type: string } } } }
      before: [{ id: x, method: tools/call, params: { name: echo, requestState: "${message.params.requestState}" } }]
