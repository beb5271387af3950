"""phx_check finds the step that fails, and says what to fix."""

import os
import socket

import pytest
from support.listener import Listener, swallow
from support.proxy import Reply, delimited, denial, framed, read_frame, silence, varint
from support.secured import certificate, findings, login, map_user, pem

pytestmark = pytest.mark.native

# As long as "localhost". Its empty label makes the resolver refuse it without asking anyone.
NOWHERE = "no..where"


def verdicts(pg):
    return pg.rows("SELECT step, ok FROM phx_check('hbase')")


def test_open_cluster(pg, cluster):
    assert verdicts(pg) == [
        ("name resolution", True),
        ("bootstrap", True),
        ("tls", None),
        ("authentication", None),
        ("meta", True),
        ("master", True),
        ("region server", True),
        ("phoenix catalog", True),
    ]
    found = findings(pg)
    assert "HBase 2.6" in found["master"][1]
    assert "Phoenix 5.2" in found["phoenix catalog"][1]
    assert str(cluster.region_server_port) in found["region server"][1]
    assert pg.extra_descriptors() == 0


def test_secured_cluster(secure_pg):
    secure_pg.run(f"ALTER SERVER hbase OPTIONS (sslrootcert '{pem('ca.crt')}')")
    map_user(secure_pg, **login("proxy"), **certificate(), user="reader")
    found = findings(secure_pg)
    assert {ok for ok, _ in found.values()} == {True}
    assert "host name are verified" in found["tls"][1]
    assert 'acting for "reader"' in found["authentication"][1]


def test_cluster_without_phoenix(plain_pg):
    assert verdicts(plain_pg)[-2:] == [("region server", True), ("phoenix catalog", None)]


def test_gateway(pg, cluster):
    options = cluster.gateway()
    pg.set_server_options(**options)
    assert verdicts(pg)[-3:] == [("meta", True), ("region server", None), ("phoenix catalog", True)]
    pg.set_server_options(**options | {"thrift_protocol": "compact"})
    ok, detail = findings(pg)["bootstrap"]
    assert (ok, "thrift_protocol" in detail) == (False, True)


@pytest.mark.parametrize("option", ["zookeeper", "masters"])
def test_each_seed(pg, cluster, option):
    port = cluster.zookeeper_port if option == "zookeeper" else cluster.master_port
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{reserved.getsockname()[1]}"
        pg.set_server_options(**{option: f"{NOWHERE},{closed},localhost:{port}"})
        rows = pg.rows("SELECT * FROM phx_check('hbase')")
    assert [ok for _, ok, _ in rows[:5]] == [False, True, True, False, True]
    assert (NOWHERE in rows[0][2], closed in rows[3][2], option in rows[3][2]) == (True,) * 3
    assert rows[-1][:2] == ("phoenix catalog", True)


@pytest.mark.parametrize(("stage", "step"), [("bootstrap", "meta"), ("meta", "region server")])
def test_announced_name_does_not_resolve(shop_pg, proxy, stage, step):
    proxy.faults[stage] = lambda reply: reply.frame().replace(b"localhost", NOWHERE.encode())
    (detail,) = shop_pg.column(
        f"SELECT detail FROM phx_check('hbase') WHERE step = '{step}' AND NOT ok"
    )
    assert NOWHERE in detail
    assert "/etc/hosts" in detail


def test_many_servers(shop_pg, proxy):
    """More than are probed at once, which only the master knows."""

    def server_name(host, port):
        return delimited(b"\x0a" + delimited(host.encode()) + b"\x10" + varint(port))

    def tell_status(client):
        status = b"".join(b"\x5a" + server_name(NOWHERE, port) for port in range(1, 71))
        client.recv(65536)
        client.sendall(Reply(1, b"\x0a" + delimited(status), b"").frame())
        swallow(client)

    with Listener(tell_status) as master:
        active = b"\x0a" + server_name("localhost", master.port)
        proxy.faults["master"] = lambda reply: Reply(reply.call_id, active, b"").frame()
        rows = verdicts(shop_pg)
    assert [rows.count(("region server", ok)) for ok in (True, False)] == [1, 70]
    assert rows[-1] == ("phoenix catalog", True)


