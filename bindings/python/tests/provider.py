"""A loopback server that answers like a chat completions provider."""

import json
import threading
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

DONE_EVENT = b"data: [DONE]\n\n"
TIMEOUT_SECONDS = 10


def encode_chunk(*choices: dict[str, Any], **fields: Any) -> bytes:
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return f"data: {json.dumps({**chunk, 'choices': choices, **fields})}\n\n".encode()


def encode_delta(content: Any, finish_reason: str | None = None, index: int = 0) -> bytes:
    delta = {} if content is None else {"content": content}
    return encode_chunk({"index": index, "delta": delta, "finish_reason": finish_reason})


def create_completion(*contents: Any, finish_reason: str = "stop") -> dict[str, Any]:
    choices = [
        {
            "index": index,
            "message": {"role": "assistant", "content": content},
            "finish_reason": finish_reason,
        }
        for index, content in enumerate(contents)
    ]
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": choices}


class RequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = TIMEOUT_SECONDS
    server: "Provider"

    def handle(self) -> None:
        self.server.connection_count += 1
        try:
            super().handle()
        except ConnectionError:
            self.server.client_disconnected.set()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(json.loads(body or b"null"))
        self.send_response(200)
        for name, value in {**self.server.headers, "transfer-encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for part in self.server.body_parts:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
        self.close_connection = self.server.ending != "complete"
        if self.server.ending == "complete":
            self.wfile.write(b"0\r\n\r\n")
        elif self.server.ending == "stall" and not self.rfile.read(1):
            self.server.client_disconnected.set()

    do_GET = do_POST

    def log_message(self, *arguments: Any) -> None:
        pass


class Provider(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[Any] = []
        self.connection_count = 0
        self.client_disconnected = threading.Event()
        self.set_body({})

    def set_stream(self, parts: Iterable[bytes], ending: str = "complete") -> None:
        """After `parts` the body is `complete`, or the server does a `disconnect` or a `stall`."""
        self.headers = {"content-type": "text/event-stream", "x-request-id": "request-1"}
        self.body_parts, self.ending = list(parts), ending

    def set_body(self, body: object) -> None:
        self.set_stream([json.dumps(body).encode()])
        self.headers["content-type"] = "application/json"
