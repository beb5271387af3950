"""A throw-away PostgreSQL server, whose commits share no locks with those of the usual one."""

import os
import pwd
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from support.cluster import ROOT
from support.postgres import Session


@contextmanager
def second_server(programs: Path | None = None) -> Iterator[str]:
    """Yields the directory of its socket. It runs the usual server's programs, or those given."""
    programs = programs or Path(os.environ["PHX_PG_DIR"], "bin")
    with tempfile.TemporaryDirectory(prefix="phx_pg") as directory:
        identity = {}
        if os.geteuid() == 0:
            ask = ["bash", "-c", ". dev/lib.sh; postgres_owner"]
            owner = pwd.getpwuid(int(subprocess.check_output(ask, cwd=ROOT)))
            os.chown(directory, owner.pw_uid, owner.pw_gid)
            identity = {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []}

        def run(program: str, *arguments: str) -> None:
            command = [programs / program, *arguments, f"--pgdata={directory}/data"]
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
