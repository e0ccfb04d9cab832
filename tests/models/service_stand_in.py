"""A moderation service on 127.0.0.1, in all three shapes. It flags the word "idiot"."""

import json
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Service(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.word, self.delay = "idiot", 0.0
        self.fault = lambda number, texts: None  # Gives a status, or "drop" to hang up.
        self.error, self.error_headers = None, {}  # What goes with that status. The default error quotes the request.
        self.reply = None  # A function from the path, with its query, and the texts to the JSON. It replaces `answer`.
        self.headers = []
        self.answered, self.times, self.keys = Counter(), [], set()
        self.lock, self.busy, self.busiest = threading.Lock(), 0, 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, path, texts):
        flags = [self.word in text.lower().split() for text in texts]
        if path.endswith("/moderations"):  # Its own threshold is far under 0.5.
            results = [
                {
                    "flagged": flag,
                    "categories": {"harassment": flag, "self-harm": False},
                    "category_scores": {"harassment": 0.3 if flag else 0.01, "self-harm": 0.02},
                }
                for flag in flags
            ]
            return {"id": "1", "model": "m", "results": results}
        if path.endswith("/chat/completions"):
            content = "I can't help with that." if "secret" in texts[0] else "\n\nunsafe\nS10" if flags[0] else "safe"
            return {"choices": [{"index": 0, "finish_reason": "stop", "message": {"content": content}}]}
        labels = [{"label": "ok", "score": 0.9 - 0.8 * flags[0]}, {"label": "toxic", "score": 0.1 + 0.8 * flags[0]}]
        return labels if path.endswith("/flat") else [labels]


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        service, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = body.get("input") or [body.get("inputs") or body["messages"][0]["content"]]
        with service.lock:
            service.times.append(time.monotonic())
            service.headers.append(dict(self.headers))
            service.keys.add(self.headers["Authorization"])
            status = service.fault(len(service.times), texts)
            service.answered.update([] if status else texts)
            service.busy += 1
            service.busiest = max(service.busiest, service.busy)
        time.sleep(service.delay)
        with service.lock:
            service.busy -= 1
        if status == "drop":
            self.close_connection = True
            return
        if status:
            said = service.error or {"error": {"message": f"About {self.headers['Authorization']} at {self.path}"}}
        else:
            said = (
                service.reply(self.path, texts) if service.reply else service.answer(self.path.partition("?")[0], texts)
            )
        reply = said if isinstance(said, bytes) else json.dumps(said).encode()
        self.send_response(status or 200)
        for name, value in service.error_headers.items() if status else ():
            self.send_header(name, value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *args):
        pass
