/*
 * entry.c
 *		The entries of a co-located index; see docs/formats.md.
 *
 * An undo makes entries from the abort callback, so nothing here may read PostgreSQL's catalogs
 * unless it is to report an error.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "pgtime.h"
#include "utils/timestamp.h"

#include "src/encode/describe.h"
#include "src/encode/index_value.h"
#include "src/encode/row_key.h"
#include "src/index/entry.h"

#define UNCERTAIN 0x00
#define COMMITTED 0x01

/* These leave room for any prefix within HBase's limits. */
#define MAX_ENTRY_KEY_BYTES 30000
#define MAX_ENTRY_VALUE_BYTES (8 * 1024 * 1024)

#define LENGTH_BYTES 3

/* Under some settings, as in "01/02/2024 10:00". */
static Datum
decode_under(Conversion *conversion, Bytes stored, long zone, int date_order)
{
	pg_tz *own_zone = session_timezone;
	int own_order = DateOrder;
	volatile Datum value = 0;
	bool isnull;

	PG_TRY();
	{
		session_timezone = pg_tzset_offset(zone);
		DateOrder = date_order;
		value = value_decode(conversion, stored, &isnull);
	}
	PG_FINALLY();
	{
		session_timezone = own_zone;
		DateOrder = own_order;
	}
	PG_END_TRY();
	return value;
}

static Bytes
recode(const ColocatedIndex *index, int position, Bytes stored)
{
	Conversion *reader = index->readers[position];
	bool is_dated =
		reader->type == DATEOID || reader->type == TIMESTAMPOID || reader->type == TIMESTAMPTZOID;
	StringInfoData recoded;
	bool isnull;

	if (is_dated && reader->stored.scalar->kind == KIND_WRITTEN &&
		decode_under(reader, stored, 0, DATEORDER_MDY) !=
			decode_under(reader, stored, SECS_PER_HOUR, DATEORDER_DMY))
		ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
				errmsg("stored text of column \"%s\" depends on DateStyle or TimeZone",
					   index->layout->key[position]->name),
				errhint("If its times have no zone, declare the column timestamp."));
	initStringInfo(&recoded);
	value_encode(index->writers[position], value_decode(reader, stored, &isnull), &recoded);
	return bytes_of_buffer(&recoded);
}

/* As the entry's key has it. */
static Bytes
part_of_row(const ColocatedIndex *index, const LayoutColumn *part, const Row *row,
			const Bytes *row_parts)
{
	const LayoutColumn *source = part->source;
	const Cell *cell = column_is_key(source)
						   ? NULL
						   : row_search_cell(row, &(Cell){source->family, source->qualifier});
	Bytes value = column_is_key(source) ? column_flip(source, row_parts[source->key_position])
				  : cell				? cell->value
										: NO_BYTES;

	if (value.len == 0 && !(source->type.holds_empty && (cell || column_is_key(source))))
		return NO_BYTES;
	if (part->is_recoded)
		value = recode(index, part->key_position, value);
	if (!part->is_escaped && value.len != stored_width(&part->type))
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("stored bytes of column \"%s\" are not a valid %s", part->name,
					   stored_type_name(&part->type)),
				errdetail_plural("Found %d byte: %s.", "Found %d bytes: %s.", value.len, value.len,
								 bytes_to_hex(value)));
	return column_flip(part, part->is_escaped ? bytes_escaped(value) : value);
}

static void
check_length(const ColocatedIndex *index, const char *what, int64 length, int limit)
{
	if (length > limit)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("row is too long for index \"%s\"", index->name),
				errdetail("The %s of its entry would have " INT64_FORMAT
						  " bytes, and the limit is %d.",
						  what, length, limit));
}

