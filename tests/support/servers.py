"""A loopback HTTP server, and a web site with scripted pages."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LoopbackServer:
    def __init__(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with contextlib.suppress(ConnectionError):
                    server.handle_request(self)

            do_POST = do_GET

            def log_message(self, *args):
                pass

        self.closing = threading.Event()

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self._server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


def send_response(handler, status, headers, body=b""):
    handler.send_response(status)
    for name, value in headers.items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(body)


class Site(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.pages = {}
        self.requested_paths = []
        self.received = []

    def add_page(self, path, body="", status=200, **headers):
        data = body.encode() if isinstance(body, str) else body
        http_headers = {name.replace("_", "-").title(): value for name, value in headers.items()}
        self.pages[path] = (status, {"Content-Type": "text/html"} | http_headers, data)
        return self.url + path

    def handle_request(self, handler):
        self.requested_paths.append(handler.path)
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        self.received.append((time.monotonic(), handler.headers, body))
        send_response(handler, *self.pages.get(handler.path.partition("?")[0], (404, {})))
