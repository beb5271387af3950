"""Random table groups with local twins, and random statements for both.

Statements name the members as {p}, {a}, {b} and {g}: a and b are children of p, and g is one of a.
"""

from dataclasses import dataclass, field
from random import Random

from support.postgres import listed


@dataclass(frozen=True)
class Domain:
    declared: str
    values: list[str]
    options: str = ""
    may_descend: bool = True


INTEGER = Domain("int", ["-256", "-1", "0", "1", "256", "65536"])
WORD = Domain('text COLLATE "C"', ["'a'", "'an'", "'ann'", "'anna'", "'b'", "'é'"])
PADDED = Domain('char(4) COLLATE "C"', ["'a'", "E'a\\t'", "'ab'", "'b'", "'abcd'"])
BYTES = Domain("bytea", [rf"'\x{h}'" for h in ("00", "0000", "0001", "01", "ff", "ff00")])
OTHERS = [
    Domain("numeric", ["-1.5", "0", "0.01", "1", "100", "1e20"]),
    Domain("timestamptz", [f"'{year}-01-01 00:00:00.000001+00'" for year in (1900, 1970, 2030)]),
    Domain("date", ["'1969-12-31'", "'1970-01-01'", "'2024-02-29'"]),
    Domain("uuid", [f"'{digit * 32}'" for digit in "09af"]),
    Domain("bigint", ["-2", "-1", "0", "7"], "OPTIONS (encoding 'java')"),
    Domain("boolean", ["false", "true"], may_descend=False),
]
FLOAT = Domain("float8", ["-1e10", "0.5", "'Infinity'", "'NaN'"])


@dataclass
class Member:
    name: str
    key: dict[str, Domain]
    descending: set[str]
    options: dict[str, str]
    parent: "Member | None" = None
    is_cold: bool = False
    cascades: bool = False
    own: list[str] = field(default_factory=list)

    def create(self) -> str:
        key = ", ".join(name + " DESC" * (name in self.descending) for name in self.key)
        options = {**self.options, "family": self.name, "primary_key": key}
        reference = ""
        if self.parent:
            options["parent"] = self.parent.name
            options |= {"on_delete": "cascade"} if self.cascades else {}
            reference = f", FOREIGN KEY ({', '.join(self.parent.key)}) "
            reference += f"REFERENCES local_{self.parent.name}"
            reference += " ON DELETE CASCADE" * self.cascades
        remote = [
            f"{name} {domain.declared.split()[0]} {domain.options} "
            + domain.declared.partition(" ")[2]
            for name, domain in self.key.items()
        ]
        local = [f"{name} {domain.declared}" for name, domain in self.key.items()]
        cold = f"OPTIONS (family '{'0z'[self.name > 'b']}{self.name}')" * self.is_cold
        return f"""
            CREATE FOREIGN TABLE {self.name} ({", ".join(remote)}, n int, note text {cold})
                SERVER hbase OPTIONS ({listed(options)});
            SELECT phx_create_table('{self.name}');
            CREATE TABLE local_{self.name} ({", ".join(local)}, n int, note text,
                PRIMARY KEY ({", ".join(self.key)}) {reference})"""


def random_group(rng: Random, hbase_table: str, number: int) -> dict[str, Member]:
    """The number picks the form of the root's key, so that a short run has each."""
    roots = [
        ([INTEGER], {}),
        ([PADDED], {"salt_buckets": "3"}),
        ([WORD, INTEGER], {"encoding": "text", "key_separator": "|"}),
        ([rng.choice(OTHERS), WORD], {}),
        ([BYTES], {"salt_buckets": rng.choice("02")}),
    ]
    domains, options = roots[number % len(roots)]
    members: dict[str, Member] = {}

    def add(name: str, own: list[Domain], parent: Member | None, options: dict[str, str]) -> None:
        key = {f"{name}{i}": domain for i, domain in enumerate(own)}
        may = [n for n, d in key.items() if d.may_descend and "encoding" not in options]
        descending = {n for n in may if rng.random() < 0.3 and (parent or key[n] is not BYTES)}
        member = Member(name, (parent.key if parent else {}) | key, descending, options, parent)
        member.descending |= parent.descending if parent else set()
        member.is_cold, member.cascades, member.own = rng.random() < 0.4, rng.random() < 0.6, [*key]
        members[name] = member

    tails = [INTEGER, WORD, PADDED, BYTES, FLOAT, *OTHERS]
    add("p", domains, None, {"hbase_table": hbase_table, **options})
    add("a", rng.sample(tails, rng.choice([1, 1, 2])), members["p"], {})
    add("b", rng.sample(tails, rng.choice([0, 1, 2])), members["p"], {})
    add("g", rng.sample(tails, 1), members["a"], {})
    return members


