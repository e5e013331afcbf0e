"""An HTTP endpoint on loopback for the webhooks sample. Writes its URL to the file `url`, and prints each request.

A body that is a number is the status to answer with. `flaky` gets one 500. `wait` gets one 429 that asks for 2 s.
`gather` is answered only when 200 such requests are open at once. While the file `down` exists, all get 500.
DELETE gets 404.
"""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

_GATHERED = threading.Barrier(200)
_ONCE = {"flaky": 500, "wait": 429}
_PRINTING = threading.Lock()


def status_for(body: str) -> int:
    if Path("down").exists():
        return 500
    if body == "gather":
        _GATHERED.wait()
    return int(body) if body.isdigit() else _ONCE.pop(body, 204)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        status = 404 if self.command == "DELETE" else status_for(body)
        seen = {"method": self.command, "body": body, "status": status, "time": time.time()}
        with _PRINTING:
            print(json.dumps({**seen, "headers": dict(self.headers)}), flush=True)
        self.send_response_only(status)
        if status == 429:
            self.send_header("Retry-After", "2")
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_POST = do_DELETE = answer


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    Path("url").write_text(f"http://127.0.0.1:{server.server_port}/hook")
    server.serve_forever()
