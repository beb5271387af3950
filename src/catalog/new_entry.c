/*
 * new_entry.c
 *		Making the rows that Phoenix's catalog needs for a table, an index or a change to one.
 *
 * They have the cells that Phoenix's driver writes.  The server stores them before it reads them,
 * and a column's row that lacks one blocks the table's name for good.
 */
#include "postgres.h"

#include "src/catalog/index_definition.h"
#include "src/catalog/new_entry.h"
#include "src/encode/conversion.h"

#define MAX_ROW_CELLS 32

/* Hands out the numbers that stand for the names of columns. */
typedef struct Numbering
{
	CatalogName name;
	CellFormat format;
	Bytes shared_family; /* whose counter serves all, unless cells are packed */
	List *stored;		 /* of CatalogColumn */
	List *changed;		 /* of Row */
} Numbering;

Row *
catalog_deletion(CatalogName name, Bytes column, Bytes family)
{
	Row *row = palloc0(sizeof(Row));

	row->key = catalog_header_key(name);
	if (column.len > 0 || family.len > 0)
		row->key = bytes_joined(key_successor(row->key), column);
	if (family.len > 0)
		row->key = bytes_joined(key_successor(row->key), family);
	return row;
}

static void
catalog_set(Row *row, const char *qualifier, Bytes value)
{
	Cell cell = {bytes_of_string(CATALOG_FAMILY), bytes_of_string(qualifier), value};
	const Cell *old = row_find_cell(row, cell.family, cell.qualifier);

	if (old == NULL && row->ncells == MAX_ROW_CELLS)
		elog(ERROR, "too many cells for a row of Phoenix's catalog");
	row->cells[old ? old - row->cells : row->ncells++] = cell;
	row_sort_cells(row);
}

/* With only its empty cell. */
Row *
catalog_row(CatalogName name, Bytes column, Bytes family)
{
	Row *row = catalog_deletion(name, column, family);

	row->cells = palloc(MAX_ROW_CELLS * sizeof(Cell));
	catalog_set(row, "_0", bytes_of_string("x"));
	return row;
}

static Bytes
number_bytes(uint64 number, int width)
{
	uint8 *bytes = palloc(width);

	for (int i = 0; i < width; i++)
		bytes[i] = (uint8) (number >> (8 * (width - 1 - i)));
	return bytes_make(bytes, width);
}

static Bytes
signed_bytes(int64 value, int width)
{
	return number_bytes((uint64) value + (UINT64CONST(1) << (8 * width - 1)), width);
}

void
catalog_set_integer(Row *row, const char *qualifier, int64 value, int width)
{
	catalog_set(row, qualifier, signed_bytes(value, width));
}

void
catalog_set_byte(Row *row, const char *qualifier, int value)
{
	catalog_set(row, qualifier, number_bytes(value, 1));
}

static Row *
counter_of(Numbering *numbering, Bytes family)
{
	Row *counter = catalog_row(numbering->name, NO_BYTES, family);
	int64 next = LAST_RESERVED_NUMBER + 1;
	ListCell *lc;

	foreach(lc, numbering->changed)
	{
		if (bytes_equal(((const Row *) lfirst(lc))->key, counter->key))
			return lfirst(lc);
	}
	foreach(lc, numbering->stored)
	{
		const CatalogColumn *stored = lfirst(lc);

		if (bytes_equal(stored->family, family))
			next = catalog_integer(stored->row, "QUALIFIER_COUNTER");
	}
	catalog_set_integer(counter, "QUALIFIER_COUNTER", next, sizeof(int32));
	numbering->changed = lappend(numbering->changed, counter);
	return counter;
}

