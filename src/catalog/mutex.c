/*
 * mutex.c
 *		The cells by which Phoenix's clients take turns to number and name columns.
 *
 * A new view takes numbers from its table's counter, and only these keep it from taking ours.  The
 * table's sequence number settles races among phx_fdw's own sessions.  So a cell with our value is
 * as good as taken, and one that an error leaves behind delays only Phoenix, until it expires.
 */
#include "postgres.h"

#include "src/catalog/mutex.h"
#include "src/hbase/writer.h"

#define OUR_VALUE "MUTEX_LOCKED by phx_fdw"

static bool
change_cell(const Catalog *catalog, Bytes key, Guard guard, CellKind kind)
{
	Cell ours = {bytes_of_string("0"), bytes_of_string("MUTEX_VALUE"), bytes_of_string(OUR_VALUE)};
	Cell change = {ours.family, ours.qualifier, kind == CELL_VALUE ? ours.value : NO_BYTES,
				   .kind = kind};
	Mutation mutation = {
		{key, &change, 1}, SERVER_TIME, .guard = guard, .expected = {key, &ours, 1}};
	Mutation *mutations = &mutation;

	writer_send(writer_create(catalog->client, catalog->mutex_table, 1), &mutations, 1);
	return mutation.outcome == OUTCOME_APPLIED;
}

void
phoenix_mutexes_release(const Catalog *catalog, List *keys)
{
	ListCell *lc;

	foreach(lc, keys)
		change_cell(catalog, *(Bytes *) lfirst(lc), GUARD_CELLS, CELL_DELETED);
}

/* All of the keys, which are Bytes, or none. */
bool
phoenix_mutexes_take(const Catalog *catalog, List *keys)
{
	ListCell *lc;

	foreach(lc, keys)
	{
		Bytes key = *(Bytes *) lfirst(lc);

		if (!change_cell(catalog, key, GUARD_ABSENT, CELL_VALUE) &&
			!change_cell(catalog, key, GUARD_CELLS, CELL_VALUE))
		{
			phoenix_mutexes_release(catalog, keys);
			return false;
		}
	}
	return true;
}
