"""A host that speaks TLS if it is given a certificate and a key."""

import os
import ssl
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"hello")


server = HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
if sys.argv[1:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*sys.argv[1:])
    context.sni_callback = lambda _, name, __: print("asked for", name, flush=True)
    server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
