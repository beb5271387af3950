/*
 * group_reader.c
 *		Reading the HBase rows of a table group, and finding its members' rows in them.
 *
 * HBase sends a row family by family, but a join, or a child with several families, needs them side
 * by side.  A row that comes whole is used in place.  A wider one is spooled, unless only one
 *family is read: then each piece can be used as it comes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "src/encode/member_key.h"
#include "src/pending/spool.h"
#include "src/scan/group_reader.h"

/* One family's cells in the current row. */
typedef struct CellRun
{
	Bytes family;
	const Cell *cells;
	Spool *spool; /* in place of them */
	int64 end;	  /* a count of cells, or the spool's size */
} CellRun;

struct GroupReader
{
	Merge *rows;
	bool streams;
	CellRun *runs; /* in HBase's order */
	int nruns;

	uint64 serial; /* of the current row */
	Bytes key;
	MemoryContext contexts[2]; /* for it and the one before, by turns */
	const Row *ahead;		   /* a piece that has been read, and not yet used */
	bool has_ended;
	Row carried; /* while streaming, the cells of a child that the next piece may add to */
};

struct MemberCursor
{
	GroupReader *reader;
	const Layout *layout;
	List *runs; /* those of its families */
	int marker_run;
	int64 *positions;

	/* Where the last prefix began, since the next is mostly the same or greater. */
	uint64 serial;
	StringInfoData prefix;
	int64 *starts;

	MemoryContext scratch; /* for spooled cells */
	StringInfoData key;
	Row row;
	int capacity;
	bool is_done;
};

static int
compare_runs(const void *a, const void *b)
{
	return bytes_compare(((const CellRun *) a)->family, ((const CellRun *) b)->family);
}

/* It may stream if the query has one family, of a child.  It ends with the current memory context.
 */
GroupReader *
group_reader_create(Merge *rows, const HBaseQuery *query, bool streams)
{
	GroupReader *reader = palloc(sizeof(GroupReader));
	ListCell *lc;

	*reader = (GroupReader){rows, streams, palloc0(list_length(query->families) * sizeof(CellRun))};
	foreach(lc, query->families)
		reader->runs[reader->nruns++].family = ((const QueryFamily *) lfirst(lc))->name;
	qsort(reader->runs, reader->nruns, sizeof(CellRun), compare_runs);
	for (int i = 0; i < lengthof(reader->contexts); i++)
		reader->contexts[i] = AllocSetContextCreate(CurrentMemoryContext, "phx_fdw group row",
													ALLOCSET_DEFAULT_SIZES);
	return reader;
}

static const Row *
next_piece(GroupReader *reader)
{
	const Row *piece = reader->ahead;

	reader->ahead = NULL;
	if (piece == NULL && !reader->has_ended)
		piece = merge_next(reader->rows);
	reader->has_ended = piece == NULL;
	return piece;
}

static void
use_in_place(GroupReader *reader, Row row)
{
	const Cell *cell = row.cells;

	reader->key = row.key;
	for (CellRun *run = reader->runs; run < reader->runs + reader->nruns; run++)
	{
		run->cells = cell;
		run->spool = NULL;
		while (cell < row.cells + row.ncells && compare_names(cell->family, run->family) == 0)
			cell++;
		run->end = cell - run->cells;
	}
}

static void
spool_piece(GroupReader *reader, const Row *piece, StringInfo record)
{
	CellRun *run = reader->runs;

	for (Cell *cell = piece->cells; cell < piece->cells + piece->ncells; cell++)
	{
		while (run < reader->runs + reader->nruns && !bytes_equal(run->family, cell->family))
			run++;
		if (run == reader->runs + reader->nruns)
			break;
		resetStringInfo(record);
		row_serialize(record, (Row){NO_BYTES, cell, 1});
		spool_append(run->spool, bytes_of_buffer(record));
		run->end = spool_size(run->spool);
	}
}

