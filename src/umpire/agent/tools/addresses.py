"""Which addresses are on the public internet. The lists are here because `is_global` varies with Python's version."""

from __future__ import annotations

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NOT_PUBLIC = {
    ip_network(block): kind
    for kind, blocks in {
        "loopback": "127.0.0.0/8 ::1/128",
        "private": "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7 fec0::/10",
        "link-local": "169.254.0.0/16 fe80::/10",
        "multicast": "224.0.0.0/4 ff00::/8",
        "for documentation": "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 2001:db8::/32 3fff::/20",
        "reserved": "0.0.0.0/8 192.0.0.0/24 192.88.99.0/24 198.18.0.0/15 240.0.0.0/4 2001::/23",
        "a cloud host's own": "168.63.129.16/32",
    }.items()
    for block in blocks.split()
}
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


def objection(text: str) -> str | None:
    """Why an address is not public, or None if it is. One that wraps an IPv4 address is judged by that."""
    try:
        address = ip_address(text)
    except ValueError:
        return "not an address"
    if isinstance(address, IPv6Address):
        if address.scope_id:
            return "link-local"
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    listed = next((kind for block, kind in _NOT_PUBLIC.items() if address in block), None)
    return listed or ("reserved" if address.version == 6 and address not in _GLOBAL_UNICAST else None)
