"""The links that lead to the page, and a QR code for phones."""

import io
import ipaddress
import re
import socket

import psutil
import segno


def page_addresses(url: str, scheme: str, address: str, port: int) -> list[str]:
    """Without the secret, so a log may have them."""
    hosts = [f"[{host}]" if ":" in host else host for host in _reachable(address)]
    return [f"{url}/"] if url else [f"{scheme}://{host}:{port}/" for host in hosts]


def invitation(addresses: list[str], secret: str) -> str:
    """For a terminal alone. The secret goes after `#`, which a browser sends to no server."""
    links = [f"{address}#{secret}" for address in addresses]
    text = f"Open {' or '.join(links)}\nWhoever has this link gets in."
    if re.match(r"https?://(127\.|\[::1\])", links[0]):
        return f"{text} For a phone, use console_address:=0.0.0.0"
    code = io.StringIO()
    segno.make_qr(links[0]).terminal(code, compact=True, border=2)
    return f"{code.getvalue()}{text}"


def _reachable(address: str) -> list[str]:
    if not ipaddress.ip_address(address).is_unspecified:
        return [address]
    states = psutil.net_if_stats()
    own = [
        each.address
        for name, addresses in psutil.net_if_addrs().items()
        if name in states and states[name].isup
        for each in addresses
        if each.family == socket.AF_INET and not ipaddress.ip_address(each.address).is_loopback
    ]
    return own or ["localhost"]