static void
spool_row(GroupReader *reader, const Row *piece)
{
	StringInfoData record;

	initStringInfo(&record);
	reader->key = bytes_copy(piece->key);
	for (CellRun *run = reader->runs; run < reader->runs + reader->nruns; run++)
		*run = (CellRun){run->family, .spool = spool_create()};
	for (; piece && bytes_equal(piece->key, reader->key); piece = next_piece(reader))
		spool_piece(reader, piece, &record);
	reader->ahead = piece;
}

/* The piece with what was carried over to it, less what it must carry on.  It may be NULL. */
static Row
whole_children(GroupReader *reader, const Row *piece)
{
	Row carried = reader->carried;
	Row row;
	int whole;

	reader->carried = NO_ROW;
	if (carried.ncells > 0 && (piece == NULL || !bytes_equal(piece->key, carried.key)))
	{
		reader->ahead = piece;
		return carried;
	}
	row = carried.ncells > 0 ? row_overlay(carried, *piece) : *piece;
	if (!merge_row_is_cut(reader->rows))
		return row;
	for (whole = row.ncells - 1; whole > 0; whole--)
	{
		if (!bytes_equal(qualifier_tail(row.cells[whole - 1].qualifier),
						 qualifier_tail(row.cells[whole].qualifier)))
			break;
	}
	reader->carried = *row_copy(&(Row){row.key, row.cells + whole, row.ncells - whole});
	row.ncells = whole;
	return row;
}

/* Goes on to the next row, or returns false. */
bool
group_reader_advance(GroupReader *reader)
{
	MemoryContext context = reader->contexts[++reader->serial % lengthof(reader->contexts)];
	MemoryContext caller = MemoryContextSwitchTo(context);
	const Row *piece;
	bool found;

	CHECK_FOR_INTERRUPTS();
	MemoryContextReset(context);
	piece = next_piece(reader);
	found = piece != NULL || reader->carried.ncells > 0;
	if (found && reader->streams)
		use_in_place(reader, whole_children(reader, piece));
	else if (piece && merge_row_is_cut(reader->rows))
		spool_row(reader, piece);
	else
		use_in_place(reader, piece ? *piece : NO_ROW);
	MemoryContextSwitchTo(caller);
	return found;
}

/* The reader's query must have the family of the member's marker.  It starts with no rows. */
MemberCursor *
member_cursor_create(GroupReader *reader, const Layout *layout)
{
	MemberCursor *cursor = palloc(sizeof(MemberCursor));

	*cursor = (MemberCursor){reader, layout, .capacity = layout->ncolumns + 2, .is_done = true};
	for (CellRun *run = reader->runs; run < reader->runs + reader->nruns; run++)
	{
		if (bytes_equal(run->family, layout->empty_family))
			cursor->marker_run = list_length(cursor->runs);
		if (layout_has_family(layout, run->family))
			cursor->runs = lappend(cursor->runs, run);
	}
	cursor->positions = palloc(reader->nruns * sizeof(int64));
	cursor->starts = palloc(reader->nruns * sizeof(int64));
	cursor->row.cells = palloc(cursor->capacity * sizeof(Cell));
	cursor->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "phx_fdw child", ALLOCSET_DEFAULT_SIZES);
	initStringInfo(&cursor->prefix);
	initStringInfo(&cursor->key);
	return cursor;
}

/* The cell at *position, which moves past it; or NULL. */
static inline const Cell *
take_cell(const MemberCursor *cursor, const CellRun *run, int64 *position)
{
	MemoryContext caller;
	Bytes record;
	Row row;

	if (*position >= run->end)
		return NULL;
	if (run->spool == NULL)
		return &run->cells[(*position)++];
	CHECK_FOR_INTERRUPTS();
	caller = MemoryContextSwitchTo(cursor->scratch);
	record = spool_read(run->spool, position);
	row = row_deserialize(&record);
	MemoryContextSwitchTo(caller);
	return row.cells;
}

