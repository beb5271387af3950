"""Kerberos, against a real KDC and a real HBase; and against servers that cheat."""

import subprocess
import time

import pytest
from support import schemas
from support.cluster import ROOT
from support.impostor import AUTHENTICATION, INTEGRITY, PRIVACY, SUCCESS, Impostor, offer
from support.listener import Listener, swallow
from support.proxy import framed
from support.secured import (
    COUNT,
    SERVICE,
    Tap,
    certificate,
    findings,
    login,
    logins_of,
    map_user,
    pem,
)

pytestmark = pytest.mark.native

LIST_TABLES = """
    IMPORT FOREIGN SCHEMA hbase LIMIT TO (absent) FROM SERVER hbase INTO public
        OPTIONS (source 'hbase')"""
LEVELS = ["authentication", "integrity", "privacy"]


def point_at(pg, address, **options):
    pg.set_server_options(masters=address, **{"kerberos_service": SERVICE} | options)


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize("level", LEVELS)
def test_reads_and_writes(secure_pg, secure_cluster, level, tls):
    """The rows are far larger than a token, a TLS record or a socket's buffer."""
    options = {"sslrootcert": pem("ca.crt")} if tls else {}
    secure_pg.set_server_options(**secure_pg.server_options(), **options, kerberos_protection=level)
    map_user(secure_pg, **login("admin"), **certificate() if tls else {})
    found = findings(secure_pg)
    assert level in found["authentication"][1]
    assert found["tls"][0] is (tls or None)

    rows = "SELECT n, repeat(md5(n::text), n) FROM unnest(ARRAY[1, 600, 2100, 100000]) n"
    with schemas.borrow(secure_cluster, schemas.script_schema("secured")):
        secure_pg.run("TRUNCATE notes")
        secure_pg.run(f"INSERT INTO notes (id, body) {rows}")
        assert secure_pg.rows(f"({rows}) EXCEPT SELECT id, body FROM notes") == []
        assert secure_pg.changed("DELETE FROM notes") == 4


@pytest.mark.parametrize("level", [*LEVELS, None])
def test_what_the_wire_shows(secure_pg, secure_cluster, level):
    with Tap(secure_cluster.master_port) as tap:
        tap.trickles = True
        point_at(secure_pg, tap.address, **{"kerberos_protection": level} if level else {})
        assert secure_pg.value(COUNT) == 3
    is_readable = level in ("authentication", "integrity")
    assert (b"GetMetaRegionLocations" in tap.sent) == is_readable
    assert (b"localhost" in tap.received) == is_readable


@pytest.mark.parametrize("level", ["integrity", "privacy"])
def test_altered_reply(secure_pg, secure_cluster, level):
    def flip_a_bit_after_the_handshake(data):
        return (
            data if data.startswith(SUCCESS) else data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]
        )

    with Tap(secure_cluster.master_port) as tap:
        tap.alter = flip_a_bit_after_the_handshake
        point_at(secure_pg, tap.address, kerberos_protection=level)
        failure = secure_pg.failure(COUNT)
    assert (failure.sqlstate, "integrity" in failure.detail) == ("08P01", True)


@pytest.mark.parametrize(
    ("wanted", "offered"),
    [("integrity", AUTHENTICATION), ("privacy", AUTHENTICATION | INTEGRITY), ("authentication", 0)],
)
def test_weaker_offer_is_refused(secure_pg, wanted, offered):
    with Impostor(offer(offered)) as server:
        point_at(secure_pg, server.address, kerberos_protection=wanted)
        failure = secure_pg.failure(COUNT)
    assert (failure.sqlstate, server.answers) == ("28000", [])
    assert "kerberos_protection" in failure.detail


def test_stronger_offer_is_taken(secure_pg):
    with Impostor(offer(PRIVACY), lambda _: framed(b"junk")) as server:
        point_at(secure_pg, server.address, kerberos_protection="integrity")
        secure_pg.failure(COUNT)
    assert [answer[0] for answer in server.answers] == [PRIVACY]


def test_open_cluster_is_refused(secure_pg, cluster):
    with Tap(cluster.master_port) as tap:
        point_at(secure_pg, tap.address)
        failure = secure_pg.failure(COUNT)
    assert (failure.sqlstate, "does not use Kerberos" in failure.detail) == ("28000", True)
    assert b"ClientMetaService" not in tap.sent


def twice(context):
    return framed(context.wrap(b"\0", True).message) * 2


def refusal(_):
    return (1).to_bytes(4) + framed(b"IOException") + framed(b"no rule \xff for you")


