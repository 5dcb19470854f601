- id: caching.hints-present
  binds: server
  level: must
  sections:
    2026-07-28: server/utilities/caching#cacheable-results
  says: A complete result of `server/discover`, `resources/read` or one of the four list methods has `ttlMs` and `cacheScope`.
  broken: a cacheable result lacks `ttlMs` or `cacheScope`
  help: add both; a `ttlMs` of 0 with the scope `private` is always safe

- id: caching.no-hints-on-interim-results
  binds: server
  level: unclear
  sections:
    2026-07-28: server/utilities/caching#cacheable-results
  says: An `input_required` result is not cacheable, and has no cache hints.
  broken: an `input_required` result carries cache hints
  help: add `ttlMs` and `cacheScope` to complete results only

- id: caching.keyed-by-request
  binds: client
  level: must
  sections:
    2026-07-28: server/utilities/caching#cache-key
  says: A cached result is reused only for a request with the same method and parameters.
  broken: the client reused a cached result for a different request
  help: key the cache on the method and on parameters such as `uri` and `cursor`

- id: caching.retries-not-cached
  binds: client
  level: must
  sections:
    2026-07-28: server/utilities/caching#cache-key
  says: The result of a request that carried `inputResponses` or `requestState` is never cached.
  unobservable: A request that is served from a cache never reaches the server, and looks like one that was not needed.

- id: caching.stale-refetched
  binds: client
  level: should
  sections:
    2026-07-28:
      - server/utilities/caching#time-to-live-ttl-field
      - server/utilities/caching#freshness-calculation
      - server/utilities/caching#interaction-with-pagination
  says: A client that needs a result or page after its `ttlMs` has passed fetches it again. A `ttlMs` that is zero, negative or absent means that it is stale at once.
  unobservable: A server cannot tell a client that reuses a stale result from one that has no more need of it.

- id: caching.fresh-reused
  binds: client
  level: should
  sections:
    2026-07-28: server/utilities/caching#time-to-live-ttl-field
  says: A client regards a result as fresh until its `ttlMs` has passed.
  unobservable: A client may fetch early whenever it suspects a change, so an early request proves nothing.

- id: caching.ttl-not-negative
  binds: server
  level: must
  sections:
    2026-07-28: server/utilities/caching#time-to-live-ttl-field
  says: A result's `ttlMs` is zero or more.
  broken: a result has a negative `ttlMs`
  help: use 0 for a result that is stale at once

- id: caching.ttl-not-polled
  binds: client
  level: should
  sections:
    2026-07-28: server/utilities/caching#freshness-calculation
  says: A client refetches when it needs the data, and not each time that a `ttlMs` runs out.
  broken: the idle client refetches a result each time that its `ttlMs` runs out
  help: check freshness when the data is needed, and set no timer

- id: caching.polling-backs-off
  binds: client
  level: must
  sections:
    2026-07-28: server/utilities/caching#freshness-calculation
  says: A client that does poll varies its interval at random, and backs off.
  broken: the client polls at a fixed interval, with no jitter or backoff
  help: add jitter and backoff, or stop polling
  explains: [caching.ttl-not-polled]

- id: caching.private-not-shared
  binds: client
  level: must
  sections:
    2026-07-28: server/utilities/caching#cache-scope-field
  says: A `private` result is reused only under the credentials with which it was fetched.
  unobservable: A request that is served from a cache never reaches the server, and a server cannot make a client act for a second user.

- id: caching.notification-invalidates
  binds: client
  level: unclear
  sections:
    2026-07-28: server/utilities/caching#interaction-with-notifications
  says: A change notification makes the cached result stale, whatever its `ttlMs`.
  broken: the client kept a cached list after the server said that it had changed
  help: drop the cached list when its change notification comes, however much of its `ttlMs` is left

- id: caching.snapshot-from-start
  binds: client
  level: should
  sections:
    2026-07-28: server/utilities/caching#interaction-with-pagination
  says: A client that needs a consistent view of a whole list reads it again from the first page.
  unobservable: A server cannot know whether the client needs a consistent view.

- id: caching.invalid-cursor-restarts
  binds: client
  level: should
  sections:
    2026-07-28: server/utilities/caching#interaction-with-pagination
  says: When a cursor stops working, the client drops the pages that it holds and lists from the start.
  broken: the client did not start the list again after its cursor was refused
  help: discard the cached pages, and repeat the request without a cursor

- id: caching.scope-same-on-all-pages
  binds: server
  level: must
  sections:
    2026-07-28: server/utilities/caching#interaction-with-pagination
  says: All pages of one listing have the same `cacheScope`.
  broken: the pages of one list differ in `cacheScope`
  help: choose the scope once for the whole list

- id: caching.public-is-shareable
  binds: server
  level: unclear
  sections:
    2026-07-28: [server/utilities/caching#security-considerations, server/utilities/caching#cache-scope-field]
  says: A result whose `cacheScope` is `public` may be served to any caller, even if the endpoint needs authentication. So it holds nothing that is specific to one user.
  broken: a result with the `cacheScope` `public` differs between callers with different credentials
  help: mark results that depend on the caller as `private`

- id: caching.scope-is-not-access-control
  binds: server
  level: must
  sections:
    2026-07-28: server/utilities/caching#security-considerations
  says: A server checks access to each tool, prompt and resource, and does not leave that to `cacheScope`.
  unobservable: Only the server knows who may use what.