/* For the member's rows in the reader's current one whose tails start so. */
void
member_cursor_start(MemberCursor *cursor, Bytes tail_prefix)
{
	bool goes_on = cursor->serial == cursor->reader->serial &&
				   bytes_compare(tail_prefix, bytes_of_buffer(&cursor->prefix)) >= 0;

	for (int i = 0; i < list_length(cursor->runs); i++)
	{
		int64 next = cursor->starts[i] = goes_on ? cursor->starts[i] : 0;
		const Cell *cell;

		while (tail_prefix.len > 0 &&
			   (cell = take_cell(cursor, list_nth(cursor->runs, i), &next)) != NULL &&
			   bytes_compare(cell->qualifier, tail_prefix) < 0)
		{
			cursor->starts[i] = next;
			MemoryContextReset(cursor->scratch);
		}
		cursor->positions[i] = cursor->starts[i];
	}
	cursor->serial = cursor->reader->serial;
	cursor->is_done = false;
	resetStringInfo(&cursor->prefix);
	append_bytes(&cursor->prefix, tail_prefix);
}

static void
add_cell(MemberCursor *cursor, Cell cell)
{
	if (cursor->row.ncells == cursor->capacity)
		cursor->row.cells = repalloc(cursor->row.cells, (cursor->capacity *= 2) * sizeof(Cell));
	cursor->row.cells[cursor->row.ncells++] = cell;
}

/* Takes from each family the cells with this tail.  Returns whether the marker is among them. */
static bool
gather_child(MemberCursor *cursor, Bytes tail)
{
	bool has_marker = false;

	for (int i = 0; i < list_length(cursor->runs); i++)
	{
		int64 next = cursor->positions[i];
		const Cell *cell;
		int order;

		while ((cell = take_cell(cursor, list_nth(cursor->runs, i), &next)) != NULL &&
			   (order = compare_names(qualifier_tail(cell->qualifier), tail)) <= 0)
		{
			Cell own = {cell->family, qualifier_number(cell->qualifier), cell->value,
						cell->timestamp};

			cursor->positions[i] = next;
			if (order < 0)
				continue;
			add_cell(cursor, own);
			has_marker = has_marker || layout_is_marker(cursor->layout, &own);
		}
	}
	return has_marker;
}

static const Row *
gather_root(MemberCursor *cursor)
{
	const Cell *cell;

	for (int i = 0; i < list_length(cursor->runs); i++)
	{
		while ((cell = take_cell(cursor, list_nth(cursor->runs, i), &cursor->positions[i])) != NULL)
			add_cell(cursor, *cell);
	}
	cursor->row.key = cursor->reader->key;
	cursor->is_done = true;
	return cursor->row.ncells > 0 ? &cursor->row : NULL;
}

/* The next row, with the member's own key and qualifiers; or NULL.  It lasts until the next call.
 */
const Row *
member_cursor_next(MemberCursor *cursor)
{
	while (!cursor->is_done)
	{
		int64 position = cursor->positions[cursor->marker_run];
		const Cell *first;

		MemoryContextReset(cursor->scratch);
		cursor->row.ncells = 0;
		if (cursor->layout->root == NULL)
			return gather_root(cursor);
		first = take_cell(cursor, list_nth(cursor->runs, cursor->marker_run), &position);
		cursor->is_done =
			first == NULL || !bytes_has_prefix(first->qualifier, bytes_of_buffer(&cursor->prefix));
		if (cursor->is_done || !gather_child(cursor, qualifier_tail(first->qualifier)))
			continue;
		resetStringInfo(&cursor->key);
		member_key_append(cursor->layout,
						  (MemberPlace){cursor->reader->key, qualifier_tail(first->qualifier)},
						  &cursor->key);
		cursor->row.key = bytes_of_buffer(&cursor->key);
		return &cursor->row;
	}
	return NULL;
}
