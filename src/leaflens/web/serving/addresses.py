"""Listen on an address, and say where people can reach it."""

import ipaddress
import socket

import ifaddr

from leaflens.errors import UsageError


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, TypeError) as error:  # TypeError: a host name that cannot be encoded.
        raise UsageError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, small answers wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def reachable_hosts(host: str) -> list[str]:
    """For "every address", this machine's own, with the likeliest Wi-Fi address first."""
    if host not in ("", "0.0.0.0", "::"):
        return [host]
    own = [
        ipaddress.IPv4Address(address.ip)
        for adapter in ifaddr.get_adapters()
        for address in adapter.ips
        if address.is_IPv4
    ]
    # Routers hand out 192.168.x.x or 10.x.x.x, whereas 172.x.x.x is often a container bridge.
    own.sort(key=lambda ip: (ip.is_loopback, ip.packed[0] != 192, ip.packed[0] != 10))
    return [str(ip) for ip in own if not ip.is_link_local]


def url_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
