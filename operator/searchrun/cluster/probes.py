"""Serves /healthz, /readyz and /metrics."""

import threading
from http.server import ThreadingHTTPServer

from prometheus_client import MetricsHandler

from searchrun.cluster.loops import Loops


def serve_probes(loops: Loops, address: str, port: int) -> None:
    class Handler(MetricsHandler):
        def do_GET(self) -> None:
            good = {"/healthz": loops.alive, "/readyz": loops.ready}.get(self.path)
            if good is None:
                super().do_GET()
            else:
                self.send_response(200 if good else 503)
                self.end_headers()

    server = ThreadingHTTPServer((address, port), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
