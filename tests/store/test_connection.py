"""Redis as it is deployed: behind a proxy or Sentinels, as a cluster, with users that may not do everything."""

from contextlib import suppress

import pytest

from streamer.copies.tracer import Tracer
from streamer.errors import StoreMismatchError, StoreUnavailableError, UsageError
from streamer.store.connection import Connection
from streamer.store.settings import StoreSettings
from streamer.store.store import Store
from tests.support.posts import DAM, post
from tests.support.redis_servers import Proxy, RedisServer, Sentinel, free_port, replicate, wait_until


@pytest.fixture
def pair(tmp_path):
    with RedisServer(tmp_path / "primary") as primary, RedisServer(tmp_path / "replica") as replica:
        replicate(replica, primary)
        yield primary, replica


def test_a_connection_that_a_failover_left_open_is_given_up(pair):
    old, new = pair
    with Proxy(old) as proxy:
        connection = Connection(proxy.url)
        connection.call("SET", "key", 1)
        new.client.replicaof("NO", "ONE")
        replicate(old, new)
        proxy.target = new
        with pytest.raises(StoreUnavailableError, match="read-only replica"):
            connection.call("EVAL", "redis.call('SET', KEYS[1], 2)", 1, "key")
        connection.call("SET", "key", 3)
        assert new.client.get("key") == b"3"


def test_sentinels_lead_to_the_new_primary_and_are_named_when_taken_for_a_server(pair, tmp_path):
    def written():
        with suppress(StoreUnavailableError):
            return connection.call("SET", "key", 2)

    old, new = pair
    with Sentinel(tmp_path / "sentinel", old) as sentinel:
        with pytest.raises(UsageError) as refusal:
            Connection(sentinel.url)
        assert sentinel.service_url in str(refusal.value)

        connection = Connection(f"redis+sentinel://127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}/main/0")
        connection.call("SET", "key", 1)
        wait_until(lambda: [one for one in sentinel.client.sentinel_slaves("main") if one["flags"] == "slave"])
        old.kill()
        wait_until(written, what="the failover")
        assert new.client.get("key") == b"2"


def test_a_cluster_is_reached_through_any_node_that_lives(cluster_nodes):
    dead = f"127.0.0.1:{free_port()}"
    with pytest.raises(StoreUnavailableError, match="name others too"):
        Connection(f"redis://{dead}")
    connection = Connection(f"redis://{dead},127.0.0.1:{cluster_nodes[0].port}")
    assert all(f":{node.port}" in connection.url for node in cluster_nodes)
    assert len(Connection(connection.url).memory_reports()) == 3


def test_a_user_without_info_is_told_so_and_the_cure_is_enough(pair):
    server, _ = pair
    server.client.execute_command("ACL", "SETUSER", "ana", "on", ">right", "~streamer:*", "+@all", "-@dangerous")
    url = f"redis://ana:right@127.0.0.1:{server.port}"
    with pytest.raises(StoreMismatchError, match=r"took the login, but .*'info'.*\+info"):
        Connection(url)
    server.client.execute_command("ACL", "SETUSER", "ana", "+info")
    assert len(Tracer(Store(url, StoreSettings())).process([post(1, DAM), post(2, DAM)]).copies) == 1


@pytest.mark.parametrize(
    "url", ["localhost:6379", "http://:Hx42@host", "redis://:Hx42@host:port", "redis+sentinel://:Hx42@host"]
)
def test_a_wrong_url_is_refused_without_showing_it(url):
    with pytest.raises(UsageError, match="--redis takes") as refusal:
        Connection(url)
    assert "Hx42" not in str(refusal.value)