def test_silent_meta(shop_pg, proxy):
    proxy.faults["meta"] = silence
    with shop_pg.setting("statement_timeout", "200ms"):
        assert shop_pg.failure("SELECT phx_check('hbase')").sqlstate == "57014"
    shop_pg.run("ALTER SERVER hbase OPTIONS (connect_timeout '300ms')")
    assert verdicts(shop_pg)[-1] == ("meta", False)


def test_cancel_is_not_a_finding(shop_pg, proxy):
    proxy.faults["catalog"] = silence
    with shop_pg.setting("statement_timeout", "1s"):
        assert shop_pg.failure("SELECT phx_check('hbase')").sqlstate == "57014"
    assert proxy.spoiled.is_set()
    assert shop_pg.extra_descriptors() == 0


def test_no_master(shop_pg, proxy):
    proxy.faults["master"] = denial
    assert verdicts(shop_pg)[-3:] == [
        ("master", False),
        ("region server", True),
        ("phoenix catalog", True),
    ]


@pytest.mark.parametrize(
    ("server", "mapping", "step", "advice"),
    [
        ({}, {}, "options", "keytab"),
        ({}, login("reader") | {"keytab": "/nonexistent"}, "authentication", "/nonexistent"),
        ({"kerberos_service": "nobody"}, login("reader"), "authentication", "kerberos_service"),
        ({"sslmode": "require"}, login("reader"), "tls", "sslcert"),
        ({"sslrootcert": pem("other-ca.crt")}, login("reader"), "tls", "sslrootcert"),
        ({}, login("brief"), "phoenix catalog", "SYSTEM.CATALOG"),
    ],
)
@pytest.mark.parametrize("option", ["zookeeper", "masters"])
def test_security_faults(secure_pg, secure_cluster, option, server, mapping, step, advice):
    port = secure_cluster.zookeeper_port + (option == "masters")
    options = {option: f"localhost:{port}", "kerberos_service": "hbase/_HOST"}
    secure_pg.set_server_options(**options | server)
    map_user(secure_pg, **mapping)
    ((failed, detail),) = secure_pg.rows("SELECT step, detail FROM phx_check('hbase') WHERE NOT ok")
    assert (failed, advice in detail) == (step, True), detail


def test_zookeeper_that_wants_authentication(secure_pg, secure_cluster):
    """The znode is one that only a client from another address may read."""
    parent = f"/closed{os.getpid()}"

    def creation(number, path, scheme, name):
        rights = (1).to_bytes(4) + (31).to_bytes(4) + framed(scheme) + framed(name)
        header = number.to_bytes(4) + (1).to_bytes(4)
        return framed(header + framed(path.encode()) + framed(b"") + rights + bytes(4))

    with socket.create_connection(("127.0.0.1", secure_cluster.zookeeper_port)) as zookeeper:
        zookeeper.sendall(framed(bytes(12) + (20000).to_bytes(4) + bytes(8) + framed(bytes(16))))
        with zookeeper.makefile("rb") as replies:
            read_frame(replies)
            zookeeper.sendall(creation(1, parent, b"world", b"anyone"))
            zookeeper.sendall(creation(2, f"{parent}/meta-region-server", b"ip", b"127.0.0.9"))
            assert [read_frame(replies)[12:16] for _ in range(2)] == [bytes(4)] * 2
    secure_pg.run(
        f"ALTER SERVER hbase OPTIONS (SET zookeeper '{secure_cluster.zookeeper}{parent}')"
    )
    ok, detail = findings(secure_pg)["bootstrap"]
    assert (ok, "SASL" in detail, '"masters"' in detail) == (False, True, True)


def test_other_servers_are_refused(pg):
    pg.run("CREATE FOREIGN DATA WRAPPER other; CREATE SERVER elsewhere FOREIGN DATA WRAPPER other")
    assert pg.failure("SELECT phx_check('elsewhere')").sqlstate == "42809"
    assert pg.failure("SELECT phx_check('absent')").sqlstate == "42704"
