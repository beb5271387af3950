/*
 * locks.c
 *		Making this PostgreSQL's commits take turns on the rows that they share.
 *
 * The locks are advisory ones of no database, named after the HBase table, so that every way of
 * reaching a row leads to the same lock.  All are taken in one order, so commits cannot deadlock.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "storage/lock.h"

#include "src/encode/member_key.h"
#include "src/pending/pending.h"
#include "src/write/locks.h"
#include "src/write/target.h"

/* Half of what max_locks_per_transaction allows by default.  Past it, tables are locked whole. */
#define MAX_ROW_LOCKS 32

/* So many are looked at, to see whether they are under few parents. */
#define MAX_CHILDREN 2000

/* PostgreSQL's own advisory locks have 1 or 2 here. */
#define TABLE_LOCK_KIND 0x7068
#define ROW_LOCK_KIND 0x7069
#define STRUCTURE_LOCK_KIND 0x706A

typedef struct WantedLock
{
	LOCKTAG tag;
	LOCKMODE mode;
} WantedLock;

static WantedLock *
wanted_lock(const char *table, int kind, uint32 row_hash, LOCKMODE mode)
{
	WantedLock *lock = palloc(sizeof(WantedLock));

	SET_LOCKTAG_ADVISORY(lock->tag, InvalidOid, string_hash(table, strlen(table) + 1), row_hash,
						 kind);
	lock->mode = mode;
	return lock;
}

/* Of two on one table, the stronger comes first, or taking it would be an upgrade. */
static int
compare_locks(const ListCell *a, const ListCell *b)
{
	const WantedLock *left = lfirst(a);
	const WantedLock *right = lfirst(b);
	int order = left->tag.locktag_field4 - right->tag.locktag_field4;

	if (order == 0)
		order = memcmp(&left->tag, &right->tag, sizeof(LOCKTAG));
	return order != 0 ? order : right->mode - left->mode;
}

/* They last until the transaction ends.  Returns the number of rows, if it is small. */
int
lock_pending_rows(void)
{
	List *locks = NIL;
	int room = MAX_ROW_LOCKS;
	int count = 0;
	ListCell *lc;

	foreach(lc, pending_tables())
	{
		PendingCursor *cursor = pending_cursor(lfirst(lc), InvalidCommandId);
		const char *name = ((const PendingTable *) lfirst(lc))->name;
		List *row_locks = NIL;
		PendingRow row;
		bool few;

		for (int seen = 0; list_length(row_locks) <= MAX_ROW_LOCKS && seen <= MAX_CHILDREN &&
						   pending_cursor_next(cursor, &row);
			 seen++)
		{
			const Target *target =
				list_nth(((const PendingTable *) lfirst(lc))->targets, row.target);
			Bytes key = member_place(target->layout, row.key).row_key;
			uint32 hash = hash_bytes(key.data, key.len);

			/* A parent's children share its lock. */
			if (row_locks == NIL || ((WantedLock *) llast(row_locks))->tag.locktag_field3 != hash)
				row_locks =
					lappend(row_locks, wanted_lock(name, ROW_LOCK_KIND, hash, ExclusiveLock));
			count++;
		}
		if (row_locks == NIL)
			continue;
		few = list_length(row_locks) <= room && pending_cursor_peek(cursor) == NULL;
		locks = lappend(
			locks, wanted_lock(name, TABLE_LOCK_KIND, 0, few ? RowExclusiveLock : ExclusiveLock));
		if (few)
		{
			locks = list_concat(locks, row_locks);
			room -= list_length(row_locks);
		}
	}
	list_sort(locks, compare_locks);
	foreach(lc, locks)
		LockAcquire(&((WantedLock *) lfirst(lc))->tag, ((WantedLock *) lfirst(lc))->mode, false,
					false);
	return count;
}

/* Makes this PostgreSQL's changes of a table's structure take turns, until the transaction ends. */
void
lock_structure(const char *hbase_table)
{
	WantedLock *lock = wanted_lock(hbase_table, STRUCTURE_LOCK_KIND, 0, ExclusiveLock);

	LockAcquire(&lock->tag, lock->mode, false, false);
}

/* Returns when this PostgreSQL's commits that were writing the table have ended. */
void
await_commits(const char *hbase_table)
{
	WantedLock *lock = wanted_lock(hbase_table, TABLE_LOCK_KIND, 0, ExclusiveLock);

	LockAcquire(&lock->tag, lock->mode, false, false);
	LockRelease(&lock->tag, lock->mode, false);
}
