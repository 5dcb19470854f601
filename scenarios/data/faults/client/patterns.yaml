- name: cancels-unknown-request
  breaks: cancellation.names-own-active-request
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ method: notifications/cancelled, params: { requestId: never } }]

- name: cancels-initialize
  breaks: cancellation.not-initialize
  steps:
    - { sending: { method: initialize }, after: [{ method: notifications/cancelled, params: { requestId: 1 } }] }

- name: cancels-task-by-notification
  breaks: cancellation.tasks-use-tasks-cancel
  also: [tasks.tool-support-obeyed]
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ id: x, method: tools/call, params: { name: echo, task: {} } }, { method: notifications/cancelled, params: { requestId: x } }]

- name: answers-long-after-cancellation
  breaks: cancellation.stops-work
  in: requests/cancelled
  steps:
    - { sending: { message: { id: withdrawn } }, delay: 10ms }

- name: dies-on-cancellation
  breaks: cancellation.survived
  in: requests/cancelled
  steps:
    - { receiving: { message: { method: notifications/cancelled } }, fail: true }

- name: dies-on-unknown-cancellation
  breaks: cancellation.invalid-ignored
  in: requests/cancelled
  steps:
    - { receiving: { message: { params: { requestId: never-made } } }, fail: true }

- name: token-is-object
  breaks: progress.token-type
  steps:
    - { sending: { method: tools/call }, edit: { message: { params: { _meta: { progressToken: {} } } } } }

- name: token-shared
  breaks: progress.token-unique
  in: messages/slow-call
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ id: x, method: tools/call, params: { name: echo, _meta: { progressToken: 1 } } }]
    - { sending: { method: tools/call }, edit: { message: { params: { _meta: { progressToken: 1 } } } } }

- name: progress-stands-still
  breaks: progress.increases
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      before: [{ method: notifications/progress, params: { progressToken: sample, progress: 1 } }]
      times: 2

- name: progress-for-no-token
  breaks: progress.token-known
  when: { revisions: legacy }
  steps:
    - sending: { method: tools/call }
      nth: 1
      before: [{ method: notifications/progress, params: { progressToken: mine, progress: 1 } }]

- name: progress-flood
  breaks: progress.rate-limited
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      before: [{ method: notifications/progress, params: { progressToken: sample, progress: "${round}" } }]
      times: 1000

- name: progress-after-response
  breaks: progress.stops-after-completion
  in: features/sampling
  steps:
    - sending: { answers: sampling/createMessage }
      after: [{ method: notifications/progress, params: { progressToken: sample, progress: 1 } }]

- name: progress-after-task-ends
  breaks: progress.task-keeps-token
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
  in: input/state-alone
  steps:
    - receiving: { message: { result: { resultType: input_required } } }
      after: [{ id: "${message.id}", result: {} }]

- name: input-left-out
  breaks: mrtr.inputs-supplied
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: {} } } }
      edit: { message: { params: { inputResponses: { Roots: { $absent: true } } } } }

- name: state-rewritten
  breaks: mrtr.state-echoed
  in: input/state-alone
  steps:
    - sending: { message: { params: { requestState: { $type: string } } } }
      edit: { message: { params: { requestState: '{"step":1}' } } }

- name: state-outlives-its-round
  breaks: mrtr.state-echoed
  in: input/two-rounds
  steps:
    - sending: { message: { params: { inputResponses: {} } } }
      edit: { message: { params: { requestState: first round } } }

- name: state-dropped
  breaks: mrtr.state-echoed
  in: input/state-is-kept
  steps:
    - sending: { message: { params: { requestState: { $type: string } } } }
      edit: { message: { params: { requestState: { $absent: true } } } }

- name: retry-with-same-id
  breaks: mrtr.retry-has-new-id
  in: input/state-alone
  steps:
    - sending: { message: { params: { requestState: { $type: string } } } }
      before: [{ id: 3, method: tools/call, params: "${message.params}" }]

- name: state-leaks
  breaks: mrtr.state-stays-with-request
  in: input/state-alone
  steps:
    - sending: { message: { params: { requestState: { $type: string } } } }
      before: [{ id: x, method: tools/call, params: { name: echo, requestState: "${message.params.requestState}" } }]
