# The scenarios that `clean.rs` lets each of its trials skip, with the revisions.
#
# What is listed for `mock::every revision` holds for every trial on that transport, and is not repeated. Add a line only
# if the server really lacks what the scenario needs.

"mock::every revision::http":
  authorization/issuer: 2025-03-26..2026-07-28
  authorization/metadata: 2025-03-26..2026-07-28
  authorization/tokens: 2025-03-26..2026-07-28
  completion/undeclared: 2025-03-26..2026-07-28
  http/disconnect: 2025-03-26..2025-11-25
  http/legacy-traffic: 2026-07-28
  http/listening-address: 2024-11-05..2026-07-28
  instances/cursor: 2026-07-28
  instances/request-state: 2026-07-28
  instances/session: 2025-03-26..2025-11-25
  lifecycle/listed-versions: 2024-11-05..2025-11-25
  lists/changes-announced: 2024-11-05
  lists/undeclared: 2024-11-05..2026-07-28
  logging/credentials: 2024-11-05
  logging/undeclared: 2024-11-05..2025-11-25
  pagination/cursors-stable: 2024-11-05..2026-07-28
  resources/updates: 2024-11-05..2026-07-28
  tasks-extension/undeclared: 2026-07-28
  tools/invalid-arguments: 2024-11-05
  versioning/initialize-refused: 2026-07-28
  versioning/older-version: 2026-07-28
  versioning/removed-methods: 2026-07-28

"mock::every revision::memory":
  completion/undeclared: 2025-03-26..2026-07-28
  instances/request-state: 2026-07-28
  lifecycle/listed-versions: 2024-11-05..2025-11-25
  lists/changes-announced: 2024-11-05
  lists/undeclared: 2024-11-05..2026-07-28
  logging/undeclared: 2024-11-05..2025-11-25
  pagination/cursors-stable: 2024-11-05..2026-07-28
  resources/updates: 2024-11-05..2026-07-28
  stateless/cursor-on-another-connection: 2026-07-28
  tasks-extension/undeclared: 2026-07-28
  tools/invalid-arguments: 2024-11-05
  versioning/initialize-refused: 2026-07-28
  versioning/older-version: 2026-07-28
  versioning/removed-methods: 2026-07-28

"mock::every revision::sse":
  completion/undeclared: 2025-03-26..2025-11-25
  http/listening-address: 2024-11-05..2025-11-25
  lifecycle/listed-versions: 2024-11-05..2025-11-25
  lists/changes-announced: 2024-11-05
  lists/undeclared: 2024-11-05..2025-11-25
  logging/undeclared: 2024-11-05..2025-11-25
  pagination/cursors-stable: 2024-11-05..2025-11-25
  resources/updates: 2024-11-05..2025-11-25
  tools/invalid-arguments: 2024-11-05

"mock::event_store: false::http":
  tasks/dropped-stream: 2025-11-25

"mock::get_stream: false::http":
  lists/changes-announced: 2025-11-25
  resources/subscribe: 2025-11-25

"mock::revisions: modern::http":
  versioning/eras-offer-the-same: 2026-07-28

"mock::revisions: modern::memory":
  stateless/no-remembered-revision: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"mock::sessions: false::http":
  http/ended-session: 2025-11-25
  http/missing-session: 2025-11-25
  lists/changes-announced: 2025-11-25
  logging/credentials: 2025-11-25
  logging/session-level: 2025-11-25
  logging/set-level: 2025-11-25
  resources/subscribe: 2025-11-25
  tasks/dropped-stream: 2025-11-25
  tasks/invalid-cursor: 2025-11-25

"mock::without: [logging, subscribe, list-changed, completions]::http":
  completion/complete: 2025-11-25..2026-07-28
  completion/invalid-request: 2025-11-25..2026-07-28
  lists/changes-announced: 2025-11-25..2026-07-28
  logging/beside-a-subscription: 2026-07-28
  logging/credentials: 2025-11-25..2026-07-28
  logging/session-level: 2025-11-25
  logging/set-level: 2025-11-25
  logging/unknown-request-level: 2026-07-28
  resources/subscribe: 2025-11-25

"mock::without: [logging, subscribe, list-changed, completions]::memory":
  completion/complete: 2025-11-25..2026-07-28
  completion/invalid-request: 2025-11-25..2026-07-28
  lists/changes-announced: 2025-11-25..2026-07-28
  logging/beside-a-subscription: 2026-07-28
  logging/session-level: 2025-11-25
  logging/set-level: 2025-11-25
  logging/unknown-request-level: 2026-07-28
  resources/subscribe: 2025-11-25

"odd::a byte-order mark and a few bytes at a time::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::a gateway refuses wrong headers with a page::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::a task that is over when it is made::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::a task that is over when it is made::memory":
  versioning/eras-offer-the-same: 2026-07-28