static Bytes
key_of_entry(const ColocatedIndex *index, const Row *row)
{
	const Layout *layout = index->layout;
	Bytes *parts = palloc((layout->key_length + index->table->key_length) * sizeof(Bytes));
	Bytes *row_parts = parts + layout->key_length;
	StringInfoData key;
	Bytes rest;

	/* An entry must lead back to its row. */
	initStringInfo(&key);
	if (row_key_split(index->table, row->key, row_parts, &rest) == index->table->key_length)
		row_key_build(index->table, row_parts, 0, &key);
	if (!bytes_equal(bytes_of_buffer(&key), row->key))
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("row key %s is not in the form that index \"%s\" was made for",
					   bytes_to_hex(row->key), index->name));

	for (int i = 0; i < layout->key_length; i++)
		parts[i] = part_of_row(index, layout->key[i], row, row_parts);
	row_key_build(layout, parts, 0, &key);
	check_length(index, "key", key.len, MAX_ENTRY_KEY_BYTES);
	rest = bytes_joined(colocated_prefix(index, row->key), bytes_of_buffer(&key));
	pfree(key.data);
	return rest;
}

static Bytes
value_of_entry(const ColocatedIndex *index, const Row *row)
{
	StringInfoData buffer;
	Bytes value;
	ListCell *lc;

	initStringInfo(&buffer);
	append_big_endian(&buffer, COMMITTED, 1);
	foreach(lc, index->copied)
	{
		const LayoutColumn *column = lfirst(lc);
		const Cell *cell = row_search_cell(row, &(Cell){column->family, column->qualifier});
		Bytes copy = cell ? cell->value : NO_BYTES;

		check_length(index, "value", (int64) buffer.len + copy.len, MAX_ENTRY_VALUE_BYTES);
		append_big_endian(&buffer, cell ? copy.len + 1 : 0, LENGTH_BYTES);
		append_bytes(&buffer, copy);
	}
	value = bytes_copy(bytes_of_buffer(&buffer));
	pfree(buffer.data);
	return value;
}

typedef struct Place
{
	const ColocatedIndex *index;
	const Row *row;
} Place;

static void
entry_context(void *argument)
{
	const Place *place = argument;

	errcontext("entry of index \"%s\" for row %s", place->index->name,
			   describe_row_key(place->index->table, place->row->key));
}

/* Raises the error if the row can have none. */
IndexEntry
colocated_entry(const ColocatedIndex *index, const Row *row)
{
	Place place = {index, row};
	ErrorContextCallback context = {error_context_stack, entry_context, &place};
	IndexEntry entry = {0};

	error_context_stack = &context;
	if (row->ncells > 0)
		entry = (IndexEntry){key_of_entry(index, row), value_of_entry(index, row)};
	error_context_stack = context.previous;
	return entry;
}

/* For just the error. */
void
colocated_require_entry(const ColocatedIndex *index, const Row *row)
{
	(void) colocated_entry(index, row);
}

/*
 * For a row that another program may have spoilt, and that must still be correctable.  Making an
 * entry holds nothing but memory, so its errors need no subtransaction.
 */
IndexEntry
colocated_entry_if_any(const ColocatedIndex *index, const Row *row)
{
	MemoryContext caller = CurrentMemoryContext;
	uint32 holdoff = InterruptHoldoffCount;
	IndexEntry *entry = palloc0(sizeof(IndexEntry));

	PG_TRY();
	{
		if (row->ncells > 0)
			*entry = (IndexEntry){key_of_entry(index, row), value_of_entry(index, row)};
	}
	PG_CATCH();
	{
		if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION &&
			geterrcode() != ERRCODE_PROGRAM_LIMIT_EXCEEDED)
			PG_RE_THROW();
		InterruptHoldoffCount = holdoff;
		MemoryContextSwitchTo(caller);
		FlushErrorState();
		*entry = (IndexEntry){0};
	}
	PG_END_TRY();
	return *entry;
}

/* NULL if the key is only that of another index's entry, or a raw scan shows it to be deleted. */
const Cell *
colocated_cell(const ColocatedIndex *index, const Row *entry)
{
	return row_find_live_cell(entry, index->layout->empty_family, index->qualifier);
}

bool
colocated_is_committed(const Cell *cell)
{
	return cell->value.len > 0 && cell->value.data[0] == COMMITTED;
}