@pytest.mark.parametrize(
    ("offered", "sequel", "sqlstate", "said"),
    [
        (offer(PRIVACY), lambda c: framed(c.wrap(b"x", False).message), "08P01", "encryption"),
        (offer(PRIVACY), twice, "08P01", "integrity"),
        (offer(PRIVACY), lambda _: framed(b""), "08P01", "integrity"),
        (offer(PRIVACY), lambda _: b"\x7f\xff\xff\xff", "08P01", "256 MB"),
        (offer(PRIVACY), refusal, "28000", "no rule ? for you"),
        (offer(AUTHENTICATION), refusal, "28000", "no rule ? for you"),
        (offer(PRIVACY, size=1), None, "08P01", "no room"),
        (b"\x04", None, "08P01", "malformed"),
    ],
)
def test_cheating_server(secure_pg, offered, sequel, sqlstate, said):
    with Impostor(offered, sequel) as server:
        point_at(secure_pg, server.address)
        failure = secure_pg.failure(COUNT)
    assert (failure.sqlstate, said in failure.detail) == (sqlstate, True), failure
    assert secure_pg.extra_descriptors() <= 1


@pytest.mark.parametrize(
    ("answer", "sqlstate"),
    [
        (SUCCESS + framed(b"I have no key"), "28000"),
        (SUCCESS + framed(b""), "28000"),
        (SUCCESS + (65537).to_bytes(4), "08P01"),
        (b"HTTP/1.1 400", "08P01"),
    ],
)
def test_server_without_the_key(secure_pg, answer, sqlstate):
    heard = []

    def serve(client):
        client.recv(65536)
        client.sendall(answer)
        heard.append(client.recv(65536))

    with Listener(serve) as server:
        point_at(secure_pg, server.address)
        assert secure_pg.failure(COUNT).sqlstate == sqlstate
    assert not any(heard)


def test_silent_server(secure_pg):
    with Listener(swallow) as server:
        point_at(secure_pg, server.address)
        began = time.monotonic()
        with secure_pg.setting("statement_timeout", "200ms"):
            assert secure_pg.failure(COUNT).sqlstate == "57014"
        point_at(secure_pg, server.address, connect_timeout="200ms")
        assert "did not answer in time" in secure_pg.failure(COUNT).detail
        assert time.monotonic() - began < 2


@pytest.mark.parametrize(
    ("service", "mapping", "said"),
    [
        (SERVICE, login("reader") | {"keytab": " FILE:/none "}, '"/none": No such file'),
        (SERVICE, login("reader") | {"keytab": "/dev/null"}, "not a regular file"),
        (SERVICE, login("reader") | {"principal": "admin"}, '"admin"'),
        (SERVICE, login("reader") | {"principal": "a@b@c"}, "a@b@c"),
        ("nobody/_HOST", login("reader"), "nobody/localhost"),
        ("stranger", login("reader"), "refused"),
    ],
)
def test_wrong_credentials(secure_pg, service, mapping, said):
    secure_pg.run(f"ALTER SERVER hbase OPTIONS (SET kerberos_service '{service}')")
    map_user(secure_pg, **mapping)
    failure = secure_pg.failure(COUNT)
    assert (failure.sqlstate, said in failure.detail) == ("28000", True), failure
    assert failure.hint


def test_no_kerberos_to_a_secured_cluster(secure_pg, secure_cluster):
    secure_pg.set_server_options(zookeeper=secure_cluster.zookeeper)
    map_user(secure_pg)
    failure = secure_pg.failure(COUNT)
    assert (failure.sqlstate, "kerberos_service" in failure.hint) == ("42501", True)


def test_own_keys_are_never_used(secure_pg):
    """The server's default keytabs are those of "admin"."""
    for mapping in ({}, {"principal": "admin"}, {"user": "admin"}):
        map_user(secure_pg, **mapping)
        failure = secure_pg.failure(COUNT)
        assert (failure.sqlstate, "keytab" in failure.detail) == ("28000", True)


def test_renewal(secure_pg):
    """The tickets of "brief" last 3 s. Listing tables takes a socket that a scan does not."""
    map_user(secure_pg, **login("brief"))
    before = logins_of("brief")
    assert "AccessDenied" in secure_pg.failure(COUNT).detail
    sockets = secure_pg.column("SELECT service FROM phx_connections()")
    assert (sockets, logins_of("brief")) == (["ClientService"], before + 1)
    time.sleep(3.2)
    assert "AccessDenied" in secure_pg.failure(COUNT).detail
    assert logins_of("brief") == before + 1
    secure_pg.run(LIST_TABLES)
    assert "MasterService" in secure_pg.column("SELECT service FROM phx_connections()")
    assert logins_of("brief") == before + 2


def test_impersonation(secure_pg):
    map_user(secure_pg, **login("proxy"), user="reader")
    assert secure_pg.value(COUNT) == 3
    assert secure_pg.column("SELECT DISTINCT hbase_user FROM phx_connections()") == ["reader"]
    map_user(secure_pg, **login("proxy"), user="stranger")
    failure = secure_pg.failure(COUNT)
    assert (failure.sqlstate, "stranger" in failure.detail) == ("42501", True)

    for principal, user in (("proxy", "admin"), ("stranger", "reader")):
        map_user(secure_pg, **login(principal), user=user)
        failure = secure_pg.failure(COUNT)
        assert (failure.sqlstate, "proxyuser" in failure.hint) == ("42501", True), failure


