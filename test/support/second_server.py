"""A throw-away PostgreSQL server, whose commits share no locks with those of the usual one."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from support.postgres import Session


@contextmanager
def second_server() -> Iterator[str]:
    """Yields the directory of its socket. It runs the usual server's programs, as their user."""
    home = Path(os.environ["PHX_PG_DIR"])
    owner = (home / "data").stat()
    with tempfile.TemporaryDirectory(prefix="phx_pg") as directory:
        identity = {}
        if os.geteuid() == 0:
            os.chown(directory, owner.st_uid, owner.st_gid)
            identity = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}

        def run(program: str, *arguments: str) -> None:
            command = [home / "bin" / program, *arguments, f"--pgdata={directory}/data"]
            subprocess.run(command, cwd=directory, check=True, stdout=subprocess.PIPE, **identity)

        user = os.environ["PGUSER"]
        run("initdb", "-U", user, "--encoding=UTF8", "--locale=C", "--auth=trust", "--no-sync")
        options = f"-k {directory} -c listen_addresses= -c fsync=off -c shared_buffers=16MB"
        run("pg_ctl", "start", f"--log={directory}/log", f"--options={options}")
        try:
            yield directory
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


def crash(session: Session) -> None:
    """Kills a backend of the second server, and waits until that has ended all others and is up."""
    assert session.host is not None
    with Session("postgres", session.host) as witness:
        os.kill(session.pid, signal.SIGKILL)
        with suppress(psycopg.Error):
            witness.run("SELECT pg_sleep(60)")
    for _ in range(6000):
        with suppress(psycopg.OperationalError), Session("postgres", session.host):
            return
        time.sleep(0.01)
    raise AssertionError("the second server has not come back")
