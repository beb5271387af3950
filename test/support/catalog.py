"""What Phoenix's catalog and HBase's master say of a table, in a form that compares."""

import re

from support import versions
from support.agent import Agent

# Times, a constraint's name, and a default that only a DROP COLUMN spells out.
INCIDENTAL = {
    b"LAST_DDL_TIMESTAMP",
    b"SYNC_INDEX_CREATED_DATE",
    b"PK_NAME",
    b"CHANGE_DETECTION_ENABLED",
}

# What that release adds to a descriptor, and we leave out; see docs/versions.md.
_ONLY_IN_5_1 = (
    r", coprocessor\$\d+ => '[^']*PhoenixTTLRegionObserver[^']*'"
    r"|, 'NORMALIZATION_ENABLED' => 'false'"
    r"|, METADATA => \{'NORMALIZATION_ENABLED' => 'false'\}"
)


def catalog_rows(phoenix: Agent, schema: str, table: str) -> dict[tuple[bytes, bytes], bytes]:
    header = f"\0{schema}\0{table}".encode()
    return {
        (cell.row.removeprefix(header), cell.qualifier): cell.value
        for cell in phoenix.dump("SYSTEM.CATALOG")
        if (cell.row + b"\0").startswith(header + b"\0") and cell.qualifier not in INCIDENTAL
    }


def descriptor(phoenix: Agent, table: str) -> tuple[str, list[str | None]]:
    """The text without the table's name and our note, and the keys at which its regions start."""
    text = phoenix.hbase("describe", table)[0][0] or ""
    text = re.sub(
        r"'phx_fdw\.history_start' => '\d+', |, 'phx_fdw\.history_start' => '\d+'", "", text
    )
    if versions.IS_OLD:
        text = re.sub(_ONLY_IN_5_1, "", text)
    return text.replace(table, ""), [start for _, start in phoenix.hbase("regions", table)]
