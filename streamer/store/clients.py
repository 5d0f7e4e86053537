"""The library's client for what an address names."""

from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.retry import Retry

from streamer.errors import UsageError
from streamer.store.address import Address

_OPTIONS: dict[str, Any] = {
    "protocol": 2,
    "socket_connect_timeout": 5,
    "socket_timeout": 30,
    "socket_read_size": 1 << 20,
}
# Callers repeat whole batches, which is safe; repeating half a pipeline is not.
_ONCE: dict[str, Any] = {"retry": Retry(NoBackoff(), 0)}
_SENTINEL_SECONDS = 2


def open_client(address: Address) -> Any:
    if address.service:
        return _through_sentinels(address)
    *others, last = [address.at(node) for node in address.nodes] or [address]
    for one in others:
        try:
            return _through(one, address)
        except (redis.ConnectionError, redis.TimeoutError):
            continue
    return _through(last, address)


def _through(one: Address, address: Address) -> Any:
    client: Any = redis.Redis.from_url(one.url(), **_ONCE, **_OPTIONS)
    server = client.info("server")
    mode = server.get("redis_mode") or server.get("server_mode")
    if mode == "cluster":
        client.close()
        nodes = [ClusterNode(*node) for node in address.nodes]  # type: ignore[no-untyped-call]
        return redis.RedisCluster.from_url(one.url(), startup_nodes=nodes, **_OPTIONS)
    if mode == "sentinel":
        name = next(iter(client.sentinel_masters()), "NAME")
        raise UsageError(f"{one} is a Redis Sentinel: give --redis redis+sentinel://{address}/{name}")
    if len(address.nodes) > 1:
        raise UsageError(f"--redis names several nodes, but {one} is not in a cluster")
    return client


def _through_sentinels(address: Address) -> Any:
    options = {name: value for name, value in address.options().items() if name not in ("host", "port")}
    tls = {name: value for name, value in options.items() if name.startswith("ssl_")}
    tls["ssl"] = options.pop("connection_class", None) is redis.SSLConnection
    login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    own = tls | login | _ONCE | {"socket_timeout": _SENTINEL_SECONDS, "protocol": 2}
    sentinels: Any = redis.Sentinel(address.nodes, sentinel_kwargs=own)
    return sentinels.master_for(address.service, **_OPTIONS | _ONCE | options | tls)