def test_roles_share_nothing(secure_pg, secure_roles):
    map_user(secure_pg, "PUBLIC", **login("reader"))
    first, second = (secure_roles.create("SELECT ON items") for _ in range(2))
    stranger = secure_roles.create("SELECT ON items", **login("stranger"))
    before = logins_of("reader")
    for role in first, second, first:
        with secure_roles.acting_as(role):
            assert secure_pg.value(COUNT) == 3
        with secure_roles.acting_as(stranger):
            assert secure_pg.failure(COUNT).sqlstate == "42501"
    assert logins_of("reader") == before + 2
    owners = secure_pg.column("SELECT role_name FROM phx_connections()")
    assert {first, second, stranger} <= set(owners)


def test_parallel_workers(secure_pg):
    map_user(secure_pg, **login("reader"))
    secure_pg.run("""
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET cpu_operator_cost = 10;
        SET min_parallel_table_scan_size = 0;
        PREPARE scan AS SELECT * FROM items WHERE id % 100 > 0;
        EXECUTE scan;
        SET parallel_leader_participation = off""")
    (gather,) = secure_pg.nodes("EXECUTE scan", "Gather")
    assert (gather["Workers Launched"] > 0, gather["Actual Rows"]) == (True, 3)


def test_kdc_away(secure_pg):
    """Tickets that we hold serve for new sockets too."""
    assert secure_pg.value("SELECT count(*) FROM phx_regions('items')") == 3
    subprocess.run([ROOT / "dev/kdc", "stop"], check=True)
    try:
        secure_pg.run(LIST_TABLES)
        assert secure_pg.value(COUNT) == 3
        secure_pg.run("SELECT phx_disconnect()")
        failure = secure_pg.failure(COUNT)
    finally:
        subprocess.run([ROOT / "dev/kdc", "start"], check=True)
    assert (failure.sqlstate, "KDC" in failure.hint) == ("28000", True)
    assert secure_pg.value(COUNT) == 3


def test_cancel_in_mid_handshake(secure_pg, secure_cluster):
    """The request that waited for it must not go out later, so the handshake starts again."""
    with Tap(secure_cluster.master_port) as tap:
        tap.trickles = True
        point_at(secure_pg, tap.address, sslrootcert=pem("ca.crt"))
        map_user(secure_pg, **login("admin"), **certificate())
        with secure_pg.setting("statement_timeout", "50ms"):
            assert secure_pg.failure(COUNT).sqlstate == "57014"
        assert secure_pg.value(COUNT) == 3
    assert tap.sent.count(b"\x16\x03\x01") in (1, 2)


def test_connections_leak_nothing(secure_pg):
    secure_pg.run(f"ALTER SERVER hbase OPTIONS (sslrootcert '{pem('ca.crt')}')")
    map_user(secure_pg, **login("admin"), **certificate())

    def reconnect(times):
        for _ in range(times):
            secure_pg.run("SELECT phx_regions('items'); SELECT phx_disconnect()")
        return secure_pg.private_megabytes()

    before = reconnect(5)
    assert reconnect(30) - before < 0.1
    assert secure_pg.extra_descriptors() == 0


@pytest.mark.parametrize(
    ("server", "mapping", "named"),
    [
        ({"kerberos_protection": "privacy"}, {}, "kerberos_protection"),
        ({}, login("reader"), "principal"),
        ({"kerberos_service": SERVICE}, {"keytab": "/k"}, "principal"),
        ({}, certificate(), "sslcert"),
        ({"sslmode": "require"}, {"sslkey": "/k"}, "sslkey"),
        ({"sslmode": "verify-ca"}, {}, "sslrootcert"),
        ({"sslmode": "require", "sslrootcert": "system"}, {}, "sslrootcert"),
    ],
)
def test_no_option_is_ignored(shop_pg, server, mapping, named):
    shop_pg.set_server_options(**shop_pg.server_options(), **server)
    map_user(shop_pg, **mapping)
    failure = shop_pg.failure("TABLE orders")
    assert (failure.sqlstate, f'"{named}"' in failure.detail) == ("28000", True)


def test_gateway_refuses_protections(shop_pg):
    with Listener(swallow) as gateway:
        shop_pg.set_server_options(thrift=gateway.address)
        for name, value in [
            ("kerberos_service", SERVICE),
            ("kerberos_protection", "privacy"),
            ("sslmode", "prefer"),
            ("sslrootcert", "/ca"),
        ]:
            failure = shop_pg.failure(f"ALTER SERVER hbase OPTIONS ({name} '{value}')")
            assert (failure.sqlstate, name in failure.message) == ("0A000", True)
        for name in "user", "principal", "keytab", "sslcert", "sslkey":
            map_user(shop_pg, **{name: "x"})
            failure = shop_pg.failure("TABLE orders")
            assert (failure.sqlstate, name in failure.message) == ("0A000", True)
