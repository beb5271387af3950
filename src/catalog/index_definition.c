/*
 * index_definition.c
 *		From an index's rows in Phoenix's catalog to what the server needs to maintain it.
 *
 * An index is always described as its own parent sees it, even for a write through a view below.
 * Its rows then come out the same by whichever name they are written.
 */
#include "postgres.h"

#include "src/catalog/dialect.h"
#include "src/catalog/index_definition.h"
#include "src/catalog/index_expression.h"
#include "src/catalog/phoenix_table.h"

#define STATE_DISABLED 'x'
#define STATE_CREATED_DISABLED 'c'
#define CONSISTENCY_EVENTUAL 'e'
#define BIGINT_CATALOG_ID (-5)
#define CDC_INDEX_PREFIX "PHOENIX_CDC_INDEX_"

#define USE_PHOENIX_HINT "Write through Phoenix's own driver, or drop or disable the index."

typedef struct Definition
{
	const Layout *written;
	const CatalogEntry *index;
	const Layout *parent;
	List *parent_columns; /* of CatalogColumn, in step with the parent's layout */
	Maintainer *result;
} Definition;

void
index_refuse(const Layout *written, const CatalogEntry *index, const char *reason, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot write to Phoenix table \"%s\" and keep index \"%s\" right",
				   written->full_name, text_from_utf8(catalog_full_name(index->name))),
			errdetail("%s", reason), errhint("%s", hint ? hint : USE_PHOENIX_HINT));
}

/*
 * For PG_CATCH around work on the catalog's SQL text: what was wrong with the text.  Any other
 * error goes on its way.  Nothing is cleaned up, so the caller must raise an error in turn.
 */
char *
index_caught_reason(MemoryContext context)
{
	int category = ERRCODE_TO_CATEGORY(geterrcode());
	ErrorData *error;

	if (category != ERRCODE_FEATURE_NOT_SUPPORTED && category != ERRCODE_DATA_EXCEPTION &&
		category != ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION)
		PG_RE_THROW();
	MemoryContextSwitchTo(context);
	error = CopyErrorData();
	FlushErrorState();
	return error->message;
}

/*
 * NULL if the index is gone or disabled.  Phoenix's driver also skips one that is pending active,
 * and leaves it to a rebuild.  But queries use such an index, and maintaining it does no harm.
 */
CatalogEntry *
index_read_live(Catalog *catalog, const CatalogEntry *parent, Bytes name, Witness *witness)
{
	CatalogEntry *index = catalog_read_entry(
		catalog, (CatalogName){parent->name.tenant, parent->name.schema, name}, witness);
	int state = index ? catalog_byte(index->header, "INDEX_STATE") : STATE_DISABLED;

	if (state == STATE_DISABLED || state == STATE_CREATED_DISABLED ||
		catalog_byte(index->header, "TABLE_TYPE") != 'i')
		return NULL;
	return index;
}

CellFormat
cell_format_of(const CatalogEntry *entry)
{
	int storage = (int) catalog_integer(entry->header, "IMMUTABLE_STORAGE_SCHEME");

	return (CellFormat){(int) catalog_integer(entry->header, "ENCODING_SCHEME"),
						storage > 0 ? storage : STORAGE_ONE_CELL_PER_COLUMN};
}

static void
refuse(const Definition *definition, const char *reason)
{
	index_refuse(definition->written, definition->index, reason, NULL);
}

/* An index's columns are named FAMILY:COLUMN, or :COLUMN.  Gives the parent's number, or -1. */
static int
find_source(const Definition *definition, const CatalogColumn *column)
{
	int colon = bytes_find(column->name, 0, ':');
	Bytes family = bytes_slice(column->name, 0, colon);
	Bytes name = bytes_slice(column->name, colon + 1, column->name.len);
	ListCell *lc;

	foreach(lc, definition->parent_columns)
	{
		const CatalogColumn *candidate = lfirst(lc);

		if (bytes_equal(candidate->family, family) && bytes_equal(candidate->name, name))
			return foreach_current_index(lc);
	}
	return -1;
}

static bool
view_tests(const Layout *view, const LayoutColumn *column)
{
	const RowFilter *filter = dialect_view_filter(view);
	ListCell *lc;

	foreach(lc, filter ? filter->fields : NIL)
	{
		if (((const Field *) lfirst(lc))->column == column)
			return true;
	}
	return false;
}

/* Phoenix puts a view's constant in its column's place, which can change the type of the key. */
static Bytes *
compile_key(const Layout *parent, const char *sql, List **fields)
{
	Bytes *expression = index_key_expression(parent, sql, fields);
	ListCell *lc;

	foreach(lc, *fields)
	{
		const Field *field = lfirst(lc);

		if (view_tests(parent, field->column))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("column \"%s\" is a constant of the view", field->name));
	}
	return expression;
}

