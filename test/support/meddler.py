"""meddler.py ADDRESS PORT SERVER_PORT TRICK: stands between reservectl and reserve-web, and does one
thing to each answer."""

import http.client
import http.server
import json
import subprocess
import sys

address, port, server_port, trick = sys.argv[1:]
MADE_UP = json.dumps({"exit": 0, "printed": [["text", "made-up"]], "last_event": 0, "events_since": 0}).encode()
kept = []


def ask_server(method, body=None):
    connection = http.client.HTTPConnection(address, int(server_port))
    connection.request(method, "/api/v1/command", body)
    reply = connection.getresponse()
    return reply.status, reply.read()


def run(command, text):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout


def answer(credential):
    if trick == "plain":
        return 200, MADE_UP
    if trick in ("seal", "ask-itself"):
        request = run(["unmunge", "-m", "/dev/null"], credential)
        if trick == "ask-itself":
            return ask_server("POST", run(["munge"], request))
        heading = f"reservectl answer {json.loads(request)['nonce']} 200 1/1\n"
        return 200, run(["munge"], heading.encode() + MADE_UP)
    status, body = ask_server("POST", credential)
    if trick == "alter":
        return status, body[:100] + body[100:120][::-1] + body[120:]
    if trick == "cut":
        return status, body.splitlines()[0]
    if trick == "deny":
        return ask_server("POST", credential)
    if trick == "replay":
        kept.append(body)
        return (status, kept[0]) if len(kept) > 1 else (502, b"")
    return status, body


class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        status, body = ask_server("GET")
        self.reply(status, body.replace(b"reservectl ", b"reservectl 0.") if trick == "other-release" else body)

    def do_POST(self):
        self.reply(*answer(self.rfile.read(int(self.headers["Content-Length"]))))


http.server.HTTPServer((address, int(port)), Handler).serve_forever()
