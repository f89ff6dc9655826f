"""HTTP requests, bounded in size and time, that reach private addresses only when allowed."""

from __future__ import annotations

import asyncio
import errno
import ipaddress
import socket
import ssl
import urllib.request
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
import truststore
from yarl import URL

from memento_tui.errors import ToolFailure, ToolOutage, describe_cause
from memento_tui.util.local_network import is_private_url

MAX_RESPONSE_BYTES = 50 * 2**20
TIMEOUT_SECONDS = 30
MAX_REDIRECTS = 8

_DEFAULT_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Memento research agent)"}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")

PrivateHostPolicy = Callable[[str, int], bool]


@dataclass(frozen=True, kw_only=True)
class Response:
    url: str
    status: int
    media_type: str
    body: bytes
    headers: Mapping[str, str]


async def call_api(url: str, headers: Mapping[str, str], body: object = None) -> Response:
    """Request a configured or built-in endpoint. Private addresses are allowed."""
    return await fetch_url(url, lambda host, port: True, headers, body)


async def fetch_url(
    url: str,
    is_private_host_allowed: PrivateHostPolicy,
    headers: Mapping[str, str] = _DEFAULT_HEADERS,
    body: object = None,
) -> Response:
    """GET `url`, or POST `body` as JSON. Each redirect is checked against the host policy."""
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            target = URL(url)
            for _ in range(MAX_REDIRECTS + 1):
                # `headers` can contain an API key, so they are not sent to another host.
                request_headers = headers if target.host == URL(url).host else _DEFAULT_HEADERS
                result = await _send_request(target, is_private_host_allowed, request_headers, body)
                if isinstance(result, Response):
                    return result
                target = result
    except TimeoutError as error:
        raise ToolOutage(f"{url} did not arrive within {TIMEOUT_SECONDS} seconds.") from error
    except ValueError as error:
        raise ToolFailure(f"{url} cannot be requested ({describe_cause(error)}).") from error
    except aiohttp.ClientError as error:
        cause = getattr(error, "strerror", None) or error
        raise ToolOutage(f"Cannot reach {url}: {cause}.") from error
    raise ToolFailure(f"{url} redirects more than {MAX_REDIRECTS} times.")


def is_public_address(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        nat64_address = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or nat64_address or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def _get_proxy(url: URL) -> str | None:
    if urllib.request.proxy_bypass(url.host_port_subcomponent or ""):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _send_request(
    url: URL,
    is_private_host_allowed: PrivateHostPolicy,
    headers: Mapping[str, str],
    json_body: object,
) -> Response | URL:
    """Return the response, or the target of a redirect."""
    if url.scheme not in ("http", "https") or not url.host or not url.port:
        raise ToolFailure(f"Only http and https URLs can be fetched, and {url} is not one.")
    requires_public_address = not is_private_host_allowed(url.host, url.port)
    proxy = _get_proxy(url) if requires_public_address or not is_private_url(str(url)) else None
    if requires_public_address and proxy and not await _is_public_host(url.host):
        raise ToolFailure(f"Cannot reach {url}: {_PRIVATE_ADDRESS_MESSAGE}.")
    connector = aiohttp.TCPConnector(
        ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        socket_factory=_create_public_socket if requires_public_address and not proxy else None,
    )
    async with (
        aiohttp.ClientSession(connector=connector, headers=dict(headers)) as session,
        session.request(
            "POST" if json_body else "GET", url, json=json_body, proxy=proxy, allow_redirects=False
        ) as response,
    ):
        if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
            return url.join(URL(response.headers["Location"]))
        body = bytearray()
        async for chunk in response.content.iter_any():
            body += chunk
            if max(len(body), response.content_length or 0) > MAX_RESPONSE_BYTES:
                raise ToolFailure(f"{url} is larger than {MAX_RESPONSE_BYTES >> 20} MB.")
        return Response(
            url=str(url),
            status=response.status,
            media_type=response.content_type,
            body=bytes(body),
            headers=response.headers,
        )


_PRIVATE_ADDRESS_MESSAGE = (
    "it is a private address. To allow it, the user can type its URL in the question or list it "
    "under private_hosts in the settings"
)


def _create_public_socket(address: tuple[Any, ...]) -> socket.socket:
    """Check the resolved address at connect time, which prevents DNS rebinding."""
    family, socket_type, protocol, _, (host, *_) = address
    if not is_public_address(host):
        raise OSError(errno.EACCES, _PRIVATE_ADDRESS_MESSAGE)
    return socket.socket(family, socket_type, protocol)


async def _is_public_host(host: str) -> bool:
    """Check `host` by name, since the address that a proxy connects to is not visible."""
    try:
        addresses = await asyncio.get_running_loop().getaddrinfo(host, None)
    except socket.gaierror:  # Behind a proxy, public names often do not resolve locally.
        name = host.rstrip(".")
        return "." in name and not name.endswith((".localhost", ".local", ".internal", ".lan"))
    return all(is_public_address(str(address[4][0])) for address in addresses)
