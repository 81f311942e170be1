"""Proxies, certificates and headers: what lies between the agent and a provider. Every server is on loopback."""

import select
import socket
import ssl
import subprocess
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from tests.agent import rig
from tests.support.model import HttpError, Model
from tests.support.programs import need
from umpire.agent import model as agent_model


class Relay(StreamRequestHandler):
    """A proxy that notes each request's method, and passes it to a port of this machine."""

    rbufsize = 0

    def handle(self):
        line = self.rfile.readline()
        method, target, _ = line.decode().split()
        self.server.methods.append(method)
        port = int(target.rpartition(":")[2].partition("/")[0])
        with socket.create_connection(("127.0.0.1", port)) as upstream:
            if method == "CONNECT":
                while self.rfile.readline().strip():
                    pass
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                upstream.sendall(line)
            other_end = {upstream: self.connection, self.connection: upstream}
            while data := (ready := select.select(list(other_end), [], [])[0][0]).recv(65536):
                other_end[ready].sendall(data)


@pytest.fixture
def proxy():
    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads, server.methods = True, []
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    """The scripted model speaks TLS, with a certificate that nobody trusts yet."""
    (folder := tmp_path / "certificates").mkdir()
    public, private = folder / "model.pem", tmp_path / "model.key"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=model -addext"
    argv = [need("openssl"), *request.split(), "subjectAltName=IP:127.0.0.1", "-out", public, "-keyout", private]
    subprocess.run(argv, check=True, capture_output=True)
    subprocess.run(["openssl", "rehash", folder], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(public, private)

    def secure_model(*arguments):
        model = Model(*arguments)
        model.socket = context.wrap_socket(model.socket, server_side=True)
        model.url = model.url.replace("http:", "https:")
        return model

    monkeypatch.setattr(rig, "Model", secure_model)
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    return public


@pytest.mark.parametrize(("exempt", "methods"), [("", ["POST"]), ("example.com,127.0.0.1", [])])
def test_a_request_goes_through_the_proxy_unless_its_host_is_exempt(project, proxy, monkeypatch, exempt, methods):
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    monkeypatch.setenv("NO_PROXY", exempt)
    assert (project.run([]).code, proxy.methods) == (0, methods)


def test_tls_is_tunnelled_through_the_proxy(project, provider, proxy, certificate, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert (project.run([], provider=provider).code, proxy.methods) == (0, ["CONNECT"])


def test_a_certificate_is_refused_until_its_folder_is_named(project, certificate, monkeypatch):
    refused = project.run([])
    assert "CERTIFICATE_VERIFY_FAILED" in refused.failure["message"] and not refused.requests
    monkeypatch.setenv("SSL_CERT_DIR", str(certificate.parent))
    assert project.run([]).code == 0


@pytest.mark.parametrize(
    ("variable", "value", "hint"), [("SSL_CERT_FILE", "absent.pem", "SSL_CERT_FILE"), ("HTTP_PROXY", "x://y", "proxy")]
)
def test_a_variable_that_cannot_be_used_is_explained(project, certificate, monkeypatch, variable, value, hint):
    monkeypatch.setenv(variable, value)
    run = project.run([])
    assert run.code and hint in run.stdout + run.stderr


@pytest.mark.parametrize(("headers", "least"), [({"Retry-After": "7"}, 7), ({"retry-after-ms": "2500"}, 2.5)])
def test_the_provider_says_how_long_to_wait(project, provider, monkeypatch, headers, least):
    monkeypatch.setattr(agent_model, "pause", (waits := []).append)
    assert project.run([HttpError(429, headers=headers)], provider=provider).code == 0
    assert len(waits) == 1 and least <= waits[0] < 2 * least


def test_a_providers_header_variables_reach_that_provider_alone(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: blue\nX-Route: a:b")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    sent = {name: project.run([], provider=name).requests[0].headers for name in ("anthropic", "openai", "ollama")}
    wanted = ("x-team", "x-route", "openai-organization")
    assert {name: [headers.get(header) for header in wanted] for name, headers in sent.items()} == {
        "anthropic": ["blue", "a:b", None],
        "openai": [None, None, "org-1"],
        "ollama": [None, None, None],
    }
