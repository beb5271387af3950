"""A table that is too large to be read whole for a sample."""

from support.schemas import Schema

ROWS = 2**17

_DOUBLINGS = ";".join(
    f"""UPSERT INTO t_large.facts
        SELECT n + {size}, CAST((n + {size}) / 2 AS INTEGER),
               CAST((n + {size}) % 10 AS INTEGER), label
        FROM t_large.facts WHERE n < {size}"""
    for size in (2**power for power in range(17))
)

# n counts from 0, "half" is n / 2 and "digit" is n % 10. HBase gives sizes in whole megabytes,
# so each region has several.
SCHEMA = Schema(
    "T_LARGE",
    (
        (
            "script",
            f"""CREATE TABLE t_large.facts (
                    n INTEGER PRIMARY KEY, half INTEGER, digit INTEGER, label VARCHAR)
                    SPLIT ON (60000, 100000);
                UPSERT INTO t_large.facts VALUES (0, 0, 0, LPAD('x', 60, 'x'));
                {_DOUBLINGS}""",
        ),
        ("hbase", "flush", "T_LARGE.FACTS"),
    ),
)
