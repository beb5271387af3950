"""A throw-away PostgreSQL server, whose commits share no locks with those of the usual one."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
