/*
 * row_encoder.c
 *		From the values of some columns to the cells that hold them, as Phoenix would write those.
 */
#include "postgres.h"

#include "src/encode/cell_object.h"
#include "src/encode/compound.h"
#include "src/encode/describe.h"
#include "src/encode/ordinal.h"
#include "src/encode/row_encoder.h"
#include "src/encode/row_key.h"

#define EMPTY_VALUE "x"

/* HBase's default limit, which counts the cell's key and 24 bytes of lengths too. */
#define MAX_CELL_BYTES (10 * 1024 * 1024)
#define CELL_OVERHEAD 24

/* A request holds a row's old and new values, and may have 256 MB. */
#define MAX_ROW_BYTES (100 * 1024 * 1024)

/* A cell of the layout, and the columns in it: none for the empty cell, several if packed. */
typedef struct CellPlan
{
	Cell name;
	List *columns;
} CellPlan;

struct RowEncoder
{
	const Layout *layout;
	List *cells;   /* of CellPlan, in HBase's order */
	List *objects; /* of LayoutColumn */
};

/* The cell that every write renews. */
Cell
empty_cell(const Layout *layout)
{
	return (Cell){layout->empty_family, layout->empty_qualifier, bytes_of_string(EMPTY_VALUE),
				  SERVER_TIME};
}

static int
compare_plans(const ListCell *a, const ListCell *b)
{
	const CellPlan *right = lfirst(b);

	return cell_compare_name(&((const CellPlan *) lfirst(a))->name, right->name.family,
							 right->name.qualifier);
}

RowEncoder *
row_encoder_create(const Layout *layout)
{
	RowEncoder *encoder = palloc0(sizeof(RowEncoder));
	CellPlan *plans = palloc0((layout->ncolumns + 1) * sizeof(CellPlan));
	CellPlan *previous = NULL;
	List *sorted = layout_has_empty_cell(layout) ? list_make1(plans) : NIL;
	ListCell *lc;

	encoder->layout = layout;
	plans[0].name = empty_cell(layout);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		LayoutColumn *column = &layout->columns[i];

		if (column->role == ROLE_OBJECT)
			encoder->objects = lappend(encoder->objects, column);
		if (!column_is_cell(column))
			continue;
		plans[i + 1] = (CellPlan){{column->family, column->qualifier, NO_BYTES, SERVER_TIME},
								  list_make1(column)};
		sorted = lappend(sorted, &plans[i + 1]);
	}
	list_sort(sorted, compare_plans);
	foreach(lc, sorted)
	{
		CellPlan *plan = lfirst(lc);

		if (previous &&
			cell_compare_name(&previous->name, plan->name.family, plan->name.qualifier) == 0)
			previous->columns = list_concat(previous->columns, plan->columns);
		else
			encoder->cells = lappend(encoder->cells, previous = plan);
	}
	return encoder;
}

/* Without a stored NULL, the DEFAULT would come back. */
static bool
stores_null(const Layout *layout, const LayoutColumn *column)
{
	return column->default_sql != NULL || (layout->store_nulls && !layout->immutable);
}

/* Slots that the layout does not know keep their bytes: they may be a view's. */
static bool
encode_packed(const Layout *layout, const CellPlan *plan, const ColumnValue *values, const Row *old,
			  Cell *cell)
{
	const Cell *old_cell = row_find_cell(old, cell->family, cell->qualifier);
	bool changed = old->ncells == 0;
	Compound packed = {0};
	bool valid = old_cell == NULL || packed_open(old_cell->value, &packed);
	int count = packed.count;
	PackedSlot *slots;
	StringInfoData out;
	ListCell *lc;

	foreach(lc, plan->columns)
		count = Max(count, ((const LayoutColumn *) lfirst(lc))->packed_slot + 1);
	slots = palloc0(count * sizeof(PackedSlot));
	slots[0] = (PackedSlot){true, bytes_of_string(EMPTY_VALUE)};
	for (int i = 1; valid && i < packed.count; i++)
		valid = packed_slot(&packed, i, &slots[i]);
	if (!valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("stored bytes are not a valid packed cell"));

	foreach(lc, plan->columns)
	{
		const LayoutColumn *column = lfirst(lc);
		const ColumnValue *value = &values[column_index(layout, column)];

		if (value->source == VALUE_OMITTED)
			continue;
		slots[column->packed_slot] =
			(PackedSlot){value->stored.len > 0 || stores_null(layout, column), value->stored};
		changed = true;
	}
	initStringInfo(&out);
	packed_encode(slots, count, &out);
	cell->value = bytes_of_buffer(&out);
	return changed;
}

static bool
encode_cell(const Layout *layout, const CellPlan *plan, const ColumnValue *values, const Row *old,
			Cell *cell)
{
	const LayoutColumn *column = plan->columns ? linitial(plan->columns) : NULL;
	const ColumnValue *value;

	*cell = plan->name;
	if (column == NULL)
		return true;
	if (column->packed_slot != NOT_PACKED)
		return encode_packed(layout, plan, values, old, cell);
	value = &values[column_index(layout, column)];
	cell->value = value->stored;
	if (column_value_is_null(value) && !stores_null(layout, column))
		cell->kind = CELL_DELETED;
	return value->source != VALUE_OMITTED;
}

