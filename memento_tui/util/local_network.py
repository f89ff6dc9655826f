"""Requests to servers on the user's machine or network, which must not go through a proxy."""

import ipaddress
import json
import os
from typing import Any
from urllib.parse import urlsplit

_MAX_RESPONSE_BYTES = 2**22


def is_private_url(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        has_local_name = host == "localhost" or host.endswith((".localhost", ".local"))
        return has_local_name or not ipaddress.ip_address(host).is_global
    except ValueError:
        return False


def bypass_proxy(url: str) -> bool:
    """Add the host of a private `url` to no_proxy. Return whether the environment changed."""
    import urllib.request

    proxies = urllib.request.getproxies()
    hosts = [host.strip() for host in proxies.pop("no", "").split(",") if host.strip()]
    if not (proxies and is_private_url(url)) or {"*", urlsplit(url).hostname} & set(hosts):
        return False
    # On macOS, setting no_proxy hides the system's proxy configuration, so that is copied first.
    os.environ.update({f"{scheme}_proxy": proxy for scheme, proxy in proxies.items()})
    os.environ["no_proxy"] = ",".join([*hosts, urlsplit(url).hostname or ""])
    return True


def fetch_json_directly(url: str, timeout: float) -> Any:
    """GET without a proxy. Raise OSError if unreachable, and ValueError on any other response."""
    import http.client
    import urllib.error
    import urllib.request

    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(url, timeout=timeout) as response:
            return json.loads(response.read(_MAX_RESPONSE_BYTES))
    except (urllib.error.HTTPError, http.client.HTTPException) as error:
        raise ValueError(f"{url} returned no JSON: {error}") from error
    except urllib.error.URLError as error:
        raise (error.reason if isinstance(error.reason, OSError) else error) from None
