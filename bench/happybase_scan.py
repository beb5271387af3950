"""Usage: happybase_scan.py HOST:PORT TABLE

For each line of input, scans the table through a Thrift1 gateway and prints the number of rows.
The values stay bytes: happybase knows nothing of Phoenix's types.
"""

import importlib
import sys

# About as many as phx_fdw asks for. The default is 1,000.
BATCH_ROWS = 5000


def main() -> None:
    host, port = sys.argv[1].split(":")
    # It is installed only for the benchmark, where the linters do not look.
    happybase = importlib.import_module("happybase")
    for _ in sys.stdin:
        connection = happybase.Connection(host, int(port))
        rows = connection.table(sys.argv[2]).scan(batch_size=BATCH_ROWS)
        print(sum(1 for _ in rows), flush=True)
        connection.close()


main()
