"""Answers `/NAME/status` on loopback as no consumer would, for the tests of `troupe status`. Prints its address."""

import contextlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ESCAPES = "\x1b[2J\x9b\u202e\r\nx"
_ODD_PARTITION = {
    **dict.fromkeys(["topic", "partition", "lag", "waits_on", "why"], _ESCAPES),
    "state": "blocked",
    "problem": "e" * 100_000,
    "oldest": {"offset": 2**64 - 1, "key": _ESCAPES, "blocked_ms": -1},
    "stuck": [{"offset": 2**64 - 1, "key": _ESCAPES, "stuck_ms": -1}],
}
_ODD = {
    "version": 1,
    "added_later": [{}],
    "group": _ESCAPES,
    "live": {"ok": "true", "reason": _ESCAPES},
    "ready": 7,
    "supervisors": [
        {"name": "a", "children": ["b", _ESCAPES], "last_error": _ESCAPES},
        {"name": "b", "children": ["a"]},
    ],
    "routes": [{"name": _ESCAPES, "breaker": _ESCAPES, "rate_limit": []}],
    "partitions": [None, {"state": _ESCAPES}, _ODD_PARTITION],
}
_FIRST_RELEASE_PARTITION = {
    "topic": "orders",
    "partition": 0,
    "state": "blocked",
    "why": "it is out of attempts",
    "problem": "no funds",
    "oldest": {"offset": 7, "key": "ada", "failures": 3, "blocked_ms": 11_000},
}
_CHAIN = [{"name": f"s{number}", "children": [f"s{number + 1}"]} for number in range(20_000)]
_NESTED = "[" * 200_000 + "]" * 200_000
_BODIES = {
    "odd": json.dumps(_ODD),
    "deep": f'{{"version": 1, "live": {_NESTED}, "supervisors": {json.dumps(_CHAIN)}}}',
    "first": json.dumps({"version": 1, "live": {}, "partitions": [_FIRST_RELEASE_PARTITION]}),
    "html": "<html></html>",
    "newer": json.dumps({"version": 2, "live": {}}),
}


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        name = self.path.removeprefix("/").removesuffix("/status")
        self.send_response_only(302 if name == "moved" else 200)
        self.send_header("Location", "/odd/status")
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(_BODIES.get(name, "").encode())
            while name == "endless":
                self.wfile.write(b" " * 65_536)
            if name == "stalled":
                self.rfile.read()

    do_GET = answer


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
