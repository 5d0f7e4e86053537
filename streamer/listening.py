"""Takes a port for an HTTP server."""

import socket


def listen(host: str, port: int) -> socket.socket:
    """Raises OSError if the port is taken. An event loop, left to do this, may not notice that it lost a race."""
    listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
