/*
 * pieces.c
 *		Putting together rows that span replies.
 *
 * A cut row only may have more.  It is complete when a piece comes uncut, another row follows or
 * the region ends; a heartbeat with no rows says nothing about it.  A row that is in doubt waits
 * likewise for the next, but takes no more pieces.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "src/hbase/pieces.h"

#define MAX_ROW_MEGABYTES 512

static void
add_piece(RowPieces *pieces, const Row *piece, MemoryContext parent)
{
	Row *row = &pieces->row;
	MemoryContext caller = CurrentMemoryContext;

	if (pieces->context == NULL)
	{
		pieces->context = AllocSetContextCreate(parent, "phx_fdw row", ALLOCSET_DEFAULT_SIZES);
		MemoryContextSwitchTo(pieces->context);
		pieces->capacity = 16;
		row->key = bytes_copy(piece->key);
		row->cells = palloc(pieces->capacity * sizeof(Cell));
	}
	MemoryContextSwitchTo(pieces->context);
	for (int i = 0; i < piece->ncells; i++)
	{
		const Cell *cell = &piece->cells[i];

		pieces->bytes += (int64) sizeof(Cell) + cell->qualifier.len + cell->value.len;
		if (pieces->bytes > (int64) MAX_ROW_MEGABYTES << 20)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("HBase row %s is larger than %d MB", bytes_to_hex(row->key),
						   MAX_ROW_MEGABYTES),
					errhint("Select fewer columns."));
		if (row->ncells == pieces->capacity)
		{
			pieces->capacity *= 2;
			row->cells = repalloc(row->cells, pieces->capacity * sizeof(Cell));
		}
		row->cells[row->ncells++] = cell_copy(cell);
	}
	MemoryContextSwitchTo(caller);
}

/* Hands the row over to the current memory context. */
static Row
take_row(RowPieces *pieces)
{
	Row row = pieces->row;

	MemoryContextSetParent(pieces->context, CurrentMemoryContext);
	*pieces = (RowPieces){0};
	return row;
}

/*
 * Leaves only complete rows in the reply: it gains the row that it finishes, and loses the one
 * that it cuts, which is kept under "parent".  Only once that has "piece_bytes" does it stay, still
 * cut.
 */
void
pieces_complete_rows(RowPieces *pieces, Reply *reply, int64 piece_bytes, bool doubts_last,
					 MemoryContext parent)
{
	Row *complete;
	int count = 0;

	if (pieces->context == NULL && !reply->last_row_cut && !doubts_last)
		return;

	complete = palloc((reply->nrows + 1) * sizeof(Row));
	for (int i = 0; i < reply->nrows; i++)
	{
		const Row *row = &reply->rows[i];
		bool is_last = i == reply->nrows - 1;
		bool cut = is_last && reply->last_row_cut;

		if (pieces->context && (pieces->is_in_doubt || !bytes_equal(pieces->row.key, row->key)))
			complete[count++] = take_row(pieces);
		pieces->is_in_doubt = is_last && !cut && doubts_last && pieces->context == NULL;
		if (pieces->context || cut || pieces->is_in_doubt)
			add_piece(pieces, row, parent);
		if (!cut && !pieces->is_in_doubt)
			complete[count++] = pieces->context ? take_row(pieces) : *row;
	}
	reply->last_row_cut =
		pieces->context && !pieces->is_in_doubt && reply->more && pieces->bytes >= piece_bytes;
	if (pieces->context && (!reply->more || reply->last_row_cut))
		complete[count++] = take_row(pieces);
	reply->rows = complete;
	reply->nrows = count;
}

static bool
cell_is_after(const Cell *cell, const Cell *other)
{
	int order = cell_compare_name(cell, other->family, other->qualifier);

	return order > 0 || (order == 0 && cell->timestamp < other->timestamp);
}

/*
 * For rows that are passed on in pieces.  After a failure a cut row comes again from its start, so
 * "last" keeps the last of its cells that was passed on.
 */
void
pieces_drop_repeats(RowPieces *last, Reply *reply, MemoryContext parent)
{
	Row *first = reply->rows;
	Row final;

	if (reply->nrows == 0)
		return;
	final = reply->rows[reply->nrows - 1];
	while (last->context && bytes_equal(first->key, last->row.key) && first->ncells > 0 &&
		   !cell_is_after(first->cells, last->row.cells))
		*first = (Row){first->key, first->cells + 1, first->ncells - 1};
	if (first->ncells == 0)
	{
		reply->rows++;
		if (--reply->nrows == 0)
			return;
	}
	pieces_discard(last);
	if (reply->last_row_cut)
		add_piece(last, &(Row){final.key, &final.cells[final.ncells - 1], 1}, parent);
}

void
pieces_discard(RowPieces *pieces)
{
	if (pieces->context)
		MemoryContextDelete(pieces->context);
	*pieces = (RowPieces){0};
}
