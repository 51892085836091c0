"""The links that lead to the page, and a QR code for phones."""

import io
import ipaddress
import socket

import psutil
import segno

from recall_core.console.server.access import Access


def links(access: Access, scheme: str, address: str, port: int) -> list[str]:
    """The secret goes after `#`, which a browser sends to no server or proxy."""
    hosts = [f"[{host}]" if ":" in host else host for host in _reachable(address)]
    origins = [access.url] if access.url else [f"{scheme}://{host}:{port}" for host in hosts]
    return [f"{origin}/#{access.secret}" if access.secret else f"{origin}/" for origin in origins]


def invitation(links: list[str]) -> str:
    """For the log."""
    text = f"the console is at {' and '.join(links)}"
    if "#" not in links[0]:
        return f"{text}; for a phone, use console_address:=0.0.0.0"
    code = io.StringIO()
    segno.make_qr(links[0]).terminal(code, compact=True, border=2)
    return f"{text}\n{code.getvalue()}Whoever has this link gets in."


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
