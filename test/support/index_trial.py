"""A trial of a plain table whose indexes, rows and regions change between the queries."""

from support.generate.joins import JoinWriter
from support.trial import EVERYTHING, SHAPES, Trial

CHANGES_PER_STEP = 6


class IndexTrial(Trial):
    shapes = SHAPES | {JoinWriter.by_several_indexes: 6, JoinWriter.by_later_columns: 4}

    def __init__(self, hbase, *arguments):
        super().__init__(*arguments)
        self.hbase = hbase

    def take_steps(self, share):
        self.pg.run("SET phx_fdw.writer_wait = 0")
        steps = [self.create_indexes, self.split, self.realign, self.merge]
        if self.rng.random() < 0.3:
            steps[:2] = self.split, self.create_indexes
        for step in steps:
            step()
            for _ in range(CHANGES_PER_STEP):
                self.change()
            self.changes.clear()
            self.ask(EVERYTHING)
            self.ask_some(share // 2)
            self.ask_over_pending_changes(share // 5)
            self.seem_large()
        rows = self.pg.value("SELECT count(*) FROM local")
        for index in self.table.indexes:
            self.expect(index, "entries, missing, stale, uncertain, misplaced", (rows, 0, 0, 0, 0))

    def create_indexes(self):
        for call in self.table.index_calls():
            self.pg.run(call)

    def split(self):
        """At a row or among the entries, and perhaps within a key. A bucket cannot be split."""
        key = self.rng.choice(
            sorted({cell.row for cell in self.hbase.dump(self.table.hbase_table)})
        )
        cut = self.rng.choice([len(key), self.rng.randint(1, len(key))])
        if self.table.salt_buckets == 0:
            self.hbase.hbase("split", self.table.hbase_table, key[:cut].hex())

    def realign(self):
        self.pg.run(
            f"SELECT phx_realign_index('remote', '{self.rng.choice(self.table.indexes).name}')"
        )

    def merge(self):
        # Or else HBase takes many seconds to let go of the files from before the split.
        for command in "compact", "reopen":
            self.hbase.hbase(command, self.table.hbase_table)
        self.hbase.hbase("merge", self.table.hbase_table)

    def seem_large(self):
        """On so few rows and values it would never pay to combine indexes."""
        self.pg.run("ANALYZE remote")
        rows = self.rng.choice([10_000, 100_000])
        self.pg.run(f"""
            UPDATE pg_class SET reltuples = {rows} WHERE oid = 'remote'::regclass;
            UPDATE pg_statistic SET stadistinct = 200, stanullfrac = 0.005, stakind1 = 0
                WHERE starelid = 'remote'::regclass""")

    def expect(self, index, columns, expected):
        sql = f"SELECT {columns} FROM phx_verify_index('remote', '{index.name}')"
        if (found := self.pg.rows(sql)) != [expected]:
            self._note([], sql, f"{found}, not {expected}")