/* The encoding scheme is the width of a number, or 0 for names. */
static Bytes
next_qualifier(Numbering *numbering, const LayoutColumn *column)
{
	int width = numbering->format.encoding_scheme;
	Row *counter;
	int64 number;

	if (width == 0)
		return name_to_utf8(column->name);
	counter = counter_of(numbering, numbering->format.storage_scheme == STORAGE_PACKED
										? column->family
										: numbering->shared_family);
	number = catalog_integer(counter, "QUALIFIER_COUNTER");
	if (width < 0 || width > sizeof(int32) || number <= LAST_RESERVED_NUMBER ||
		number >= Min(INT64CONST(1) << (8 * width), PG_INT32_MAX))
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("no number is left for column \"%s\"", column->name),
				errdetail("The table has COLUMN_ENCODED_BYTES %d.", width));
	catalog_set_integer(counter, "QUALIFIER_COUNTER", number + 1, sizeof(int32));
	return width <= sizeof(int16) ? signed_bytes(number, width) : number_bytes(number, width);
}

static Row *
column_row(Numbering *numbering, const LayoutColumn *column, int position)
{
	Row *row = catalog_row(numbering->name, name_to_utf8(column->name), column->family);

	catalog_set_integer(row, "DATA_TYPE", stored_type_catalog_id(&column->type), sizeof(int32));
	catalog_set_integer(row, "NULLABLE", !column->not_null, sizeof(int32));
	catalog_set_integer(row, "ORDINAL_POSITION", position, sizeof(int32));
	catalog_set_integer(row, "SORT_ORDER", column->descending ? SORT_ORDER_DESC : SORT_ORDER_ASC,
						sizeof(int32));
	catalog_set_byte(row, "IS_ROW_TIMESTAMP", false);
	catalog_set_byte(row, "IS_VIEW_REFERENCED", false);
	if (column->type.length > 0)
		catalog_set_integer(row, "COLUMN_SIZE", column->type.length, sizeof(int32));
	if (column->type.length > 0 && column->type.scalar->kind == KIND_DECIMAL)
		catalog_set_integer(row, "DECIMAL_DIGITS", column->type.scale, sizeof(int32));
	if (column->default_sql)
		catalog_set(row, "COLUMN_DEF", name_to_utf8(column->default_sql));
	if (column_is_key(column))
		catalog_set_integer(row, "KEY_SEQ", column->key_position + 1, sizeof(int16));
	else
		catalog_set(row, "COLUMN_QUALIFIER", next_qualifier(numbering, column));
	return row;
}

static Row *
header_row(CatalogName name, int type, int64 sequence, int ncolumns)
{
	Row *header = catalog_row(name, NO_BYTES, NO_BYTES);

	catalog_set_byte(header, "TABLE_TYPE", type);
	catalog_set_integer(header, "TABLE_SEQ_NUM", sequence, sizeof(int64));
	catalog_set_integer(header, "COLUMN_COUNT", ncolumns, sizeof(int32));
	return header;
}

static Row *
new_header(const NewEntry *entry)
{
	Row *header = header_row(entry->name, entry->parent ? 'i' : 'u', 0,
							 list_length(entry->columns) + (entry->salt_buckets > 0));

	catalog_set_byte(header, "APPEND_ONLY_SCHEMA", false);
	catalog_set_integer(header, "BASE_COLUMN_COUNT", -1, sizeof(int32));
	catalog_set_byte(header, "DISABLE_WAL", false);
	catalog_set_integer(header, "ENCODING_SCHEME", entry->format.encoding_scheme, 1);
	catalog_set_byte(header, "IMMUTABLE_ROWS", entry->immutable);
	catalog_set_integer(header, "IMMUTABLE_STORAGE_SCHEME", entry->format.storage_scheme, 1);
	catalog_set_byte(header, "IS_NAMESPACE_MAPPED", entry->in_namespace);
	catalog_set_byte(header, "MULTI_TENANT", entry->multi_tenant);
	catalog_set_byte(header, "STORE_NULLS", false);
	catalog_set_integer(header, "SYNC_INDEX_CREATED_DATE", hbase_time_now(), sizeof(int64));
	catalog_set_integer(header, "UPDATE_CACHE_FREQUENCY", 0, sizeof(int64));
	if (entry->salt_buckets > 0)
		catalog_set_integer(header, "SALT_BUCKETS", entry->salt_buckets, sizeof(int32));
	return header;
}

