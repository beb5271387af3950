"""The SQL that Phoenix 5.1 lacks, for runs with PHX_VERSIONS=phoenix-5.1."""

import os
import re

import pytest

IS_OLD = os.environ.get("PHX_VERSIONS") == "phoenix-5.1"

# Each feature's pattern, and what a script gets instead so that its other tables can be built.
_STAND_INS = {
    "binary defaults": (r" DEFAULT X'[0-9a-f]+'", ""),
    "binary literals": (r"(?i)\bX'([0-9a-f]+)'", r"DECODE('\1', 'HEX')"),
    "uncovered indexes": (r"UNCOVERED INDEX", "INDEX"),
    "partial indexes": (r"(CREATE (?:LOCAL )?INDEX [^;]*?) WHERE [^;]*", r"\1"),
    "transforms": (r"ALTER TABLE \S+ SET COLUMN_ENCODED_BYTES=\d", ""),
}


def adapted(script: str) -> str:
    for pattern, stand_in in _STAND_INS.values() if IS_OLD else ():
        script = re.sub(pattern, stand_in, script)
    return script


def lacking(script: str) -> list[str]:
    return [name for name, (text, _) in _STAND_INS.items() if IS_OLD and re.search(text, script)]


def need(*features: str) -> None:
    if IS_OLD and features:
        pytest.skip(f"Phoenix 5.1 has no {' or '.join(features)}")
