"""WebFetch. The policy is tested on strings; the only connections are to this file's own server."""

import gzip
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.model import Call
from tests.support.programs import need
from umpire.agent.permissions.rules import Effect, Rule, Use
from umpire.agent.tools.addresses import objection
from umpire.agent.tools.base import ToolError
from umpire.agent.tools.web import Fetcher

PAGE = b"""<html><head><title>Guide</title><style>p {}</style><script>var no</script></head><body><h2>Use  it</h2>
<p>Caf\xe9 &amp; <a href="more">the rest</a>.</p><ul><li>one</li><li>two</li></ul><pre>if a:\n    b</pre>"""
NOT_PUBLIC = """0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
    192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3""".split()


def disguises(address):
    sixtofour = IPv6Address(0x2002 << 112 | int(address) << 80 | 1)
    return [str(address), f"::ffff:{address}", f"64:ff9b::{address}", str(sixtofour)]


@given(st.sampled_from(NOT_PUBLIC).flatmap(lambda block: st.ip_addresses(network=block)))
def test_an_address_that_is_not_public_is_refused_in_every_disguise(address):
    assert all(map(objection, [*disguises(address), f"::{address}", f"64:ff9b:1::{address}", f"::ffff:0:{address}"]))


@given(st.ip_addresses(v=4))
def test_a_disguise_changes_nothing(address):
    assert len(set(map(objection, disguises(address)))) == 1
    assert address.is_global or objection(str(address))


def test_other_addresses():
    refused = ":: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1 2001::1 2001:db8::1 100::1 5f00::1 nonsense"
    assert [each for each in refused.split() if not objection(each)] == []
    public = "93.184.216.34 172.32.0.1 100.128.0.1 2606:2800:220:1::1 64:ff9b::5db8:d822 ::ffff:93.184.216.34"
    assert [each for each in public.split() if objection(each)] == []


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(f"{self.headers['Host'].partition(':')[0]}{self.path}")
        name, _, target = self.path[1:].partition("?")
        status, headers, body = {
            "page": (200, {"Content-Type": "text/html; charset=latin-1"}, PAGE),
            "to": (302, {"Location": target}, b""),
            "loop": (302, {"Location": "/loop"}, b""),
            "bomb": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 10**6)),
            "binary": (200, {"Content-Type": "application/zip"}, b"PK\0\0"),
            "endless": (200, {}, b"x" * 4096),
            "drip": (200, {}, b"x"),
        }.get(name, (404, {}, b"Gone."))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            while self.wfile.write(body) and name in ("endless", "drip"):
                time.sleep(0.01)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.seen, server.url = [], f"http://site.test:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(url, looked_up=None, **options):
    """No real name is looked up. The server's address passes for public, and its IPv4-mapped form does not."""
    names = {"site.test": ["127.0.0.1"], "inner.test": ["::ffff:127.0.0.1"]}
    names["both.test"] = names["site.test"] + names["inner.test"]

    def resolve(host, port):
        if looked_up is not None:
            looked_up.append(host)
        return names[host]

    return Fetcher(resolve=resolve, objection=lambda each: each != "127.0.0.1" and objection(each), **options).fetch(
        url
    )


def test_a_page_becomes_text_and_the_socket_goes_to_the_address_that_was_checked(site):
    looked_up = []
    assert fetch(f"{site.url}/to?/page", looked_up) == (
        f"Guide\n\n## Use it\n\nCafé & [the rest]({site.url}/more).\n\n- one\n- two\n\n```\nif a:\n    b\n```"
    )
    assert (looked_up, site.seen) == (["site.test"] * 2, ["site.test/to?/page", "site.test/page"])


@pytest.mark.parametrize("host", ["inner.test", "both.test"])
def test_every_address_of_every_redirect_is_checked(site, host):
    with pytest.raises(ToolError, match=f"Refused: {host} is at ::ffff:127.0.0.1, which is loopback"):
        fetch(f"{site.url}/to?http://{host}:{site.server_port}/page")
    assert len(site.seen) == 1


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ("loop", {}, "redirects more than 5 times"),
        ("to?file:///nothing", {}, "must be an http"),
        ("to?/page", {"may_follow": lambda url: False}, "which a rule restricts"),
        ("drip", {"timeout_s": 0.2}, "took longer than 0.2 s"),
        ("binary", {}, "is application/zip, not text"),
        ("nothing here é", {}, "answered HTTP 404.\nGone."),
    ],
)
def test_a_fetch_that_fails_says_why(site, path, options, message):
    with pytest.raises(ToolError, match=message):
        fetch(f"{site.url}/{path}", **options)


@pytest.mark.parametrize("path", ["endless", "bomb"])
def test_size_is_bounded(site, path):
    assert fetch(f"{site.url}/{path}", max_bytes=5000) == "x" * 5000 + "\n[Only the first 5,000 bytes were fetched.]"


def test_a_certificate_is_checked_against_the_name(tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site.test -keyout - -addext"
    made = subprocess.run([need("openssl"), *request.split(), "subjectAltName=DNS:site.test"], capture_output=True)
    pem.write_bytes(made.stdout)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.seen, server.socket = [], context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"https://site.test:{server.server_port}/page"
        with pytest.raises(ToolError, match="certificate verify failed"):
            fetch(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert fetch(url).startswith("Guide")
        server.shutdown()


def test_the_tool_refuses_loopback_however_it_is_spelt(project, site):
    hosts = ("127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]")
    calls = [Call("WebFetch", {"url": f"http://{host}:{site.server_port}/page"}) for host in hosts]
    assert all("which is loopback" in each for each in project.use(*calls))
    assert "nobody is here" in project.use(calls[0], mode="plan")[0]
    assert "which is loopback" in project.use(calls[0], mode="plan", flags=("--allow", "WebFetch(domain:127.0.0.1)"))[0]
    assert site.seen == []


def test_a_rule_names_a_host_or_an_address():
    use = Use("WebFetch", Effect.FETCH, "https://docs.site.test/a?x=other.test", host="docs.site.test")
    patterns = ("domain:docs.site.test", "*.SITE.test", "https://docs.site.test/*", "site.test", "*other.test")
    assert [Rule("WebFetch", each).grants(use) for each in patterns] == [True, True, True, False, False]
