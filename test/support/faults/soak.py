"""Sixteen sessions under random faults, then all the checks and a table of what happened."""

import itertools
import operator
import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from random import Random

from support.faults import reads
from support.faults.crowd import Crowd
from support.faults.ledger import Ledger
from support.faults.route import Action, Moment, Route, Trap, cut
from support.faults.servers import MASTER, META, SURVIVOR, VICTIM, Servers
from support.faults.tables import IDS, INDEXED, KINDS, Tables, split_key

SEED = int(os.environ.get("PHX_SEED", "1"))
SESSIONS, PROXIED = 16, 6

Faults = dict[str, Callable[[], object]]


class Soak:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.tables: Tables = ledger.tables
        self.rng = Random(SEED)
        self.struck: Counter[str] = Counter()
        self.routes: list[Route] = []
        self._kinds = itertools.cycle(self.rng.sample(KINDS, len(KINDS)))

    def _next_table(self) -> str:
        """They take turns, since a region must be compacted before it is reshaped again."""
        return self.tables.hbase_name(next(self._kinds))

    def _command(self, command: str, table: str, *arguments: str) -> None:
        with self.tables.cluster.agent() as agent:
            agent.hbase(command, table, *arguments)

    def _split(self, table: str) -> None:
        self._command("split", table, split_key(self.rng.choice(IDS[1:])))

    def _set_traps(self, action: Action) -> None:
        for route in self.routes:
            side, kind = self.rng.choice(["request", "reply"]), self.rng.choice(["read", "write"])
            route.set_trap(Trap(Moment(side, kind, self.rng.randrange(3)), action))

    def _mild_faults(self) -> Faults:
        return {
            "move": lambda: self._command("reopen", self._next_table()),
            "split": lambda: self._split(self._next_table()),
            "merge": lambda: self._command("merge", self._next_table()),
            "cut connections": lambda: [route.cut_connections() for route in self.routes],
            "cut messages": lambda: self._set_traps(cut),
        }

    def _grave_faults(self, servers: Servers) -> Faults:
        def either() -> list[str]:
            return self.rng.sample([VICTIM, SURVIVOR], 2)

        def end(number: signal.Signals, holding: tuple[str, ...] = ()) -> None:
            one, other = either()
            servers.place(one, holding)
            servers.end(one, number)
            servers.revive()
            servers.spread(self.tables.hbase_names(), one, other)

        def merge() -> None:
            self._command("merge", table := self._next_table())
            self._split(table)

        def stop_master() -> None:
            servers.end(MASTER)
            servers.revive()

        return {
            "move": lambda: servers.spread([self._next_table()], *either()),
            "merge": merge,
            "kill a server": lambda: end(signal.SIGKILL),
            "kill the server of meta": lambda: end(signal.SIGKILL, (META,)),
            "stop a server": lambda: end(signal.SIGTERM),
            "freeze a server": lambda: servers.freeze(either()[0]),
            "kill the master": stop_master,
        }

    @contextmanager
    def _crowd(self, ports: list[int], *, builds: bool) -> Iterator[Crowd]:
        cluster = self.tables.cluster
        with ExitStack() as stack:
            self.routes = [stack.enter_context(Route(cluster, ports)) for _ in range(PROXIED)]
            routes = [cluster.server_options()] * (SESSIONS - PROXIED)
            routes += [route.options for route in self.routes]
            yield stack.enter_context(Crowd(self.ledger, routes, builds=builds))

    def run(self, servers: Servers, seconds: float) -> Crowd:
        """Each kind of fault comes once before any comes again."""
        faults = self._mild_faults() | self._grave_faults(servers)
        with self._crowd(servers.region_ports, builds=True) as crowd:
            end, deck = time.monotonic() + seconds, []
            while time.monotonic() < end:
                deck = deck or self.rng.sample(list(faults), len(faults))
                faults[fault := deck.pop()]()
                self.struck[fault] += 1
                crowd.raise_failures()
                time.sleep(self.rng.uniform(0.5, 4))
        return crowd

    def run_briefly(self) -> Crowd:
        """The faults that need no second server, all at once."""
        faults = self._mild_faults()
        with self._crowd([self.tables.cluster.region_server_port], builds=False) as crowd:
            crowd.await_turns(2)
            with ThreadPoolExecutor(len(faults)) as pool:
                list(pool.map(operator.call, faults.values()))
            self.struck.update(list(faults))
            crowd.await_turns(4)
        return crowd

    def check(self) -> None:
        self.ledger.check()
        with self.tables.session() as pg:
            for kind in INDEXED:
                active = f"SELECT lower(name) FROM phx_indexes('{kind}') WHERE state = 'active'"
                if "by_n" in pg.column(active):
                    reads.assert_index_is_right(pg, kind, "by_n")

    def report(self, crowd: Crowd) -> str:
        lines = ["| Operation | Done | Errors | Slowest, s |", "| --- | --- | --- | --- |"]
        for name in sorted(crowd.slowest):
            errors = [f"{n} of {code}" for (of, code), n in crowd.errors.items() if of == name]
            cells = name, crowd.done[name], ", ".join(errors) or 0, f"{crowd.slowest[name]:.1f}"
            lines.append(f"| {' | '.join(map(str, cells))} |")
        lines += ["", "| Fault | Times |", "| --- | --- |"]
        lines += [f"| {name} | {count} |" for name, count in sorted(self.struck.items())]
        return "\n".join(["", *lines, "", *crowd.examples.values()])
