"""The listening socket and the Uvicorn server."""

import errno
import ipaddress
import logging
import os
import socket

import uvicorn
from fastapi import FastAPI

from namkosh.errors import NamkoshError

logger = logging.getLogger(__name__)

_BACKLOG = 2048
_MAX_PORT = 65_535
_KEEP_ALIVE_SECONDS = 75
"""Longer than the idle timeouts of proxies and clients, so that they never send on a connection that was closed."""


def create_listener(host: str, port: int) -> socket.socket:
    """Create a TCP socket that listens on `host` and `port`."""
    if not 0 <= port <= _MAX_PORT:
        raise NamkoshError(
            f"--port {port}", "the port is out of range", f"Use 1 to {_MAX_PORT}, or 0 for any free port"
        )
    if not host:  # An unset shell variable must not expose the service to the network.
        raise NamkoshError("--host", "the host is empty", "Use 127.0.0.1 for this machine, or 0.0.0.0 for any client")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        address = f"{host}:{port}"
        if error.errno == errno.EADDRINUSE:
            hint = "Stop it, or choose another with --port"
            raise NamkoshError(address, "another program is using this port", hint) from None
        reason = os.strerror(error.errno or 0) if error.errno in errno.errorcode else "unknown host"
        raise NamkoshError(address, f"cannot listen on this address ({reason})", "Check --host and --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run_server(app: FastAPI, listener: socket.socket) -> None:
    """Serve `app` on `listener` until SIGINT or SIGTERM."""
    host, port = listener.getsockname()[:2]
    logger.info("Serving at http://%s:%d/ until Ctrl-C.", f"[{host}]" if ":" in host else host, port)
    if not ipaddress.ip_address(host).is_loopback:
        logger.warning("Other machines can reach this address, and the service has no authentication.")
    config = uvicorn.Config(
        app,
        access_log=False,  # It would record whatever a client puts in a URL.
        log_config=None,
        log_level="warning",
        ws="none",
        server_header=False,
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    uvicorn.Server(config).run([listener])
