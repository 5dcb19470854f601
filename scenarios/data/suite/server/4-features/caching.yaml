name: caching/public-is-shareable
description: A public list or resource is the same for a caller with no credentials, or with invented ones.
when: { revisions: modern, transports: [http] }
proves: caching.public-is-shareable
steps:
  - for_each: requests
    as: request
    where: { method: { $regex: "/(list|read)$" } }
    steps:
      - request: ${request.method}
        params: ${request.params}
        may_be_slow: true
        result: { cacheScope: public }
        save: own
        or_skip: no result is marked `cacheScope` public
      - for_each: [{}, { header: "${samples.credential}" }]
        as: caller
        steps:
          - request: ${request.method}
            params: ${request.params}
            headers: { Authorization: "${caller.header?}" }
            invalid: true
            may_be_slow: true
            result: {}
            save: other
            or_skip: the server refuses a caller with other credentials
          - for_each: own.result
            as: member
            where: { key: { $oneOf: [tools, prompts, resources, resourceTemplates, contents] } }
            steps:
              - request: ${request.method}
                params: ${request.params}
                may_be_slow: true
                result: { "${member.key}": "${member.value}" }
                or_skip: the result changes by itself
              - { value: "${other.result}", matches: { "${member.key}": "${member.value}" } }
