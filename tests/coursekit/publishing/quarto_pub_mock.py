"""Run a command against a mock of Quarto Pub, and print the outcome as JSON.

Usage, inside a new network namespace: quarto_pub_mock.py BEHAVIOUR {terminal,pipe} COMMAND...
"""

import hashlib
import json
import os
import select
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
from filelock import FileLock, Timeout

SITE = {"id": "site-1", "url": "http://localhost:3000/regression"}
record = {"requests": [], "files": {}, "uploaded": [], "locked": [], "created": ""}


def is_locked():
    try:
        with FileLock(".build/lock", timeout=0):
            return False
    except Timeout:
        return True


class QuartoPubHandler(BaseHTTPRequestHandler):
    def handle_api_request(self):
        path = self.path.removeprefix("/api/v1/")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        record["requests"].append(f"{self.command} {path}")
        if self.headers.get("Authorization") != "Bearer right":
            return 401, {}
        if path.startswith("slugs/"):
            return 404, {}
        if path == "sites":
            record["created"] = body.decode()
        elif path == "sites/site-1/deploys":
            record["files"] = json.loads(body)["files"]
            record["locked"].append(is_locked())
        elif "/files/" in path:
            if behaviour == "failing":
                return 500, {}
            record["uploaded"].append(hashlib.sha1(body).hexdigest())
        required = sorted(set(record["files"].values()) - set(record["uploaded"]))
        state = "prepared" if required or behaviour == "stuck" else "ready"
        return 200, SITE | {"state": state, "required": required}

    def do_GET(self):
        status, response = self.handle_api_request()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(response).encode())

    do_POST = do_PUT = do_HEAD = do_GET

    def log_message(self, *_):
        pass


def run_in_terminal():
    """Accept the default at each prompt."""
    controller, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (40, 200))
    process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal)
    output = b""
    while process.poll() is None or select.select([controller], [], [], 0)[0]:
        if select.select([controller], [], [], 0.5)[0]:
            output += os.read(controller, 65536)
        else:
            os.write(controller, b"\r")
    return process.returncode, output


def run_in_pipe():
    process = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return process.returncode, process.stdout


if __name__ == "__main__":
    import fcntl  # not at the top: pytest imports this file on Windows too
    import termios

    behaviour, attached, *command = sys.argv[1:]
    if any(interface.isup for interface in psutil.net_if_stats().values()):
        sys.exit("This is not a new network namespace, so nothing was run.")
    SIOCSIFFLAGS, IFF_UP = 0x8914, 1
    fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    server = ThreadingHTTPServer(("127.0.0.1", 3000), QuartoPubHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    status, output = run_in_terminal() if attached == "terminal" else run_in_pipe()
    print(json.dumps(record | {"status": status, "output": output.decode(errors="replace")}))