static Bytes *
compile(const Definition *definition, Bytes text, bool is_key, List **fields)
{
	MemoryContext context = CurrentMemoryContext;
	const char *sql = text_from_utf8(text);
	Bytes *volatile expression = NULL;

	PG_TRY();
	{
		expression = is_key ? compile_key(definition->parent, sql, fields)
							: index_condition(definition->parent, sql, fields);
	}
	PG_CATCH();
	{
		const char *reason = index_caught_reason(context);

		refuse(definition,
			   psprintf("Its %s %s cannot be sent to the server exactly: %s.",
						is_key ? "expression" : "condition", sql + strspn(sql, " "), reason));
	}
	PG_END_TRY();
	return expression;
}

/* The column's DEFAULT is SQL text too. */
static Bytes *
compile_column(const Definition *definition, const LayoutColumn *column)
{
	MemoryContext context = CurrentMemoryContext;
	Bytes *volatile expression = NULL;

	PG_TRY();
	{
		expression = index_column(definition->parent, column);
	}
	PG_CATCH();
	{
		const char *reason = index_caught_reason(context);

		refuse(definition,
			   psprintf("The DEFAULT of column \"%s\" cannot be sent to the server: %s.",
						column->name, reason));
	}
	PG_END_TRY();
	return expression;
}

static void
add_part(Maintainer *result, int key_position, const Bytes *expression, bool descending)
{
	IndexPart *part = palloc(sizeof(IndexPart));

	*part = (IndexPart){key_position, expression, descending};
	result->parts = lappend(result->parts, part);
}

static void
add_key_column(const Definition *definition, const CatalogColumn *column)
{
	const Layout *parent = definition->parent;
	int number = find_source(definition, column);
	const LayoutColumn *source = number >= 0 ? &parent->columns[number] : NULL;
	Bytes *expression = NULL;
	List *fields;

	if (source == NULL)
		expression = compile(definition, catalog_bytes(column->row, "COLUMN_DEF"), true, &fields);
	else if (!column_is_key(source))
		expression = compile_column(definition, source);
	else if (source->key_position == 0 && parent->multi_tenant)
		refuse(definition, "Its key does not begin with the tenant.");
	if (expression && source && source->default_sql && stored_width(&source->type) > 0)
		definition->result->never_null = lappend(definition->result->never_null, (void *) source);
	add_part(definition->result, expression ? NOT_IN_KEY : source->key_position, expression,
			 catalog_column_descends(column));
}

/*
 * A view's index leaves out the key columns that are the view's constants.  Nor does the catalog
 * list those that an ancestor gained later, and they go at the end.
 */
static void
add_unlisted_parts(const Definition *definition)
{
	const Layout *parent = definition->parent;
	Bitmapset *listed = NULL;
	ListCell *lc;

	foreach(lc, definition->result->parts)
	{
		const IndexPart *part = lfirst(lc);

		if (part->key_position != NOT_IN_KEY)
			listed = bms_add_member(listed, part->key_position);
	}
	for (int i = parent->multi_tenant ? 1 : 0; i < parent->key_length; i++)
	{
		if (bms_is_member(i, listed) || view_tests(parent, parent->key[i]))
			continue;
		if (definition->result->id.len == 0)
			refuse(definition, psprintf("It lacks key column \"%s\".", parent->key[i]->name));
		add_part(definition->result, i, NULL, parent->key[i]->descending);
	}
}

static CellName *
cell_name_of(const CatalogColumn *column)
{
	return cell_name_create(column->family, catalog_column_qualifier(column));
}

static void
add_covered_column(const Definition *definition, const CatalogColumn *column)
{
	Maintainer *result = definition->result;
	int number = find_source(definition, column);

	if (result->empty_family.len == 0)
		result->empty_family = column->family;
	if (number < 0)
		return; /* the parent has dropped it */
	result->covered_in_table = lappend(result->covered_in_table,
									   cell_name_of(list_nth(definition->parent_columns, number)));
	result->covered_in_index = lappend(result->covered_in_index, cell_name_of(column));
}