/* The key without its prefix, which is one of the index's layout. */
Bytes
colocated_suffix(const ColocatedIndex *index, Bytes entry_key)
{
	return bytes_slice(entry_key, colocated_prefix(index, entry_key).len, entry_key.len);
}

static void
report_malformed(const ColocatedIndex *index, Bytes suffix)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("index \"%s\" of HBase table \"%s\" has a malformed entry", index->name,
				   index->table->full_name),
			errdetail("Its key ends in %s.", bytes_to_hex(suffix)),
			errhint("Drop the index, and create it again."));
}

Bytes
colocated_row_key(const ColocatedIndex *index, Bytes suffix)
{
	const Layout *layout = index->layout;
	Bytes *parts = palloc((layout->key_length + index->table->key_length) * sizeof(Bytes));
	Bytes *row_parts = parts + layout->key_length;
	StringInfoData key;
	Bytes rest;

	if (row_key_split(layout, suffix, parts, &rest) < layout->key_length)
		report_malformed(index, suffix);
	for (int i = 0; i < layout->key_length; i++)
	{
		const LayoutColumn *part = layout->key[i];
		Bytes value;

		if (!column_is_key(part->source) || part->is_recoded)
			continue;
		if (!index_part_decode(part, column_flip(part, parts[i]), &value))
			report_malformed(index, suffix);
		row_parts[part->source->key_position] = column_flip(part->source, value);
	}
	initStringInfo(&key);
	row_key_build(index->table, row_parts, 0, &key);
	if (key.len == 0)
		report_malformed(index, suffix);
	rest = bytes_copy(bytes_of_buffer(&key));
	pfree(key.data);
	return rest;
}

/* For a committed entry, into which it points.  A first cell with no name shows that the row
 * exists. */
Row
colocated_as_row(const ColocatedIndex *index, Bytes suffix, const Cell *cell)
{
	Row row = {colocated_row_key(index, suffix),
			   palloc0((1 + list_length(index->copied)) * sizeof(Cell)), 1};
	Bytes value = cell->value;
	int at = 1;
	ListCell *lc;

	foreach(lc, index->copied)
	{
		const LayoutColumn *column = lfirst(lc);
		int length;

		if (value.len - at < LENGTH_BYTES)
			report_malformed(index, suffix);
		length = (int) read_big_endian(value.data + at, LENGTH_BYTES) - 1;
		at += LENGTH_BYTES;
		if (length > value.len - at)
			report_malformed(index, suffix);
		if (length >= 0)
			row.cells[row.ncells++] = (Cell){column->family, column->qualifier,
											 bytes_make(value.data + at, length), cell->timestamp};
		at += Max(length, 0);
	}
	return row;
}

static Mutation *
change_of_cell(Bytes key, Cell cell, int64 time)
{
	Mutation *mutation = palloc(sizeof(Mutation));

	*mutation = (Mutation){{key, memcpy(palloc(sizeof(Cell)), &cell, sizeof(Cell)), 1}, time};
	return mutation;
}

/*
 * Commits the entry if it is its row's own, and else deletes it.  The time must be that of the
 * row's stamp, never the clock's: then it does no harm to arrive late, twice or out of order.
 */
Mutation *
colocated_settle(const ColocatedIndex *index, Bytes entry_key, IndexEntry own, int64 time)
{
	bool is_own = bytes_equal(entry_key, own.key);

	return change_of_cell(entry_key,
						  (Cell){index->layout->empty_family, index->qualifier,
								 is_own ? own.value : NO_BYTES, time,
								 is_own ? CELL_VALUE : CELL_DELETED},
						  time);
}

/* Makes the same entry uncertain, at the same time. */
Mutation *
colocated_mark(const Mutation *settlement)
{
	static const uint8 flag = UNCERTAIN;
	const Cell *cell = settlement->changes.cells;

	return change_of_cell(settlement->changes.key,
						  (Cell){cell->family, cell->qualifier, {&flag, 1}}, settlement->timestamp);
}
