"""Each Phoenix type: its awkward values, and how Phoenix and PostgreSQL are told of them."""

import itertools
import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Context, Decimal
from random import Random
from typing import Any, NamedTuple

_WIDE = Context(prec=400)
_INTEGER_BITS = {"smallint": 16, "integer": 32, "bigint": 64}
_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = 10**6
_DAY = 86_400 * 10**9


class Operands(NamedTuple):
    """Constants of one PostgreSQL type, and whether comparing with them is pushed down exactly."""

    type: str
    values: list[str]
    exact: bool = True


@dataclass(frozen=True)
class Kind(ABC):
    phoenix: str
    declarations: Sequence[str]
    """The PostgreSQL types it may be declared as."""
    values: Sequence[Any]
    default: tuple[str, Any] | None = None
    """A DEFAULT as Phoenix spells it, and its value."""

    @property
    def fixed_width(self) -> bool:
        return not (self.phoenix.startswith(("VAR", "DECIMAL")) or self.phoenix.endswith("ARRAY"))

    def expression(self, value: Any) -> str:
        """What stands for the value in an UPSERT."""
        return "?"

    @abstractmethod
    def parameter(self, value: Any) -> str:
        """The value as dev/java/Values.java reads it."""

    @abstractmethod
    def text(self, value: Any) -> str:
        """What PostgreSQL should read back, as input for any of the declarations."""

    @abstractmethod
    def operands(self, rng: Random, declared: str, near: Sequence[Any]) -> Operands:
        """Constants at and beside the given values, and some far away."""


def _number_operands(rng: Random, declared: str, near: Sequence[Decimal]) -> Operands:
    kind = rng.choice([declared.partition("(")[0], "integer", "bigint", "numeric", "float8"])
    if kind in _INTEGER_BITS:
        limit = 2 ** (_INTEGER_BITS[kind] - 1)
        whole = [int(value) + step for value in near for step in (0, 0, 0, -1, 1)]
        return Operands(
            kind, [str(max(-limit, min(n, limit - 1))) for n in [*whole, -limit, limit]]
        )
    steps = ["0", "0", "0", "0", "0.5", "-0.5", "1e-45", "-1e-45"]
    values = [str(_WIDE.add(value, Decimal(step))) for value in near for step in steps]
    values += rng.sample(["1e200", "-1e200", "1e-200", "NaN", "Infinity", "-Infinity"], 2)
    # Against a float, PostgreSQL rounds the column to a float first.
    return Operands(kind, values, exact=kind == "numeric")


class Integer(Kind):
    def parameter(self, value: int) -> str:
        return f"long:{value}"

    def text(self, value: int) -> str:
        return str(value)

    def operands(self, rng: Random, declared: str, near: Sequence[int]) -> Operands:
        return _number_operands(rng, declared, [Decimal(value) for value in near])


class Numeric(Kind):
    def parameter(self, value: str) -> str:
        return f"decimal:{value}"

    def text(self, value: str) -> str:
        return value

    def operands(self, rng: Random, declared: str, near: Sequence[str]) -> Operands:
        return _number_operands(rng, declared, [Decimal(value) for value in near])


class Floating(Kind):
    def expression(self, value: float) -> str:
        # Phoenix holds these but fails on them as constants, so RAND() keeps it from folding them.
        return {
            "nan": "SQRT(RAND() - 2)",
            "inf": "EXP(RAND() + 1000)",
            "-inf": "POWER(RAND() - 1000, 1001)",
        }.get(repr(value), "?")

    def parameter(self, value: float) -> str:
        return f"{self.phoenix.removeprefix('UNSIGNED_').lower()}:{value}"

    def text(self, value: float) -> str:
        return repr(value).replace("inf", "Infinity").replace("nan", "NaN")

    def operands(self, rng: Random, declared: str, near: Sequence[float]) -> Operands:
        kind = rng.choice(["real", "float8", "float8", "integer"])
        if kind == "integer":
            return Operands(kind, ["-1", "0", "1", "2", "16777217"])
        values = [*near, *near, 0.0, -0.0, 0.1, math.nan, math.inf, -math.inf]
        if kind == "real":
            values = [v for v in values if not (0 < abs(v) < 1e-45 or 3.5e38 < abs(v) < math.inf)]
        else:
            values += [math.nextafter(v, to) for v in near for to in (-math.inf, math.inf)]
        return Operands(kind, [self.text(value) for value in values])


