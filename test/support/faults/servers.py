"""The processes of dev/fault-cluster, and what can happen to them."""

import os
import signal
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.cluster import Cluster, running_cluster

MASTER, VICTIM, SURVIVOR = "master", "server1", "server2"
META = "hbase:meta"

# Longer than a scanner's lease, and than a write waits for its reply.
_FREEZE_SECONDS = 12


class Servers:
    def __init__(self) -> None:
        self.cluster: Cluster = running_cluster("faults").through(None)
        first = self.cluster.master_port
        self.ports = {MASTER: first, VICTIM: first + 1, SURVIVOR: first + 2}
        self.region_ports = [self.ports[VICTIM], self.ports[SURVIVOR]]

    def _pid(self, process: str) -> int | None:
        """A pid may have been reused, so the command must name the process's directory."""
        home = self.cluster.directory / process
        try:
            pid = int((home / "pid").read_text())
            command = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
        except OSError:
            return None
        return pid if f"-Dphx.dir={home}" in command else None

    def send(self, process: str, number: signal.Signals) -> None:
        pid = self._pid(process)
        assert pid, f"{process} has died; see {self.cluster.directory / process}"
        os.kill(pid, number)

    def end(self, process: str, number: signal.Signals = signal.SIGKILL) -> None:
        self.send(process, number)
        deadline = time.monotonic() + 120
        while self._pid(process):
            assert time.monotonic() < deadline, f"{process} does not exit"
            time.sleep(0.05)
        self.declare_dead(process)

    def freeze(self, process: str, meanwhile: Callable[[], None] = lambda: None) -> None:
        self.send(process, signal.SIGSTOP)
        try:
            meanwhile()
            time.sleep(_FREEZE_SECONDS)
        finally:
            self.send(process, signal.SIGCONT)

    def declare_dead(self, process: str) -> None:
        """A frozen server must not thaw after this: only HDFS could keep it from its log."""
        with self.cluster.agent() as agent:
            agent.request("cluster", "expire", str(self.ports[process]))

    def revive(self) -> None:
        if not all(map(self._pid, self.ports)):
            self.cluster.start()

    def place(self, process: str, tables: Iterable[str], first: int = 0, step: int = 1) -> None:
        """Moves every step-th region of each table there."""

        def place_one(table: str) -> None:
            port = self.ports[process]
            with self.cluster.agent() as agent:
                agent.request("cluster", "place", str(port), table, str(first), str(step))

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(place_one, tables))

    def spread(self, tables: list[str], odd: str = VICTIM, even: str = SURVIVOR) -> None:
        self.place(odd, tables, 1, 2)
        self.place(even, tables, 0, 2)
