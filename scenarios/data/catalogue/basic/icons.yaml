- id: icons.png-and-jpeg
  binds: client
  level: must
  sections:
    2025-11-25..: basic#icons
  says: A client that shows icons can show PNG and JPEG.
  unobservable: It concerns the host's user interface, which never shows on the wire.

- id: icons.svg-and-webp
  binds: client
  level: should
  sections:
    2025-11-25..: basic#icons
  says: A client that shows icons can also show SVG and WebP.
  unobservable: It concerns the host's user interface, which never shows on the wire.

- id: icons.safe-scheme
  binds: server
  level: unclear
  sections:
    2025-11-25..: basic#icons
  says: An icon's source is an HTTP(S) or `data:` URI. Clients have to refuse unsafe schemes.
  broken: the server offered an icon whose URI has a scheme that clients must refuse
  help: "use an https: or data: URI"

- id: icons.fetched-safely
  binds: client
  level: must
  sections:
    2025-11-25..: basic#icons
  says: A client refuses icons with unsafe schemes or redirects, keeps to the server's origin, and fetches without credentials.
  broken: the client fetched an icon unsafely
  help: "load only data: icons, and https: icons from the server's own origin; follow no redirect, and send no cookies or Authorization header"

- id: icons.content-untrusted
  binds: client
  level: must
  sections:
    2025-11-25..: basic#icons
  says: "A client treats an icon's bytes as untrusted: it checks their type and guards against huge or executable content."
  unobservable: Decoding and drawing happen inside the host.
