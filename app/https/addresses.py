"""Where the server listens for HTTPS, and the names by which a tablet may reach it there."""

import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from typing import Self

from app.errors import CannotStart

# No public site is among these. Homes' and offices' ranges come first, since the first address is the one offered.
LOCAL_NETWORKS = tuple(
    ip_network(network)
    for network in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12", "100.64.0.0/10", "fc00::/7", "127.0.0.0/8", "::1")
)
LOCAL_DOMAINS = ("local", "localhost", "lan", "internal", "home.arpa")
EVERY_ADDRESS = ("0.0.0.0", "::")
_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
_HOST_NAME = re.compile(rf"({_LABEL}\.)*(?!\d+$){_LABEL}")
_LISTEN = re.compile(r"(?:(?P<host>[^:\[\]]+):|\[(?P<bracketed>[^\]]+)\]:)?(?P<port>[0-9]{1,5})")


@dataclass(frozen=True)
class HttpsAddress:
    host: str
    port: int
    given_names: tuple[str, ...] = ()

    @classmethod
    def parse(cls, listen: str, names: str = "") -> Self:
        """`listen` is PORT or HOST:PORT. `names` are separated by commas or spaces."""
        if not (parts := _LISTEN.fullmatch(listen.strip())) or not 0 < int(parts["port"]) < 2**16:
            raise CannotStart(f"--https takes a port or HOST:PORT, such as 8443, and not {listen!r}.")
        host = _checked(parts["host"] or parts["bracketed"] or EVERY_ADDRESS[0])
        return cls(host, int(parts["port"]), tuple(map(_checked, names.replace(",", " ").split())))

    def names(self) -> list[str]:
        """Addresses and host names, the likeliest first. They change when the machine joins another network."""
        if self.given_names or self.host not in EVERY_ADDRESS:
            return list(dict.fromkeys(self.given_names or [self.host]))
        announced = f"{socket.gethostname().lower().partition('.')[0]}.local"
        own = _own_addresses(socket.AF_INET6 if ":" in self.host else socket.AF_INET)
        return [*own, *([announced] if _HOST_NAME.fullmatch(announced) else []), "localhost"]

    def urls(self) -> list[str]:
        return [url_of("https", name, self.port) for name in self.names()]


def url_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def _checked(name: str) -> str:
    with suppress(ValueError):
        return str(ip_address(name))
    if not _HOST_NAME.fullmatch(plain := name.lower().removesuffix(".")):
        raise CannotStart(f"{name!r} is no address or host name for HTTPS. One looks like 192.168.1.20 or door.local.")
    return plain


def _own_addresses(family: socket.AddressFamily) -> list[str]:
    import psutil

    running = [name for name, state in psutil.net_if_stats().items() if state.isup]
    cards = psutil.net_if_addrs()
    own = [ip_address(one.address) for name in running for one in cards.get(name, ()) if one.family == family]
    return [str(address) for network in LOCAL_NETWORKS for address in own if address in network]