static const LayoutColumn *
longest_column(const Layout *layout, List *columns, const ColumnValue *values)
{
	const LayoutColumn *longest = linitial(columns);
	ListCell *lc;

	foreach(lc, columns)
	{
		if (values[column_index(layout, lfirst(lc))].stored.len >
			values[column_index(layout, longest)].stored.len)
			longest = lfirst(lc);
	}
	return longest;
}

static void
report_too_long(const LayoutColumn *column, const char *what, int64 size, int limit)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("value of column \"%s\" is too long for HBase", layout_local_name(column->name)),
			errdetail("The %s would have " INT64_FORMAT " bytes, and the limit is %d.", what, size,
					  limit));
}

static int64
size_of_cell(Bytes key, const Cell *cell)
{
	return (int64) CELL_OVERHEAD + key.len + cell->family.len + cell->qualifier.len +
		   cell->value.len;
}

/* Adds the cell's size to *total.  The column is the one to blame. */
static void
check_size(Bytes key, const Cell *cell, const LayoutColumn *column, int64 *total)
{
	*total += size_of_cell(key, cell);
	if (size_of_cell(key, cell) > MAX_CELL_BYTES)
		report_too_long(column, "cell", size_of_cell(key, cell), MAX_CELL_BYTES);
	if (*total > MAX_ROW_BYTES)
		report_too_long(column, "row", *total, MAX_ROW_BYTES);
}

/* An object shows the cells of named columns too, but may not change them on its own. */
static void
check_claims(const RowEncoder *encoder, const LayoutColumn *object, Row wanted, Row others)
{
	ListCell *lc;

	foreach(lc, encoder->cells)
	{
		const CellPlan *plan = lfirst(lc);
		const Cell *member = row_search_cell(&wanted, &plan->name);
		const Cell *own = member ? row_search_cell(&others, member) : NULL;

		if (member && (own == NULL || plan->columns == NIL || own->kind != member->kind ||
					   !bytes_equal(own->value, member->value)))
			ereport(ERROR, errcode(ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION),
					errmsg("column \"%s\" cannot change the cell %s", object->name,
						   describe_text(member->qualifier)),
					plan->columns
						? errdetail("It belongs to column \"%s\".",
									((const LayoutColumn *) linitial(plan->columns))->name)
						: errdetail("It marks that the row exists."));
	}
}

/* Only the members that differ are written, so the others keep their times. */
static Row
add_object(const RowEncoder *encoder, const LayoutColumn *column, Bytes stored, const Row *old,
		   Row changes, int64 *total)
{
	Row wanted = row_difference(object_cells(encoder->layout, column, old),
								stored.len > 0 ? row_deserialize(&stored) : NO_ROW);

	check_claims(encoder, column, wanted, changes);
	for (int i = 0; i < wanted.ncells; i++)
		check_size(changes.key, &wanted.cells[i], column, total);
	return row_overlay(changes, wanted);
}

/* The changes that set these values in the old row, which has no cells if there is none. */
Row
row_encode(const RowEncoder *encoder, Bytes key, const ColumnValue *values, const Row *old)
{
	const Layout *layout = encoder->layout;
	Row changes = {key, palloc(list_length(encoder->cells) * sizeof(Cell))};
	int64 total = 0;
	ListCell *lc;

	foreach(lc, encoder->cells)
	{
		const CellPlan *plan = lfirst(lc);
		Cell *cell = &changes.cells[changes.ncells];

		if (!encode_cell(layout, plan, values, old, cell))
			continue;
		changes.ncells++;
		if (plan->columns)
			check_size(key, cell, longest_column(layout, plan->columns, values), &total);
	}
	foreach(lc, encoder->objects)
	{
		const ColumnValue *value = &values[column_index(layout, lfirst(lc))];

		if (value->source != VALUE_OMITTED)
			changes = add_object(encoder, lfirst(lc), value->stored, old, changes, &total);
	}
	return changes;
}

static Bytes
value_of_role(const Layout *layout, const ColumnValue *values, ColumnRole role)
{
	return values[column_index(layout, layout_column_of_role(layout, role))].stored;
}

/* In a layout by cell, the row that has just this one. */
Row
cell_encode(const Layout *layout, const ColumnValue *values)
{
	Row row = {row_key_encode(layout, values), palloc(sizeof(Cell)), 1};
	int64 total = 0;

	*row.cells = (Cell){value_of_role(layout, values, ROLE_FAMILY),
						value_of_role(layout, values, ROLE_QUALIFIER),
						value_of_role(layout, values, ROLE_CELL_VALUE), SERVER_TIME};
	check_size(row.key, row.cells, layout_column_of_role(layout, ROLE_CELL_VALUE), &total);
	return row;
}

