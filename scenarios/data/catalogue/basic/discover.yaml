- id: discover.implemented
  binds: server
  level: must
  sections:
    2026-07-28: [server/discover, basic/versioning#protocol-version-negotiation]
  says: A server answers `server/discover` with its revisions and capabilities.
  broken: the server did not answer server/discover with a result
  help: implement server/discover

- id: discover.versions-are-served
  binds: server
  level: unclear
  sections:
    2026-07-28: server/discover#discoverresult
  says: "`supportedVersions` lists only revisions that the server accepts, including the one in which the request was made."
  broken: the server's supportedVersions disagrees with what it serves
  help: build the list from the revisions that you accept