class Writer:
    def __init__(self, rng: Random, members: dict[str, Member]) -> None:
        self.rng = rng
        self.members = members

    def member(self) -> Member:
        return self.rng.choice([*self.members.values()])

    def value(self, domain: Domain) -> str:
        return f"({self.rng.choice(domain.values)})::{domain.declared.split()[0]}"

    def cells(self) -> str:
        number = self.rng.choice(["NULL::int", "1", "2", "3"])
        return f"{number}, {self.rng.choice(['NULL::text', *WORD.values])}"

    def condition(self, member: Member, alias: str = "") -> str:
        rng = self.rng
        name = rng.choice([*member.key, *member.key, "n"])
        domain = member.key.get(name, Domain("int", ["1", "2", "3"]))
        if rng.random() < 0.25:
            pinned = [*member.key.items()][: rng.randint(1, len(member.key))]
            return " AND ".join(f"{alias}{n} = {self.value(d)}" for n, d in pinned)
        if rng.random() < 0.2:
            both = self.condition(member, alias), self.condition(member, alias)
            return f"({both[0]} {rng.choice(['AND', 'OR'])} {both[1]})"
        if rng.random() < 0.2:
            return f"{alias}{name} IN ({self.value(domain)}, {self.value(domain)})"
        return f"{alias}{name} {rng.choice(['=', '<', '<=', '>', '>=', '<>'])} {self.value(domain)}"

    def maybe(self, member: Member, alias: str = "") -> str:
        return self.condition(member, alias) if self.rng.random() < 0.5 else "true"

    def fill(self, member: Member) -> str:
        """Adds rows under some of the parents."""
        own = "".join(f"{self.value(member.key[name])}, " for name in member.own)
        source = "SELECT "
        if parent := member.parent:
            source += f"{', '.join(parent.key)}, {own}{self.cells()} FROM {{{parent.name}}}"
            source += f" WHERE {self.maybe(parent)}"
        else:
            source += own + self.cells()
        return f"INSERT INTO {{{member.name}}} {source} ON CONFLICT DO NOTHING"

    def change(self) -> str:
        member = self.member()
        table, where = f"{{{member.name}}}", self.condition(member)
        key = ", ".join(map(self.value, member.key.values()))
        part = self.rng.choice([*member.key])
        one_row = f"({', '.join(member.key)}) = ({key})"
        return self.rng.choice(
            [
                *[self.fill(member)] * 5,
                f"INSERT INTO {table} VALUES ({key}, {self.cells()})",
                f"UPDATE {table} SET (n, note) = ({self.cells()}) WHERE {where}",
                f"UPDATE {table} SET n = n + 1 WHERE {self.rng.choice([where, one_row])}",
                f"UPDATE {table} SET {part} = {self.value(member.key[part])} WHERE {one_row}",
                f"DELETE FROM {table} WHERE {where} AND {self.condition(member)}",
                f"DELETE FROM {table} WHERE {one_row}",
            ]
        )

    def order(self, member: Member, alias: str = "") -> str:
        flip = self.rng.random() < 0.2
        return ", ".join(
            f"{alias}{name}{' DESC' * ((name in member.descending) != flip)}" for name in member.key
        )

    def on(self, left: Member, left_alias: str, right: Member, right_alias: str) -> str:
        shared = [name for name in left.key if name in right.key]
        shared = shared[: self.rng.choice([len(shared)] * 6 + [len(self.members["p"].key), 1])]
        return " AND ".join(f"{left_alias}.{name} = {right_alias}.{name}" for name in shared)

    def join(self) -> str:
        rng = self.rng
        chosen = [self.member() for _ in range(rng.choice([2, 2, 3, 4]))]
        source, wheres, shown = f"{{{chosen[0].name}}} t0", [self.maybe(chosen[0], "t0.")], [0]
        for i, member in enumerate(chosen[1:], 1):
            other = rng.choice(shown)
            on = self.on(chosen[other], f"t{other}", member, f"t{i}")
            on += f" AND {self.maybe(member, f't{i}.')}"
            on += f" AND t{i}.n >= t{other}.n" * (rng.random() < 0.15)
            kind = rng.choice(["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "EXISTS", "NOT EXISTS"])
            if "JOIN" in kind:
                source += f" {kind} {{{member.name}}} t{i} ON {on}"
                wheres += [f"t{i}.n IS NULL"] * (rng.random() < 0.15)
                shown.append(i)
            else:
                wheres.append(f"{kind} (SELECT FROM {{{member.name}}} t{i} WHERE {on})")
        if rng.random() < 0.25:
            probes = " AND ".join(f"w.{name} = t0.{name}" for name in self.members["p"].key)
            source += f" JOIN wanted w ON {probes}"
        columns = [f"t{i}.{c}" for i in shown for c in [*chosen[i].key, "n", "note"]]
        columns += [f"coalesce(t{shown[-1]}.n, -1)", f"(SELECT t{shown[-1]}.note)"]
        rest = f"FROM {source} WHERE {' AND '.join(wheres)}"
        if rng.random() < 0.3:
            key = ", ".join(f"t0.{name}" for name in chosen[0].key)
            order = self.order(chosen[0], "t0.")
            return f"SELECT {key} {rest} ORDER BY {order} LIMIT {rng.choice([1, 3, 50])}"
        return f"SELECT {', '.join(rng.sample(columns, rng.randint(1, 3)))} {rest}"

    def query(self) -> str:
        rng = self.rng
        member = self.member()
        table, counted = f"{{{member.name}}}", member.parent or member
        by = ", ".join([*counted.key][: rng.randint(1, len(counted.key))])
        on_key = self.maybe(counted)
        return rng.choice(
            [
                f"SELECT * FROM {table} WHERE {self.condition(member)}",
                f"SELECT * FROM {table} WHERE {self.maybe(member)} ORDER BY {self.order(member)}",
                f"SELECT count(*) FROM {table} WHERE {on_key}",
                f"SELECT {by}, count(*) FROM {table} WHERE {on_key} GROUP BY {by}",
                *[self.join()] * 5,
            ]
        )