class Boolean(Kind):
    def parameter(self, value: bool) -> str:
        return f"boolean:{value}"

    def text(self, value: bool) -> str:
        return str(value)

    def operands(self, rng: Random, declared: str, near: Sequence[bool]) -> Operands:
        return Operands("boolean", ["true", "false"])


class Instant(Kind):
    """Values are nanoseconds since 1970."""

    def parameter(self, value: int) -> str:
        kind = "timestamp" if self.phoenix.endswith("TIMESTAMP") else "date"
        return f"{kind}:{Decimal(value).scaleb(-9):f}"

    def text(self, value: int) -> str:
        return f"{_EPOCH + timedelta(microseconds=(value + 500) // 1000)}+00"

    def operands(self, rng: Random, declared: str, near: Sequence[int]) -> Operands:
        steps = [0, 0, 0, 0, 1000, -1000, 500_000, -_MILLISECOND, -5 * _DAY // 24, _DAY]
        values = [self.text(value + step) for value in near for step in steps]
        if declared == "time":
            return Operands("time", values, exact=False)
        kind = rng.choice([declared, "timestamptz", "timestamp", "date"])
        # A change of zone can map two of the column's values to one, or swap them.
        exact = kind != "timestamptz" or declared == "timestamptz"
        return Operands(kind, [*values, "infinity", "-infinity"], exact)


class Text(Kind):
    def parameter(self, value: str) -> str:
        return f"string:{value}"

    def text(self, value: str) -> str:
        return value

    def operands(self, rng: Random, declared: str, near: Sequence[str]) -> Operands:
        endings = ["", "", "", "", "", " ", "\x01", "a", "é", "zzzz"]
        values = [value + ending for value in near for ending in endings]
        values += [value[:-1] for value in near]
        if declared == "bytea":
            return Operands("bytea", [f"\\x{value.encode().hex()}" for value in values])
        kind = rng.choice(["text", "varchar", "bpchar" if declared.startswith("char") else "text"])
        # Only CHAR drops trailing spaces as char(n) does.
        return Operands(kind, values, self.fixed_width or not declared.startswith("char"))


class Binary(Kind):
    def parameter(self, value: bytes) -> str:
        return f"bytes:{value.hex()}"

    def text(self, value: bytes) -> str:
        return f"\\x{value.hex()}"

    def operands(self, rng: Random, declared: str, near: Sequence[bytes]) -> Operands:
        values = [value + ending for value in near for ending in (b"", b"", b"", b"\0", b"\xff")]
        return Operands("bytea", [self.text(v) for v in values + [value[:-1] for value in near]])


class Array(Kind):
    """Values are tuples."""

    def parameter(self, value: Sequence[Any]) -> str:
        element = self.phoenix.removesuffix(" ARRAY")
        kind = "int" if element == "INTEGER" else "string"
        return "\x1f".join([f"array:{element}", *(f"{kind}:{item}" for item in value)])

    def text(self, value: Sequence[Any]) -> str:
        return "{" + ",".join(map(str, value)) + "}"

    def operands(self, rng: Random, declared: str, near: Sequence[Sequence[Any]]) -> Operands:
        values = [self.text(v) for value in near for v in (value, value, value[:-1])]
        return Operands(declared, values, exact=False)


def _integers(phoenix: str, bits: int) -> Integer:
    limit = 2 ** (bits - 1)
    low = 0 if phoenix.startswith("UNSIGNED") else -limit
    values = {low, low + 1, -256, -1, 0, 1, 2, 127, 255, 256, 2**53 + 1, limit - 2, limit - 1}
    wide_enough = [name for name, size in _INTEGER_BITS.items() if size >= bits]
    declarations = [wide_enough[0], *wide_enough, "numeric"]
    return Integer(phoenix, declarations, sorted(v for v in values if low <= v < limit), ("7", 7))


def _floats(phoenix: str) -> Floating:
    single = phoenix.endswith("FLOAT")
    values = [0.0, 0.1, 1.0, 1.5, 2.0**24, math.inf]
    values += [1e-45, 3.4028234e38] if single else [5e-324, 1.7976931348623157e308]
    values += [-0.0] if phoenix.startswith("UNSIGNED") else [-value for value in values]
    values += [] if phoenix == "UNSIGNED_DOUBLE" else [math.nan]
    if single:
        values = [struct.unpack("f", struct.pack("f", value))[0] for value in values]
    return Floating(phoenix, ["real", "real", "float8"] if single else ["float8"], values)


def _instants(phoenix: str) -> Instant:
    # The last five surround the hour that New York skipped and the one that it repeated in 2024.
    moments = ["1900-01-01", "1970-01-01", "2000-01-01", "2024-03-10T02:30", "2024-03-10T05:00"]
    moments += ["2024-03-10T07:00", "2024-11-03T01:30", "2024-11-03T06:00"]
    seconds = [int((datetime.fromisoformat(m) - _EPOCH).total_seconds()) for m in moments]
    steps = [0, _MILLISECOND, -_MILLISECOND]
    if phoenix.endswith("TIMESTAMP"):
        steps += [1, -1, 499, 500, -500, -501, 1000]
    values = [second * 10**9 + step for second in seconds for step in steps]
    if phoenix.startswith("UNSIGNED"):
        values = [value for value in values if value >= 0]
    declarations = ["timestamptz"] * 3 + ["timestamp", "timestamp", "date", "date", "time"]
    return Instant(phoenix, declarations, values)


def _strings(alphabet: Sequence[Any], lengths: Sequence[int], join: Any) -> list[Any]:
    return [join(items) for n in lengths for items in itertools.product(alphabet, repeat=n)]


_DECIMALS = ["0.001", "0.5", "1", "1.01", "1.0101", "5", "100", "101", "9" * 38, "1e-100", "1e100"]
_WORDS = ["a", "aa", "aaa", "ab", "a ", "a\x01", "a%", "a_", "a\\", "b", " ", "\x01", "\x7f", "A"]
_WORDS += ["é", "éa", "日", "日本", "～", "😀", "\U0010ffff"]

VARCHAR = Text(
    "VARCHAR", ["text", "text", "varchar", "char(6)", "bytea"], _WORDS, ("'dflt'", "dflt")
)

SCALARS: list[Kind] = [
    *(
        _integers(name, bits)
        for bits, names in {
            8: ("TINYINT", "UNSIGNED_TINYINT"),
            16: ("SMALLINT", "UNSIGNED_SMALLINT"),
            32: ("INTEGER", "UNSIGNED_INT"),
            64: ("BIGINT", "UNSIGNED_LONG"),
        }.items()
        for name in names
    ),
    *(_floats(sign + name) for sign in ("", "UNSIGNED_") for name in ("FLOAT", "DOUBLE")),
    *(
        _instants(sign + name)
        for sign in ("", "UNSIGNED_")
        for name in ("DATE", "TIME", "TIMESTAMP")
    ),
    Numeric(
        "DECIMAL", ["numeric"], ["0", *_DECIMALS, *(f"-{v}" for v in _DECIMALS)], ("-1.5", "-1.5")
    ),
    Boolean("BOOLEAN", ["boolean"], [False, True], ("TRUE", True)),
    VARCHAR,
    Text(
        "CHAR(3)",
        ["char(3)", "char(3)", "text", "varchar(3)"],
        [word for word in _strings("\x01 ab", [1, 2, 3], "".join) if not word.endswith(" ")],
        ("'ab'", "ab"),
    ),
    Binary("BINARY(2)", ["bytea"], _strings(b"\x00\x01\x20\xfe\xff", [2], bytes)),
]

# A declared scale lets the servers add these up. Each value's bytes begin those of a neighbour.
_CLOSE = ["1", "1.0005", "1.01", "1.0101", "2", "100", "100.0001", "0.0001", "99999999.9999"]
SCALED: list[Kind] = [
    Numeric(
        "DECIMAL(12,4)",
        ["numeric(12,4)", "numeric(12,4)", "numeric(20,6)", "numeric"],
        ["0", *_CLOSE, *(f"-{value}" for value in _CLOSE)],
        ("1.01", "1.01"),
    ),
    Numeric("DECIMAL(38,0)", ["numeric(38,0)"], ["0", "1", "-1", "100", "9" * 38, "-" + "9" * 37]),
]

# A key may have these only as its last part.
OPEN_ENDED: list[Kind] = [
    Binary("VARBINARY", ["bytea"], _strings(b"\x00\x01\xff", [1, 2, 3], bytes)),
    Array("INTEGER ARRAY", ["integer[]"], _strings([-1, 0, 255], [1, 2], tuple)),
    Array("VARCHAR ARRAY", ["text[]"], _strings(["a", "ab", "é"], [1, 2], tuple)),
]
