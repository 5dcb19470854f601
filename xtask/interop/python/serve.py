"""Serves the surface over Streamable HTTP."""

import socket

import uvicorn

from auth import IntrospectionVerifier, settings
from surface import build_server

HOST = "127.0.0.1"


def serve_http(*, json: bool, stateless: bool, issuer: str | None) -> None:
    # asyncio sets TCP_NODELAY only on sockets that name their protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.bind((HOST, 0))
    listener.listen()
    url = f"http://{HOST}:{listener.getsockname()[1]}/mcp"

    server = build_server(settings(issuer, url), IntrospectionVerifier(issuer, url)) if issuer else build_server()
    # Given a loopback host, the SDK validates Host and Origin.
    app = server.streamable_http_app(host=HOST, json_response=json, stateless_http=stateless)
    print(url, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])
