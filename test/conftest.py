"""Fixtures for all topics, and the run's last line."""

import itertools
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import accounts, schemas, secured
from support.agent import Agent
from support.cluster import GATEWAY, Cluster, running_cluster
from support.postgres import Session, new_database
from support.proxy import Proxy
from support.second_server import second_server


@pytest.fixture(scope="session")
def cluster() -> Cluster:
    return running_cluster()


@pytest.fixture(scope="session")
def plain_cluster() -> Cluster:
    """An HBase without Phoenix. Its agent serves HBase's commands, and no SQL."""
    return running_cluster("plain")


@pytest.fixture
def phoenix(cluster: Cluster) -> Iterator[Agent]:
    with cluster.agent() as agent:
        yield agent


@pytest.fixture
def pg(cluster: Cluster) -> Iterator[Session]:
    with new_database(cluster) as session:
        yield session


@pytest.fixture(scope="module")
def shared_pg(cluster: Cluster) -> Iterator[Session]:
    """One database for a whole topic, whose tests are too many to have one each."""
    with new_database(cluster) as session:
        yield session


@pytest.fixture(scope="session")
def shop(cluster: Cluster) -> str:
    """The name of the schema in test/phoenix/shop.sql, for topics that can use any table."""
    schema = schemas.script_schema("shop")
    schemas.provide(cluster, [schema])
    return schema.name


@pytest.fixture
def shop_pg(pg: Session, shop: str) -> Session:
    pg.import_schema(shop)
    return pg


@pytest.fixture
def bank(cluster: Cluster, pg: Session, phoenix: Agent) -> Iterator[Session]:
    """`pg` with the table of test/phoenix/bank.sql, emptied and given two accounts."""
    with schemas.borrow(cluster, schemas.script_schema("bank")):
        schemas.empty(phoenix, accounts.TABLE)
        accounts.put(phoenix, accounts.OPENING)
        pg.import_schema("T_BANK")
        yield pg


@pytest.fixture
def proxy(cluster: Cluster, shop_pg: Session) -> Iterator[Proxy]:
    """Puts a proxy between `shop_pg` and HBase. The session has no connection to begin with."""
    with Proxy(cluster) as relay:
        shop_pg.connect_through(relay.address)
        yield relay


@pytest.fixture(scope="session")
def janitor() -> Iterator[ThreadPoolExecutor]:
    with ThreadPoolExecutor(2) as pool:
        yield pool


_scratch_names = (f"SCRATCH{os.getpid()}X{int(time.time())}X{n}" for n in itertools.count())


@pytest.fixture
def scratch(cluster: Cluster, janitor: ThreadPoolExecutor) -> Iterator[str]:
    """The name of an empty Phoenix schema, dropped while the next tests run."""
    name = next(_scratch_names)
    yield name
    janitor.submit(schemas.drop, cluster, name)


@pytest.fixture
def plain_pg(plain_cluster: Cluster) -> Iterator[Session]:
    with new_database(plain_cluster) as session:
        yield session


@pytest.fixture(scope="session")
def rival_host() -> Iterator[str]:
    """The `host` of a second PostgreSQL server. The commits of one server take turns."""
    with second_server() as host:
        yield host


@pytest.fixture
def plain_rival(plain_cluster: Cluster, rival_host: str) -> Iterator[Session]:
    """As `plain_pg`, on the second server."""
    with new_database(plain_cluster, host=rival_host) as session:
        yield session


@pytest.fixture
def hbase(plain_cluster: Cluster) -> Iterator[Agent]:
    with plain_cluster.agent() as agent:
        yield agent


def _drop(cluster: Cluster, table: str) -> None:
    with cluster.agent() as agent:
        agent.hbase("drop", table)


@pytest.fixture
def discard(plain_cluster: Cluster, janitor: ThreadPoolExecutor) -> Iterator[Callable[[str], None]]:
    """Names a table of `plain_cluster` to be dropped while the next tests run."""
    names: list[str] = []
    yield names.append
    for name in names:
        janitor.submit(_drop, plain_cluster, name)


@pytest.fixture(scope="module")
def topic_name(plain_cluster: Cluster, janitor: ThreadPoolExecutor) -> Iterator[str]:
    """As `plain_name`, for a whole topic."""
    name = next(_scratch_names).lower()
    yield name
    janitor.submit(_drop, plain_cluster, name)


@pytest.fixture(scope="module")
def plain_table(plain_cluster: Cluster, topic_name: str, request: pytest.FixtureRequest) -> str:
    """A table for a whole topic, with the families that its module lists as FAMILIES."""
    with plain_cluster.agent() as agent:
        agent.hbase("create", topic_name, *request.module.FAMILIES)
    return topic_name


@pytest.fixture
def plain_name(discard: Callable[[str], None]) -> str:
    """A name that no table of `plain_cluster` has had."""
    name = next(_scratch_names).lower()
    discard(name)
    return name


@pytest.fixture(scope="session")
def secure_cluster() -> Cluster:
    """An HBase with Kerberos, TLS and access control. It has test/phoenix/secured.sql."""
    cluster = running_cluster("secure").through(None)
    schemas.provide(cluster, [schemas.script_schema("secured")])
    return cluster


@pytest.fixture(scope="session")
def secure_database(secure_cluster: Cluster) -> Iterator[str]:
    with new_database(secure_cluster) as session:
        yield session.database


@pytest.fixture
def secure_pg(secure_cluster: Cluster, secure_database: str) -> Iterator[Session]:
    """Has imported that schema, as HBase's superuser."""
    with Session(secure_database) as session:
        session.run("DROP EXTENSION phx_fdw CASCADE; CREATE EXTENSION phx_fdw")
        session.create_server(
            "hbase", zookeeper=secure_cluster.zookeeper, kerberos_service=secured.SERVICE
        )
        secured.map_user(session, **secured.login("admin"))
        session.import_schema("T_SECURED")
        yield session


@pytest.fixture
def secure_roles(secure_pg: Session) -> Iterator[secured.Roles]:
    with secured.Roles(secure_pg) as roles:
        yield roles


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    """A run through a gateway leaves out the tests of the native RPC itself."""

    def is_native(item: pytest.Function) -> bool:
        return "proxy" in item.fixturenames or item.get_closest_marker("native") is not None

    # A topic's tests run in turn. So do all on the secured cluster, since one stops its KDC.
    for item in items:
        is_secured = "secure_cluster" in item.fixturenames
        item.add_marker(pytest.mark.xdist_group("secured" if is_secured else item.path.stem))
    if GATEWAY:
        config.hook.pytest_deselected(items=[item for item in items if is_native(item)])
        items[:] = [item for item in items if not is_native(item)]


def pytest_unconfigure(config: pytest.Config) -> None:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is not None:
        passed, failed, broken = (
            len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error")
        )
        reporter.write_line(f"{passed} passed, {failed + broken} failed")
