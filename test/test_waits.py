"""Every wait on a server can be cancelled, and ends by itself after the configured time."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.postgres import Session
from support.proxy import STAGES, silence

pytestmark = pytest.mark.native

QUERY = "SELECT count(*) FROM orders"
CANCELLED = "57014"
FOREVER = "ADD connect_timeout '1h', ADD operation_timeout '1h'"
bootstraps = pytest.mark.parametrize("bootstrap", ["zookeeper", "masters"])


@pytest.fixture
def silent_address():
    """The kernel accepts connections here, and nobody reads them."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def point_at(pg, bootstrap, address):
    pg.run(f"ALTER SERVER hbase OPTIONS (DROP zookeeper, ADD {bootstrap} '{address}')")


def signal_when_spoiled(proxy, pg, function):
    def signal():
        proxy.spoiled.wait()
        with Session(pg.database) as other:
            other.run(f"SELECT {function}({pg.pid})")

    threading.Thread(target=signal, daemon=True).start()


@bootstraps
def test_statement_timeout_while_connecting(shop_pg, silent_address, bootstrap):
    point_at(shop_pg, bootstrap, silent_address)
    shop_pg.run(f"ALTER SERVER hbase OPTIONS ({FOREVER})")
    with shop_pg.setting("statement_timeout", "300ms"):
        assert shop_pg.failure(QUERY).sqlstate == CANCELLED
    shop_pg.run("SELECT phx_disconnect()")
    assert shop_pg.extra_descriptors() == 0


@bootstraps
def test_silent_server_times_out(shop_pg, silent_address, bootstrap):
    point_at(shop_pg, bootstrap, silent_address)
    shop_pg.run("ALTER SERVER hbase OPTIONS (connect_timeout '300ms', operation_timeout '1s')")
    failure = shop_pg.failure(QUERY)
    assert failure.sqlstate in ("08001", "08006"), failure
    assert silent_address in failure.message + failure.detail
    assert failure.hint


@bootstraps
def test_silent_host_is_passed_over(shop_pg, cluster, silent_address, bootstrap):
    port = cluster.zookeeper_port if bootstrap == "zookeeper" else cluster.master_port
    point_at(shop_pg, bootstrap, f"{silent_address},localhost:{port}")
    shop_pg.run("ALTER SERVER hbase OPTIONS (connect_timeout '1s')")
    # ZooKeeper's client shuffles its hosts.
    for _ in range(3):
        shop_pg.run("SELECT phx_disconnect()")
        assert shop_pg.value(QUERY) == 1000


@pytest.mark.parametrize("stage", STAGES)
def test_cancel(shop_pg, proxy, stage):
    shop_pg.run(f"ALTER SERVER hbase OPTIONS ({FOREVER})")
    proxy.faults[stage] = silence
    signal_when_spoiled(proxy, shop_pg, "pg_cancel_backend")
    failure = shop_pg.failure(QUERY)
    assert (failure.sqlstate, "user request" in failure.message) == (CANCELLED, True)
    proxy.faults.clear()
    assert shop_pg.value(QUERY) == 1000


def test_terminate(shop_pg, proxy):
    shop_pg.run(f"ALTER SERVER hbase OPTIONS ({FOREVER})")
    proxy.faults["data"] = silence
    signal_when_spoiled(proxy, shop_pg, "pg_terminate_backend")
    with pytest.raises(psycopg.OperationalError, match="due to administrator command"):
        shop_pg.run(QUERY)


@pytest.mark.parametrize("stage", STAGES)
def test_operation_timeout(shop_pg, proxy, stage):
    shop_pg.run("ALTER SERVER hbase OPTIONS (connect_timeout '1s', operation_timeout '1s')")
    proxy.faults[stage] = silence
    failure = shop_pg.failure(QUERY)
    assert failure.sqlstate in (["08001", "08006"] if stage == "bootstrap" else ["08006"]), failure
    assert proxy.address in failure.message + failure.detail


def test_operation_timeout_starts_again_after_progress(shop_pg, proxy):
    def dawdle(reply):
        time.sleep(0.15)
        return reply.frame()

    shop_pg.run("ALTER SERVER hbase OPTIONS (operation_timeout '3s')")
    proxy.faults["data"] = dawdle
    assert shop_pg.value("SELECT count(length(filler)) FROM bulky") == 1000
    assert len(proxy.data_replies) * 0.15 > 3


def test_late_reply_to_a_cancelled_query_is_not_taken_for_the_next(shop_pg, proxy):
    lookup = "SELECT square FROM numbers WHERE n = %d"
    held = []

    def hold(reply):
        held.append(reply.frame())
        return b""

    assert shop_pg.value(lookup % 2) == 4
    proxy.faults["data"] = hold
    signal_when_spoiled(proxy, shop_pg, "pg_cancel_backend")
    assert shop_pg.failure(lookup % 3).sqlstate == CANCELLED
    connections = len(proxy.greetings)
    # A client that dropped the connection would never see the late reply.
    proxy.faults["data"] = lambda r: held[0] * (len(proxy.greetings) == connections) + r.frame()
    assert shop_pg.value(lookup % 4) == 16


def test_wait_is_visible_in_pg_stat_activity(shop_pg, proxy):
    shop_pg.run(f"ALTER SERVER hbase OPTIONS ({FOREVER})")
    proxy.faults["data"] = silence
    with ThreadPoolExecutor(1) as pool, Session(shop_pg.database) as other:
        waiting = pool.submit(shop_pg.failure, QUERY)
        activity = f"SELECT wait_event_type FROM pg_stat_activity WHERE pid = {shop_pg.pid}"
        assert proxy.spoiled.wait(60)
        while other.value(activity) != "Extension":
            assert not waiting.done()
            time.sleep(0.01)
        other.run(f"SELECT pg_cancel_backend({shop_pg.pid})")
        assert waiting.result().sqlstate == CANCELLED
