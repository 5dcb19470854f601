"""A server and a client on the official Python SDK. See xtask/interop/README.md."""

import argparse

import anyio

from client import MODES, run_client
from serve import serve_http
from surface import build_server


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    roles = parser.add_subparsers(dest="role", required=True)

    transports = roles.add_parser("server", help="serve both eras").add_subparsers(dest="transport", required=True)
    transports.add_parser("stdio", help="serve on stdin and stdout")
    http = transports.add_parser("http", help="serve on a free loopback port, and print the URL")
    http.add_argument("--json", action="store_true", help="prefer JSON replies to event streams")
    http.add_argument("--stateless", action="store_true", help="keep no sessions in the legacy era")
    http.add_argument("--issuer", metavar="URL", help="require bearer tokens from this authorization server")

    client = roles.add_parser("client", help="connect, list the tools, call one, and close")
    client.add_argument("--era", choices=MODES, default="auto")
    client.add_argument("target", nargs="+", metavar="URL | -- COMMAND")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.role == "client":
        anyio.run(run_client, arguments.era, arguments.target)
    elif arguments.transport == "stdio":
        build_server().run("stdio")
    else:
        serve_http(json=arguments.json, stateless=arguments.stateless, issuer=arguments.issuer)


if __name__ == "__main__":
    main()
