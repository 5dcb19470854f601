- id: ping.answered
  binds: both
  level: must
  tags: [answering]
  sections:
    ..2025-11-25: basic/utilities/ping#behavior-requirements
  says: A `ping` is answered promptly with an empty result.
  broken: the {peer} did not answer ping with an empty result
  help: answer ping with {}

- id: ping.sent-periodically
  binds: both
  level: should
  sections:
    ..2025-11-25: basic/utilities/ping#implementation-considerations
  says: A peer pings from time to time, at a rate that can be set and with a timeout that suits the network.
  unobservable: No period is given and the rate is a private setting, so no stretch without a ping shows a breach.

- id: ping.not-excessive
  binds: both
  level: should
  tags: [answering]
  sections:
    ..2025-11-25: basic/utilities/ping#implementation-considerations
  says: A peer does not ping more than it needs to.
  broken: the {peer} sent pings in a flood
  help: leave seconds between pings

- id: ping.failures-handled
  binds: both
  level: should
  sections:
    ..2025-11-25: basic/utilities/ping#error-handling
  says: A ping that times out counts as a failed connection, and is logged.
  unobservable: Neither the timeout nor the log shows on the wire, and closing the connection is optional.
