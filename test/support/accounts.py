"""The table of test/phoenix/bank.sql, as a Phoenix client reads and writes it."""

from support.agent import Agent

TABLE = "T_BANK.ACCOUNTS"

# They share a region, so one request writes both. Each hundred begins another.
A, B = 1, 2
OPENING = {A: 100, B: 100}


def put(phoenix: Agent, balances: dict[int, int]) -> None:
    values = (f"long:{number}" for pair in balances.items() for number in pair)
    phoenix.request("batch", f"UPSERT INTO {TABLE} (id, balance) VALUES (?, ?)", *values)


def balances(phoenix: Agent) -> dict[int, int | None]:
    rows = phoenix.sql(f"SELECT id, balance FROM {TABLE}")
    return {int(str(key)): None if balance is None else int(balance) for key, balance in rows}
