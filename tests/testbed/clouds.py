"""Loopback servers that behave as some clouds' documents say. None is the service itself."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@contextmanager
def serving(answer, context=None, address="127.0.0.1"):
    """`answer` takes a method, a URL's parts and a body, and gives a code, a body and headers."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            code, body, *headers = answer(self.command, urlsplit(self.path), sent)
            self.send_response(code)
            for header in (("Content-Length", len(body)), *(headers or [XML])):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT = do_POST = do_DELETE = do_PATCH = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((address, 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"{'https' if context else 'http'}://{address}:{server.server_port}"
        finally:
            server.shutdown()


XML = ("Content-Type", "application/xml")


def error(status, code):
    return status, f"<Error><Code>{code}</Code><Message>no</Message></Error>".encode()


class StrictBucket:
    """As Google Cloud Storage: 404 for deleting what is absent, and a change a second to a key."""

    def __init__(self):
        self.objects, self.refused, self._changed = {}, 0, {}

    def __call__(self, method, url, body):
        key = url.path
        if method != "PUT" and key not in self.objects:
            return error(404, "NoSuchKey")
        if method == "GET":
            return 200, self.objects[key]
        if time.monotonic() - self._changed.get(key, -1) < 1:
            self.refused += 1
            return error(429, "SlowDown")
        self._changed[key] = time.monotonic()
        if method == "DELETE":
            del self.objects[key]
            return 204, b""
        self.objects[key] = body
        return 200, b""


class SecurityTokenService:
    """AssumeRoleWithWebIdentity: these temporary keys, for a token that `trusts` accepts."""

    def __init__(self, keys, trusts, expiry="2999-01-01T00:00:00Z"):
        self.keys, self.trusts, self.expiry, self.asked = keys, trusts, expiry, []

    def __call__(self, method, url, body):
        self.asked.append(query := dict(parse_qsl(url.query)))
        if not self.trusts(query["WebIdentityToken"]):
            return error(403, "AccessDenied")
        fields = {
            "AccessKeyId": self.keys.access_key,
            "SecretAccessKey": self.keys.secret_key,
            "SessionToken": self.keys.session_token,
            "Expiration": self.expiry,
        }
        content = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
        for name in ("Credentials", f"{query['Action']}Result", f"{query['Action']}Response"):
            content = f"<{name}>{content}</{name}>"
        return 200, content.encode()
