"""The HBase instances that dev/hbase runs."""

import functools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.agent import Agent

ROOT = Path(__file__).resolve().parents[2]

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
    namespaces: bool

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


@functools.cache
def running_cluster(*, namespaces: bool = False) -> Cluster:
    """Starts the instance and its agent unless they run already, and leaves them running."""
    environment = os.environ | {"PHX_NAMESPACES": "on" if namespaces else "off"}
    output = subprocess.check_output(["bash", "-c", _START], cwd=ROOT, env=environment, text=True)
    directory, port, agent_port = output.splitlines()[-3:]
    return Cluster(Path(directory), int(port), int(agent_port), namespaces)
