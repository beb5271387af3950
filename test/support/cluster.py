"""The HBase instances that dev/hbase runs."""

import functools
import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from support.agent import Agent

ROOT = Path(__file__).resolve().parents[2]

# A mode of dev/gateway, to run through it the tests that do not choose their own way.
GATEWAY = os.environ.get("PHX_GATEWAY") or None

_START = """
set -e
. dev/env.sh
dev/hbase start
dev/phoenix --start
printf '%s\\n' "$PHX_HBASE_DIR" "$PHX_HBASE_PORT" "$PHX_AGENT_PORT"
"""


@dataclass(frozen=True)
class Cluster:
    directory: Path
    zookeeper_port: int
    agent_port: int
    name: str
    mode: str | None = GATEWAY

    @property
    def master_port(self) -> int:
        return self.zookeeper_port + 1

    @property
    def region_server_port(self) -> int:
        return self.zookeeper_port + 2

    @property
    def zookeeper(self) -> str:
        return f"localhost:{self.zookeeper_port}"

    def agent(self) -> Agent:
        return Agent(self.agent_port, self.directory / "agent.token")

    def gateway(self, mode: str = "buffered-binary") -> dict[str, str]:
        """The server options for one of dev/gateway's modes. Starts it unless it runs already."""
        options = {"thrift": _gateway_address(self.name, mode)}
        if mode != "thrift1":
            options["thrift_transport"], options["thrift_protocol"] = mode.split("-")
        return options

    def through(self, mode: str | None) -> Self:
        """The same cluster, but reached through a gateway, or natively for None."""
        return replace(self, mode=mode)

    def server_options(self) -> dict[str, str]:
        return self.gateway(self.mode) if self.mode else {"zookeeper": self.zookeeper}

    def start(self) -> None:
        _run(self.name, "dev/hbase", "start")

    def restart_gateway(self, mode: str) -> None:
        for command in "stop", "start":
            _run(self.name, "dev/gateway", command, mode)


@functools.cache
def _gateway_address(cluster: str, mode: str) -> str:
    return _run(cluster, "dev/gateway", "start", mode).strip()


def _run(cluster: str, *command: str) -> str:
    environment = os.environ | {"PHX_CLUSTER": cluster}
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True)


@functools.cache
def running_cluster(name: str = "phoenix") -> Cluster:
    """Starts the instance and its agent unless they run already, and leaves them running."""
    directory, port, agent_port = _run(name, "bash", "-c", _START).splitlines()[-3:]
    return Cluster(Path(directory), int(port), int(agent_port), name)
