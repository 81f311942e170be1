import json
import sqlite3
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

INSTANCE = uuid.uuid4().hex
database = sqlite3.connect("/var/lib/records.db", isolation_level=None)
database.execute("CREATE TABLE IF NOT EXISTS records (path TEXT PRIMARY KEY, body BLOB)")


class Records(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/health":
            return self.answer(200, json.dumps({"instance": INSTANCE}).encode())
        row = database.execute("SELECT body FROM records WHERE path = ?", (self.path,)).fetchone()
        return self.answer(200, row[0]) if row else self.answer(404)

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        database.execute("REPLACE INTO records VALUES (?, ?)", (self.path, body))
        self.answer(200)

    def do_DELETE(self):
        database.execute("DELETE FROM records WHERE path = ?", (self.path,))
        self.answer(200)

    def answer(self, status, body=b"{}"):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", 8080), Records).serve_forever()