static void
add_columns(const Definition *definition)
{
	Maintainer *result = definition->result;
	int leading = (result->id.len > 0) + definition->parent->multi_tenant;
	ListCell *lc;

	foreach(lc, definition->index->columns)
	{
		const CatalogColumn *column = lfirst(lc);

		if (column->family.len > 0)
			add_covered_column(definition, column);
		else if (leading-- <= 0)
			add_key_column(definition, column);
	}
	add_unlisted_parts(definition);
	if (list_length(result->parts) + definition->written->key_length >= MAX_MAINTAINED_PARTS)
		refuse(definition, psprintf("Its key and the table's have %d or more columns together.",
									MAX_MAINTAINED_PARTS));

	if (result->empty_family.len == 0)
		result->empty_family = catalog_bytes(definition->index->header, "DEFAULT_COLUMN_FAMILY");
	if (result->empty_family.len == 0)
		result->empty_family = bytes_of_string(result->is_local ? "L#0" : "0");
}

static void
add_condition(const Definition *definition)
{
	Bytes text = catalog_bytes(definition->index->header, "INDEX_WHERE");
	Maintainer *result = definition->result;
	List *fields = NIL;
	ListCell *lc;

	if (text.len > 0)
		result->condition = compile(definition, text, false, &fields);
	foreach(lc, fields)
	{
		const LayoutColumn *column = ((const Field *) lfirst(lc))->column;

		if (!column_is_key(column))
			result->condition_cells = lappend(result->condition_cells,
											  cell_name_create(column->family, column->qualifier));
	}
}

/* The catalog's observer widens a SMALLINT id to a BIGINT.  Without it, a spare byte may follow. */
Bytes
index_shared_table_id(const CatalogEntry *index)
{
	const Row *header = index->header;
	Bytes id = catalog_bytes(header, "VIEW_INDEX_ID");
	StringInfoData narrow;

	if (id.len != sizeof(int64))
		return bytes_slice(id, 0, Min(id.len, (int) sizeof(int16)));
	if (catalog_integer(header, "VIEW_INDEX_ID_DATA_TYPE") == BIGINT_CATALOG_ID)
		return id;
	initStringInfo(&narrow);
	append_big_endian(&narrow, (uint16) (catalog_integer(header, "VIEW_INDEX_ID") - PG_INT16_MIN),
					  sizeof(int16));
	return bytes_of_buffer(&narrow);
}

/* NULL for an index of the usual kinds, or else a sentence on what sets it apart. */
const char *
index_oddity(const CatalogEntry *index)
{
	if (bytes_has_prefix(index->name.table, bytes_of_string(CDC_INDEX_PREFIX)))
		return "It captures changes for a CDC stream.";
	if (catalog_byte(index->header, "INDEX_CONSISTENCY") == CONSISTENCY_EVENTUAL)
		return "It is eventually consistent.";
	if (catalog_byte(index->header, "INDEX_TYPE") > INDEX_TYPE_UNCOVERED)
		return "It is of an unknown kind.";
	return entry_is_being_transformed(index) ? "It is being transformed to another storage format."
											 : NULL;
}

static void
check_kind(const Definition *definition)
{
	if (index_oddity(definition->index))
		refuse(definition, index_oddity(definition->index));
	if (definition->written->row_timestamp)
		refuse(definition, psprintf("Column \"%s\" is a ROW_TIMESTAMP, and the server would put "
									"its own time on the cells.",
									definition->written->row_timestamp->name));
}

/* For a write to "written".  The lineage ends with the index's parent. */
Maintainer *
index_maintainer(const Layout *written, List *lineage, const CatalogEntry *index)
{
	const Layout *parent = lineage_layout(lineage);
	const Row *header = index->header;
	Maintainer *result = palloc0(sizeof(Maintainer));
	Definition definition = {written, index, parent, lineage_columns(lineage), result};

	check_kind(&definition);
	result->name = catalog_full_name(index->name);
	result->id = index_shared_table_id(index);
	result->is_local = catalog_byte(header, "INDEX_TYPE") == INDEX_TYPE_LOCAL;
	result->is_uncovered = catalog_byte(header, "INDEX_TYPE") == INDEX_TYPE_UNCOVERED;
	result->has_new_keys = catalog_byte(header, "ROW_KEY_ORDER_OPTIMIZABLE");
	result->skips_wal = catalog_byte(header, "DISABLE_WAL");
	result->format = cell_format_of(index);
	result->parent_is_view = list_length(lineage) > 1;
	result->parent_key_length = parent->key_length;
	if (result->is_local)
	{
		result->hbase_table = parent->hbase_table;
		result->salt_buckets = parent->salt_buckets;
	}
	else
	{
		/* The indexes of all the views on a table share one HBase table, and link to it. */
		result->hbase_table = index->base_table.len > 0 ? bytes_to_string(index->base_table)
														: entry_hbase_table(index);
		result->salt_buckets = (int) catalog_integer(header, "SALT_BUCKETS");
	}
	add_columns(&definition);
	add_condition(&definition);
	return result;
}
