"""The pg_regress topics: sql/TOPIC.sql must print expected/TOPIC.out."""

import difflib
import os
import re
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from support import schemas, versions
from support.cluster import GATEWAY, ROOT
from support.postgres import listed

TOPICS = sorted(path.stem for path in (ROOT / "sql").glob("*.sql"))

# The other two show the server's options and its connections.
GATEWAY_TOPICS = [topic for topic in TOPICS if topic not in ("options", "functions")]

# What a topic shows that Phoenix 5.1 lacks.
NEWER = {
    "defaults": ["binary defaults"],
    "index_reads": ["uncovered indexes"],
    "views": ["binary literals"],
}

# A topic that writes to one of these empties it first, and names no other of them.
WRITTEN = {"T_WRITES", "T_CONSTRAINTS"}

# More columns than PostgreSQL allows, with a key part after them. Too long for a script.
_COLUMNS = ", ".join(f"c{n} INTEGER" for n in range(1, 1604))
CROWDED = schemas.Schema(
    "T_CROWDED",
    (
        (
            "script",
            f"""CREATE TABLE t_crowded.wide (a INTEGER NOT NULL, {_COLUMNS}, z INTEGER NOT NULL,
                    CONSTRAINT pk PRIMARY KEY (a, z));
                UPSERT INTO t_crowded.wide (a, z, c1, c1598, c1603) VALUES (1, 2, 3, 4, 5)""",
        ),
    ),
)


def schemas_named_in(script: str) -> list[schemas.Schema]:
    """A topic gets test/phoenix/NAME.sql by mentioning the schema t_NAME."""
    names = set(re.findall(r"\bt_([a-z]+)", script.lower()))
    return [CROWDED if name == "crowded" else schemas.script_schema(name) for name in names]


@contextmanager
def phoenix_tables(cluster, topic):
    named = schemas_named_in((ROOT / "sql" / f"{topic}.sql").read_text())
    schemas.provide(cluster, named)
    with ExitStack() as stack:
        for schema in named:
            if schema.name in WRITTEN:
                stack.enter_context(schemas.borrow(cluster, schema))
        yield


def pg_regress() -> Path:
    pgxs = subprocess.check_output([os.environ["PG_CONFIG"], "--pgxs"], text=True)
    return Path(pgxs.strip()).parents[1] / "test" / "regress" / "pg_regress"


def without_work(output: Path) -> list[str]:
    """Leaves out how many rows were read, which a gateway cannot always keep down or tell."""
    pattern = r"(?m)^ *Rows Fetched: .*\n|^SELECT examined\(.*\n.*\n"
    return re.sub(pattern, "", output.read_text()).splitlines(keepends=True)


def check_topic(cluster, pg, directory, topic):
    versions.need(*NEWER.get(topic, []))
    servers = {
        "PHX_ZOOKEEPER": cluster.zookeeper,
        "PHX_SERVER_OPTIONS": listed(pg.server_options()),
    }
    with phoenix_tables(cluster, topic):
        run = subprocess.run(
            [
                pg_regress(),
                f"--bindir={os.environ['PHX_PG_DIR']}/bin",
                f"--dbname={pg.database}",
                f"--outputdir={directory}",
                "--use-existing",
                topic,
            ],
            cwd=ROOT,
            env=os.environ | servers,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    diffs = directory / "regression.diffs"
    if run.returncode != 0 and cluster.mode and diffs.exists():
        outputs = ROOT / "expected" / f"{topic}.out", directory / "results" / f"{topic}.out"
        if differences := "".join(difflib.unified_diff(*map(without_work, outputs))):
            pytest.fail(differences, pytrace=False)
    elif run.returncode != 0:
        pytest.fail((diffs.exists() and diffs.read_text()) or run.stdout, pytrace=False)


@pytest.mark.parametrize("topic", GATEWAY_TOPICS if GATEWAY else TOPICS)
def test_topic(cluster, pg, tmp_path, topic):
    check_topic(cluster, pg, tmp_path, topic)
