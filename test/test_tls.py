"""TLS: what each sslmode verifies, client certificates, and servers that have none."""

import ssl
import time

import pytest
from support.listener import Listener, swallow
from support.secured import COUNT, Tap, certificate, findings, login, map_user, pem

pytestmark = pytest.mark.native

CA, OTHER_CA = pem("ca.crt"), pem("other-ca.crt")


def point_at(pg, address, client=None, **options):
    pg.set_server_options(
        masters=address,
        kerberos_service="hbase/localhost",
        kerberos_protection="authentication",
        **{name: value for name, value in options.items() if value},
    )
    map_user(pg, **login("admin"), **certificate() if client is None else client)


@pytest.mark.parametrize(
    ("mode", "root", "host", "complaint"),
    [
        ("verify-full", CA, "localhost", None),
        ("verify-full", CA, "127.0.0.2", None),
        ("verify-full", CA, "127.0.0.1", "mismatch"),
        (None, CA, "127.0.0.1", "mismatch"),
        ("verify-full", OTHER_CA, "localhost", "not to be trusted"),
        ("verify-full", "system", "localhost", "not to be trusted"),
        ("verify-full", None, "localhost", "not to be trusted"),
        ("verify-ca", CA, "127.0.0.1", None),
        ("verify-ca", OTHER_CA, "localhost", "not to be trusted"),
        ("require", None, "127.0.0.1", None),
        ("require", OTHER_CA, "localhost", "not to be trusted"),
        ("prefer", None, "localhost", None),
        ("prefer", OTHER_CA, "localhost", "not to be trusted"),
        ("allow", None, "localhost", None),
    ],
)
def test_modes(secure_pg, secure_cluster, mode, root, host, complaint):
    with Tap(secure_cluster.master_port, host.replace("localhost", "127.0.0.1")) as tap:
        tap.trickles = True
        point_at(secure_pg, f"{host}:{tap.port}", sslmode=mode, sslrootcert=root)
        if complaint is None:
            assert secure_pg.value(COUNT) == 3
        else:
            failure = secure_pg.failure(COUNT)
            assert (failure.sqlstate, complaint in failure.detail) == ("08001", True), failure
    assert tap.sent.startswith(b"\x16\x03")
    assert b"HBas" not in tap.sent


def tls_server(name, version, serve=swallow):
    """One that is not HBase, and wants a client certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem(f"{name}.crt"), pem(f"{name}.key"))
    context.load_verify_locations(CA)
    context.verify_mode = ssl.CERT_REQUIRED
    context.minimum_version = context.maximum_version = version

    def shake_hands(client):
        try:
            with context.wrap_socket(client.dup(), server_side=True) as secured:
                serve(secured)
        finally:
            swallow(client)

    return Listener(shake_hands)


def test_wrong_host_name(secure_pg):
    with tls_server("ca", ssl.TLSVersion.TLSv1_3) as server:
        point_at(secure_pg, server.address, sslrootcert=CA)
        failure = secure_pg.failure(COUNT)
    assert (failure.sqlstate, "hostname mismatch" in failure.detail) == ("08001", True)


def test_tls_1_3_without_kerberos(shop_pg, cluster):
    """Over it goes an open cluster's answer to the first request."""
    with Tap(cluster.master_port) as tap:

        def pass_one_call(secured):
            with ssl.socket() as upstream:
                upstream.connect(("127.0.0.1", tap.port))
                upstream.sendall(secured.recv(65536))
                secured.sendall(upstream.recv(65536))

        with tls_server("server", ssl.TLSVersion.TLSv1_3, pass_one_call) as server:
            shop_pg.set_server_options(masters=server.address, sslrootcert=CA)
            failure = shop_pg.failure("TABLE orders")
            assert (failure.sqlstate, "sslcert" in failure.hint) == ("08001", True), failure
            map_user(shop_pg, **certificate())
            found = findings(shop_pg)
    assert "HBase answers" in found["bootstrap"][1]
    assert str(cluster.region_server_port) in found["tls"][1]


@pytest.mark.parametrize(
    ("client", "said"),
    [
        ({}, "handshake"),
        (certificate("other-client"), "handshake"),
        (certificate() | {"sslcert": "/nonexistent"}, 'option "sslcert"'),
        (certificate() | {"sslkey": "/dev/null"}, "not a regular file"),
        (certificate() | {"sslkey": pem("other-client.key")}, 'option "sslkey"'),
        (certificate() | {"sslkey": pem("client-locked.key")}, 'option "sslkey"'),
        ({"sslcert": pem("client.crt")}, 'option "sslcert"'),
    ],
)
@pytest.mark.parametrize("mode", ["verify-full", "prefer"])
def test_wrong_client_certificate(secure_pg, secure_cluster, mode, client, said):
    address = f"localhost:{secure_cluster.master_port}"
    point_at(secure_pg, address, client, sslmode=mode, sslrootcert=CA)
    failure = secure_pg.failure(COUNT)
    assert (failure.sqlstate, said in failure.detail) == ("08001", True), failure


@pytest.mark.parametrize("mode", ["require", "verify-ca", "verify-full"])
def test_cluster_without_tls_is_refused(shop_pg, cluster, mode):
    with Tap(cluster.master_port) as tap:
        shop_pg.set_server_options(masters=tap.address, sslmode=mode, sslrootcert=CA)
        failure = shop_pg.failure("TABLE orders")
    assert (failure.sqlstate, "sslmode" in failure.hint) == ("08001", True), failure
    assert b"HBas" not in tap.sent


@pytest.mark.parametrize("mode", ["disable", "allow", "prefer"])
def test_cluster_without_tls_is_accepted(shop_pg, mode):
    shop_pg.run(f"ALTER SERVER hbase OPTIONS (sslmode '{mode}')")
    assert shop_pg.value("SELECT count(*) FROM orders") == 1000


def test_silent_server(secure_pg):
    with Listener(swallow) as server:
        point_at(secure_pg, server.address, sslmode="require")
        began = time.monotonic()
        with secure_pg.setting("statement_timeout", "200ms"):
            assert secure_pg.failure(COUNT).sqlstate == "57014"
        point_at(secure_pg, server.address, sslmode="prefer", connect_timeout="200ms")
        assert "did not answer in time" in secure_pg.failure(COUNT).detail
        assert time.monotonic() - began < 2
    assert secure_pg.extra_descriptors() <= 1