"odd::asks again for as long as the form is refused::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::asks again for as long as the form is refused::memory":
  versioning/eras-offer-the-same: 2026-07-28

"odd::declares the extension, and makes no task::http":
  tasks-extension/lifecycle: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::declares the extension, and makes no task::memory":
  tasks-extension/lifecycle: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::does without input that the client cannot give::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::does without input that the client cannot give::memory":
  versioning/eras-offer-the-same: 2026-07-28

"odd::empty pages and an empty cursor::http":
  prompts/invalid-arguments: 2026-07-28

"odd::empty pages and an empty cursor::memory":
  prompts/invalid-arguments: 2026-07-28

"odd::event ids with no replay::http":
  tasks/dropped-stream: 2025-11-25

"odd::every read fails alike::http":
  resources/not-found: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::every read fails alike::memory":
  resources/not-found: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::grants nothing of a subscription, and ends it at once::http":
  lists/changes-announced: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::grants nothing of a subscription, and ends it at once::memory":
  lists/changes-announced: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::has nothing to subscribe to::http":
  lists/changes-announced: 2026-07-28
  subscriptions/each-filter: 2026-07-28
  subscriptions/while-tools-run: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::has nothing to subscribe to::memory":
  lists/changes-announced: 2026-07-28
  subscriptions/each-filter: 2026-07-28
  subscriptions/while-tools-run: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::has state that means nothing::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::has state that means nothing::memory":
  versioning/eras-offer-the-same: 2026-07-28

"odd::keeps a task for no time at all::http":
  tasks/dropped-stream: 2025-11-25
  tasks/lifecycle: 2025-11-25
  tasks/several: 2025-11-25

"odd::keeps a task for no time at all::memory":
  tasks/lifecycle: 2025-11-25
  tasks/several: 2025-11-25

"odd::lists grow soon after the start::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::lists grow soon after the start::memory":
  versioning/eras-offer-the-same: 2026-07-28

"odd::neither GET nor DELETE::http":
  tasks/dropped-stream: 2025-11-25

"odd::nested and nullable header annotations::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::never cancels a task, has no subscriptions to tasks, and wants slow polls::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::never cancels a task, has no subscriptions to tasks, and wants slow polls::memory":
  versioning/eras-offer-the-same: 2026-07-28

"odd::open, but turns down tokens that it did not issue::http":
  logging/credentials: 2025-11-25..2026-07-28

"odd::pages live for different times::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::pages live for different times::memory":
  versioning/eras-offer-the-same: 2026-07-28

"odd::refuses a read by its own policy before it looks for the resource::http":
  resources/not-found: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::refuses a read by its own policy before it looks for the resource::memory":
  resources/not-found: 2026-07-28
  versioning/eras-offer-the-same: 2026-07-28

"odd::replicas with different tools take turns::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::tasks can be neither listed nor cancelled::http":
  tasks/invalid-cursor: 2025-11-25

"odd::tasks can be neither listed nor cancelled::memory":
  tasks/invalid-cursor: 2025-11-25

"odd::tells the eras apart by the body alone::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::wants a retry and no input::http":
  versioning/eras-offer-the-same: 2026-07-28

"odd::wants a retry and no input::memory":
  versioning/eras-offer-the-same: 2026-07-28

"odd::wants a task for every call::http":
  http/resumption: 2025-11-25
  logging/credentials: 2025-11-25

# These servers lack whole features, or refuse requests after a while, so their skips are not checked.
"odd::allows few calls of tools::http": any
"odd::answers for features that it lacks with empty lists::http": any
"odd::answers for features that it lacks with empty lists::memory": any
"odd::declares features and lists nothing::http": any
"odd::declares features and lists nothing::memory": any
"odd::ends a session now and then::http": any
"odd::every other list fails with its backend's own code::http": any
"odd::every other list fails with its backend's own code::memory": any
"odd::every third read fails in its backend::http": any
"odd::every third read fails in its backend::memory": any
"odd::has one tool, which is slow::memory": any
"odd::has only tools that require a task::http": any
"odd::has only tools that require a task::memory": any
"odd::lists task support, and has no tasks::http": any
"odd::lists task support, and has no tasks::memory": any
"odd::looks for the tool before it checks the headers::http": any
"odd::offers nothing::http": any
"odd::offers nothing::memory": any
"odd::refuses the arguments of a tool before it misses the task::http": any
"odd::refuses the arguments of a tool before it misses the task::memory": any
"odd::resources of every kind::http": any
"odd::resources of every kind::memory": any
"odd::schemas of every dialect::http": any
"odd::schemas of every dialect::memory": any
"odd::structured content that is no object::http": any
"odd::structured content that is no object::memory": any
