"""One loopback, split by port between a virtual machine and the network namespace beside it.

A verifier connects to 127.0.0.1 as it would on bubblewrap, and the service sees it come from 127.0.0.1. No program
relays it, so a refused or overloaded port behaves as it really does. The two kernels route by the port alone: the
highest ports, and those that Umpire listens on, are outside, and all others are inside.
"""

import shlex
from collections.abc import Iterable

from umpire.sandbox.vm.commands import HOST, MACHINE

DEVICE, MAC = "eth0", "52:54:00:00:00:01"  # at both ends, so that neither has to ask for the other's
FIRST_OUTSIDE = 61000  # just above the ports that Linux gives to outgoing connections
_ACROSS = 100  # a routing table


def outside() -> str:
    """The shell script that sets up the host's end. The other functions here return shell scripts too."""
    device = f"ip tuntap add {DEVICE} mode tap vnet_hdr user $(id -u)"
    ports = _settings({"ip_local_port_range": f"{FIRST_OUTSIDE} 65534", "tcp_tw_reuse": "1"})
    return f"{device}\n{ports}\n{_end(HOST, f'1-{FIRST_OUTSIDE - 1}', [])}"


def inside(listened: Iterable[int]) -> str:
    return _end(MACHINE, f"{FIRST_OUTSIDE}-65534", [_send_across(port) for port in listened])


def keep_outside(port: int) -> str:
    return _ip([f"rule add priority 1 dport {port} lookup local"])


def lead_outside(port: int) -> str:
    return _ip([_send_across(port)])


def _end(address: str, across: str, more: list[str]) -> str:
    settings = {f"conf/{DEVICE}/route_localnet": "1", f"conf/{DEVICE}/accept_local": "1"}
    settings |= {f"conf/{DEVICE}/rp_filter": "0", "conf/all/rp_filter": "0"}
    steps = [
        "link set lo up",
        f"link set {DEVICE} address {MAC} arp off up",
        f"address add {address}/30 dev {DEVICE}",
        f"route add 127.0.0.0/8 dev {DEVICE} src 127.0.0.1 table {_ACROSS}",
        "rule add priority 3 lookup local",
        "rule delete priority 0",
        _send_across(across),
    ]
    return f"{_settings(settings)}\n{_ip(steps + more)}"


def _send_across(ports: int | str) -> str:
    return f"rule add priority 2 iif lo dport {ports} lookup {_ACROSS}"


def _settings(values: dict[str, str]) -> str:
    return "\n".join(f"echo {value} > /proc/sys/net/ipv4/{name}" for name, value in values.items())


def _ip(steps: list[str]) -> str:
    return f"printf '%s\\n' {shlex.join(steps)} | ip -batch -"
