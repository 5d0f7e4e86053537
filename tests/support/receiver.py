"""A webhook's receiver on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def receiving(status):
    """Answers with `status` and `headers`, which may be changed, and lists the `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status = server.status
            server.requests.append((status, self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(status)
            for header in server.headers.items():
                self.send_header(*header)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.headers, server.requests = status, {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()