static Bytes
key_of_parts(const Layout *layout, const ColumnValue *values, int kept)
{
	Bytes *parts = palloc(layout->key_length * sizeof(Bytes));
	StringInfoData key;

	for (int i = 0; i < layout->key_length; i++)
		parts[i] = values[column_index(layout, layout->key[i])].stored;
	initStringInfo(&key);
	row_key_build(layout, parts, kept, &key);
	return bytes_of_buffer(&key);
}

/* How many parts there are up to the last that has a value from at least this source. */
static int
count_parts(const Layout *layout, const ColumnValue *values, ValueSource source)
{
	int count = layout->key_length;

	for (; count > 0; count--)
	{
		const ColumnValue *value = &values[column_index(layout, layout->key[count - 1])];

		if (value->stored.len > 0 && value->source >= source)
			break;
	}
	return count;
}

static int
count_key_defaults(const Layout *layout)
{
	int count = 0;

	for (int i = 0; i < layout->key_length; i++)
		count += layout->key[i]->default_sql != NULL;
	return count;
}

/* Phoenix keeps the parts that a statement gives, and one more for each that has a DEFAULT. */
Bytes
row_key_encode(const Layout *layout, const ColumnValue *values)
{
	int needed = count_parts(layout, values, VALUE_IMPLIED);
	int kept = count_parts(layout, values, VALUE_GIVEN) + count_key_defaults(layout);
	Bytes key = key_of_parts(layout, values, kept);
	List *parts;

	if (layout->is_delimited ? key.len == 0 : needed == 0)
		ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
				errmsg("all key columns of %s table \"%s\" are null", layout_system_name(layout),
					   layout->full_name));
	if (key.len <= MAX_ROW_KEY_LENGTH)
		return key;
	parts = list_make1(layout->key[0]);
	for (int i = 1; i < layout->key_length; i++)
		parts = lappend(parts, layout->key[i]);
	report_too_long(longest_column(layout, parts, values), "row key", key.len, MAX_ROW_KEY_LENGTH);
	return key;
}

/* A list of Bytes: the keys that a row with these values may have, if it is more than one. */
List *
row_key_spellings(const Layout *layout, const ColumnValue *values)
{
	int needed = count_parts(layout, values, VALUE_IMPLIED);
	List *keys = NIL;

	if (needed == layout->key_length || count_key_defaults(layout) == 0)
		return NIL;
	for (int count = needed; count <= layout->key_length; count++)
	{
		Bytes *key = palloc(sizeof(Bytes));

		*key = key_of_parts(layout, values, count);
		keys = lappend(keys, key);
	}
	return keys;
}

/* The time for a row's cells: its ROW_TIMESTAMP in milliseconds, or the server's. */
int64
row_key_time(const Layout *layout, Bytes key)
{
	const LayoutColumn *part = layout->row_timestamp;
	Bytes *parts;
	Bytes rest;
	int64 time;

	if (part == NULL)
		return SERVER_TIME;
	parts = palloc(layout->key_length * sizeof(Bytes));
	if (row_key_split(layout, key, parts, &rest) <= part->key_position ||
		!ordinal_decode(part->type.scalar, parts[part->key_position], part->descending, &time) ||
		time < 0 || time == SERVER_TIME)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("value of column \"%s\" cannot be the time of an HBase cell",
					   layout_local_name(part->name)),
				errdetail("A ROW_TIMESTAMP must not be negative or before 1970."));
	return part->type.scalar->kind == KIND_TIMESTAMP ? time / 1000 : time;
}

static void
add_family_marker(Row *markers, Bytes family)
{
	if (family.len > 0 && row_find_cell(markers, family, NO_BYTES) == NULL)
		markers->cells[markers->ncells++] = (Cell){family, .kind = CELL_FAMILY_DELETED};
}

/* Markers for the layout's families, and any others that the row has. */
Row
row_deletion(const Layout *layout, Row row)
{
	Row markers = {row.key, palloc((1 + layout->ncolumns + row.ncells) * sizeof(Cell))};

	add_family_marker(&markers, layout->empty_family);
	for (int i = 0; i < layout->ncolumns; i++)
		add_family_marker(&markers, layout->columns[i].family);
	for (int i = 0; i < row.ncells; i++)
		add_family_marker(&markers, row.cells[i].family);
	row_sort_cells(&markers);
	return markers;
}

/* The row's values, and a marker for each cell that it lacks: of the layout, and of these names. */
Row
row_expectation(const RowEncoder *encoder, Row row, Row names)
{
	Row absent = {row.key, palloc(list_length(encoder->cells) * sizeof(Cell))};
	ListCell *lc;

	foreach(lc, encoder->cells)
		absent.cells[absent.ncells++] = ((const CellPlan *) lfirst(lc))->name;
	return row_overlay(row_difference(row_overlay(absent, names), NO_ROW), row);
}
