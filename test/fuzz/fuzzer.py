"""Running one of the C targets in a backend, and judging what libFuzzer reports."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import psycopg
import pytest
from support.agent import Cell
from support.postgres import Session

SECONDS = int(os.environ.get("PHX_FUZZ_SECONDS", "3"))
SEED = int(os.environ.get("PHX_SEED", "1"))
INPUT = os.environ.get("PHX_INPUT")

_SERVER_DIRECTORY = Path(os.environ["PGHOST"])
_LOG = _SERVER_DIRECTORY / "postgres.log"

# These run a whole statement for each input.
_SHARES = {"replies": 4, "read_rows": 4}

# The largest frame has 256 MB.
_OPTIONS = [
    f"-seed={SEED}",
    "-max_len=16000",
    "-timeout=20",
    "-malloc_limit_mb=260",
    "-detect_leaks=0",
    "-reload=0",
    "-print_funcs=0",
]


def row_inputs(cells: Iterable[Cell]) -> list[bytes]:
    """Rows in the form that row_format.c reads."""
    rows: dict[bytes, list[bytes]] = {}
    for key, family, qualifier, value, time_written in cells:
        fields = [family.encode(), qualifier, value, (time_written or 0).to_bytes(8)]
        rows.setdefault(key, [key]).extend(fields)
    return [b"<|>".join(fields) for fields in rows.values()]


def _new_directory(name: str) -> Path:
    directory = _SERVER_DIRECTORY / f"fuzz-{name}"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    os.chown(directory, _SERVER_DIRECTORY.stat().st_uid, -1)
    return directory


def _await_recovery() -> None:
    for _ in range(120):
        time.sleep(0.5)
        if subprocess.run(["pg_isready", "--quiet"]).returncode == 0:
            return


def fuzz(pg: Session, target: str, seeds: dict[str, Sequence[bytes]], variant: str = "") -> None:
    """`seeds` has the inputs for each subject. The session does not survive."""
    assert len(seeds) <= 256, "one byte chooses the subject"
    name = f"{target}-{variant}" if variant else target
    directory = _new_directory(name)
    corpus = shutil.copy(INPUT, directory) if INPUT else directory
    seconds = SECONDS * _SHARES.get(target, 1)
    arguments = [*_OPTIONS, f"-max_total_time={seconds}", f"-artifact_prefix={directory}/"]
    numbered = [bytes([n]) + seed for n, some in enumerate(seeds.values()) for seed in some]
    pg.run("""CREATE PROCEDURE phx_fuzz(text, text[], bytea[], text, text[])
                  AS '$libdir/phx_fdw' LANGUAGE C;
              SET statement_timeout = 0; SET client_min_messages = error;
              SET log_min_messages = fatal""")
    start = _LOG.stat().st_size
    with pytest.raises(psycopg.OperationalError) as end:
        pg.connection.execute(
            "CALL phx_fuzz(%s, %s, %s, %s, %s)",
            [target, list(seeds), numbered, str(directory), [*arguments, str(corpus)]],
        )
    with _LOG.open(errors="replace") as log:
        log.seek(start)
        report = log.read()
    if not re.search(r"(?m)^Executed " if INPUT else r"(?m)^Done \d+ runs", report):
        _await_recovery()
        pytest.fail(f"{end.value}\n" + re.sub(r"(?m)^#\d+\t.*\n", "", report), pytrace=False)
    if not INPUT:
        runs, edges = re.findall(r"#(\d+)\tDONE +cov: (\d+)", report)[-1]
        print(f"\n{name}: {runs} inputs reached {edges} edges", end=" ")
        shutil.rmtree(directory)
