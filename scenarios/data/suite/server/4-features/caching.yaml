name: caching/public-is-shareable
description: A public list or resource is the same for a caller with no credentials, with invented ones, or with those of another user.
when: { revisions: modern, transports: [http] }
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
      - for_each: [{}, { header: "${samples.credential}" }, { header: "${samples.other_user}" }]
        as: caller
        where: { header: { $not: null } }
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
              # With no credentials of our own, a server that has users never showed what it gives to one.
              - when: { variables: { other: { result: &same { "${member.key}": "${member.value}" } } } }
                group:
                  - { value: "${other.result}", matches: *same }
                  - { when: { variables: { samples: { anonymous: false } } }, value: "${other.result}", matches: *same, proves: caching.public-is-shareable }
              - when: { variables: { other: { result: { $not: *same } } } }
                group:
                  # Two in a row, as replicas may take turns.
                  - &unchanged { request: "${request.method}", params: "${request.params}", may_be_slow: true, result: *same, or_skip: the result changes by itself }
                  - *unchanged
                  - request: ${request.method}
                    params: ${request.params}
                    headers: { Authorization: "${caller.header?}" }
                    invalid: true
                    may_be_slow: true
                    result: *same
                    saying: ${request.method} is marked public, but a caller with other credentials or none gets something else
                    proves: caching.public-is-shareable