/* The parent's header comes last, with the sequence number that the index was made for. */
static List *
with_index_rows(const NewEntry *index, List *rows)
{
	const CatalogEntry *parent = index->parent;
	Bytes sequence = catalog_bytes(parent->header, "TABLE_SEQ_NUM");
	Row *link = catalog_row(parent->name, NO_BYTES, index->name.table);
	Row *parent_header = catalog_row(parent->name, NO_BYTES, NO_BYTES);
	Row *header = linitial(rows);

	for (int i = 0; i <= list_length(index->columns); i++)
		catalog_set(list_nth(rows, i), "DATA_TABLE_NAME", parent->name.table);
	catalog_set_byte(header, "INDEX_STATE", INDEX_STATE_BUILDING);
	catalog_set_byte(header, "INDEX_TYPE", INDEX_TYPE_GLOBAL);
	catalog_set_byte(header, "STORE_NULLS", catalog_byte(parent->header, "STORE_NULLS"));
	catalog_set_integer(header, "UPDATE_CACHE_FREQUENCY",
						catalog_integer(parent->header, "UPDATE_CACHE_FREQUENCY"), sizeof(int64));
	catalog_set_byte(link, "LINK_TYPE", LINK_INDEX);
	catalog_set_byte(link, "TABLE_TYPE", 'i');
	catalog_set(link, "TABLE_SEQ_NUM", sequence);
	catalog_set(parent_header, "TABLE_SEQ_NUM", sequence);
	return lappend(lappend(rows, link), parent_header);
}

static List *
with_columns(Row *header, Numbering *numbering, List *columns, int existing)
{
	List *rows = list_make1(header);
	ListCell *lc;

	foreach(lc, columns)
		rows = lappend(rows,
					   column_row(numbering, lfirst(lc), existing + foreach_current_index(lc) + 1));
	return list_concat(rows, numbering->changed);
}

List *
rows_to_create(const NewEntry *entry)
{
	Numbering numbering = {entry->name, entry->format, bytes_of_string(DEFAULT_PHOENIX_FAMILY)};
	List *rows = with_columns(new_header(entry), &numbering, entry->columns, 0);

	return entry->parent ? with_index_rows(entry, rows) : rows;
}

/* The server refuses it if the table has changed since the entry was read. */
static Row *
next_header(const CatalogEntry *entry, int ncolumns)
{
	return header_row(entry->name, catalog_byte(entry->header, "TABLE_TYPE"),
					  catalog_integer(entry->header, "TABLE_SEQ_NUM") + 1, ncolumns);
}

/* "columns" are LayoutColumns outside the key, or none. */
List *
rows_to_add_columns(const CatalogEntry *entry, List *columns)
{
	Bytes family = catalog_bytes(entry->header, "DEFAULT_COLUMN_FAMILY");
	Numbering numbering = {entry->name, cell_format_of(entry),
						   family.len > 0 ? family : bytes_of_string(DEFAULT_PHOENIX_FAMILY),
						   entry->counters};
	int existing = list_length(entry->columns);

	return with_columns(next_header(entry, existing + list_length(columns)), &numbering, columns,
						existing);
}

/* "columns" are some of the entry's. */
List *
rows_to_drop_columns(const CatalogEntry *entry, List *columns)
{
	List *rows = list_make1(next_header(entry, list_length(entry->columns) - list_length(columns)));
	int dropped = 0;
	ListCell *lc;

	foreach(lc, entry->columns)
	{
		const CatalogColumn *column = lfirst(lc);

		if (list_member_ptr(columns, column))
		{
			rows = lappend(rows, catalog_deletion(entry->name, column->name, column->family));
			dropped++;
		}
		else if (dropped > 0)
		{
			rows = lappend(rows, catalog_row(entry->name, column->name, column->family));
			catalog_set_integer(llast(rows), "ORDINAL_POSITION",
								foreach_current_index(lc) + 1 - dropped, sizeof(int32));
		}
	}
	return rows;
}
