/*
 * stored_definition.c
 *		The definitions that HBase keeps for the tables that we created; see docs/formats.md.
 *
 * They are rows of a table, since reading a descriptor takes rights that a reader may lack.  What
 * is read there is untrusted: it names only built-in types, and holds no expression.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_foreign_table.h"
#include "catalog/pg_type.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"

#include "src/base/compat.h"
#include "src/catalog/plain_table.h"
#include "src/connection/options.h"
#include "src/encode/conversion.h"
#include "src/hbase/region.h"
#include "src/hbase/schema.h"
#include "src/hbase/writer.h"

#define FORMAT_VERSION 1
#define DEFINITION_QUALIFIER "layout"

/* Stands for one that is gone, since a delete marker could hide the next. */
#define NO_DEFINITION "null"

/* A foreign table's 1,600 columns fit with room to spare. */
#define MAX_DEFINITION_BYTES (2 * 1024 * 1024)
#define MAX_DEFINITION_COLUMNS 2000

static char *
layouts_table_for(const char *hbase_table)
{
	return psprintf("%.*s" LAYOUTS_TABLE, (int) (table_qualifier(hbase_table) - hbase_table),
					hbase_table);
}

static void
append_options(StringInfo out, List *options)
{
	ListCell *lc;

	appendStringInfoString(out, "\"options\": {");
	foreach(lc, options)
	{
		const char *name = lfirst_node(DefElem, lc)->defname;

		appendStringInfo(out, "%s\"%s\": ", foreach_current_index(lc) > 0 ? ", " : "", name);
		escape_json(out, option_text(options, name));
	}
	appendStringInfoChar(out, '}');
}

/* A type that another database may lack is stored as the one whose bytes it has. */
static char *
portable_type_name(const TableDefinition *definition, const ColumnDefinition *column)
{
	int encoding = option_choice(list_concat_copy(column->options, definition->options), "encoding",
								 ENCODING_PHOENIX);
	int32 typmod = column->typmod;
	Oid type = getBaseTypeAndTypmod(column->type, &typmod);
	Oid element = get_element_type(type);

	if (type < FirstNormalObjectId)
		return format_type_with_typemod(type, typmod);
	if (!OidIsValid(element) || encoding != ENCODING_PHOENIX)
		return "text";
	type = getBaseTypeAndTypmod(element, &typmod);
	return type < FirstNormalObjectId ? format_type_with_typemod(get_array_type(type), typmod)
									  : "text[]";
}

Bytes
definition_to_text(const TableDefinition *definition)
{
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	appendStringInfo(&out, "{\"format\": %d, ", FORMAT_VERSION);
	if (definition->marker_family)
	{
		appendStringInfoString(&out, "\"marker_family\": ");
		escape_json(&out, definition->marker_family);
		appendStringInfoString(&out, ", ");
	}
	append_options(&out, definition->options);
	appendStringInfoString(&out, ", \"columns\": [");
	foreach(lc, definition->columns)
	{
		const ColumnDefinition *column = lfirst(lc);

		if (strlen(column->name) >= NAMEDATALEN)
			ereport(ERROR, errcode(ERRCODE_NAME_TOO_LONG),
					errmsg("column name \"%s\" is too long to store", column->name),
					errhint("Give a long name as the option qualifier."));
		appendStringInfo(&out, "%s{\"name\": ", foreach_current_index(lc) > 0 ? ", " : "");
		escape_json(&out, column->name);
		appendStringInfoString(&out, ", \"type\": ");
		escape_json(&out, portable_type_name(definition, column));
		appendStringInfo(&out, ", \"not_null\": %s, ", column->not_null ? "true" : "false");
		append_options(&out, column->options);
		appendStringInfoChar(&out, '}');
	}
	appendStringInfoString(&out, "]}");
	if (out.len > MAX_DEFINITION_BYTES / 2 ||
		list_length(definition->columns) > MAX_DEFINITION_COLUMNS)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the layout of foreign table \"%s\" is too large to store", definition->name));
	return text_to_utf8(bytes_of_buffer(&out));
}

static void
report_malformed(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("stored layout has no valid \"%s\"", what));
}

static JsonbValue
member_of(JsonbContainer *object, const char *name, enum jbvType type)
{
	JsonbValue member = {jbvNull};

	if (!JsonContainerIsObject(object) ||
		getKeyJsonValueFromContainer(object, name, (int) strlen(name), &member) == NULL ||
		member.type != type)
		report_malformed(name);
	return member;
}

static char *
string_of(JsonbValue value)
{
	return pnstrdup(value.val.string.val, value.val.string.len);
}

static List *
read_options(JsonbContainer *owner, const char *hbase_table)
{
	JsonbContainer *object = member_of(owner, "options", jbvBinary).val.binary.data;
	JsonbIterator *members = JsonbIteratorInit(object);
	List *options = NIL;
	JsonbValue value;

	if (JsonbIteratorNext(&members, &value, true) != WJB_BEGIN_OBJECT ||
		JsonContainerSize(object) > NAMEDATALEN)
		report_malformed("options");
	while (JsonbIteratorNext(&members, &value, true) == WJB_KEY)
	{
		char *name = string_of(value);

		JsonbIteratorNext(&members, &value, true);
		if (value.type != jbvString || !option_shapes_layout(name))
			report_malformed("options");
		options = options_with(options, name, string_of(value));
	}
	options_validate(options_with(options, "hbase_table", hbase_table),
					 hbase_table ? ForeignTableRelationId : AttributeRelationId);
	return options;
}

static ColumnDefinition *
read_column(const JsonbValue *element)
{
	ColumnDefinition *column = palloc(sizeof(ColumnDefinition));
	JsonbContainer *object = element->val.binary.data;

	if (element->type != jbvBinary)
		report_malformed("columns");
	column->name = string_of(member_of(object, "name", jbvString));
	if (column->name[0] == '\0' || strlen(column->name) >= NAMEDATALEN)
		report_malformed("name");
	compat_parse_type(string_of(member_of(object, "type", jbvString)), &column->type,
					  &column->typmod);
	if (column->type >= FirstNormalObjectId || get_typtype(column->type) == TYPTYPE_PSEUDO)
		report_malformed("type");
	column->not_null = member_of(object, "not_null", jbvBool).val.boolean;
	column->options = read_options(object, NULL);
	return column;
}

static void
reading_context(void *hbase_table)
{
	errcontext("layout of HBase table \"%s\", as stored in table \"%s\"",
			   (const char *) hbase_table, layouts_table_for(hbase_table));
}

static TableDefinition *
definition_from_text(const char *hbase_table, Bytes text)
{
	TableDefinition *definition = palloc0(sizeof(TableDefinition));
	JsonbContainer *columns;
	JsonbContainer *root;
	char *format;

	if (text.len > MAX_DEFINITION_BYTES)
		report_malformed("size");
	root =
		&DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text_from_utf8(text))))->root;
	format = number_to_text(NUMERICOID,
							NumericGetDatum(member_of(root, "format", jbvNumeric).val.numeric));
	if (strcmp(format, CppAsString2(FORMAT_VERSION)) != 0)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("stored layout has format version %.20s, but this phx_fdw knows only version %d",
				   format, FORMAT_VERSION),
			errhint("Upgrade phx_fdw."));

	definition->hbase_table = pstrdup(hbase_table);
	definition->name = text_from_utf8(bytes_of_string(hbase_table));
	definition->options = read_options(root, definition->name);
	if (!definition_is_by_cell(definition))
	{
		definition->marker_family = string_of(member_of(root, "marker_family", jbvString));
		family_name_check(name_to_utf8(definition->marker_family));
	}
	columns = member_of(root, "columns", jbvBinary).val.binary.data;
	if (!JsonContainerIsArray(columns) || JsonContainerSize(columns) > MAX_DEFINITION_COLUMNS)
		report_malformed("columns");
	for (uint32 i = 0; i < JsonContainerSize(columns); i++)
		definition->columns =
			lappend(definition->columns, read_column(getIthJsonbValueFromContainer(columns, i)));
	return definition;
}

/* Without the definition, which may be one that we cannot read. */
StoredDefinition
definition_read_text(HBaseClient *client, const char *hbase_table)
{
	StoredDefinition stored = {
		.witness = witness_create(layouts_table_for(hbase_table), DEFINITION_QUALIFIER)};
	Witness *witness = stored.witness;
	Bytes key = bytes_of_string(table_qualifier(hbase_table));
	const Row *row;
	Reader *reader;

	witness->table_is_missing = !hbase_table_exists(client, witness->query.table);
	if (witness->table_is_missing)
		return stored;
	witness_add_range(witness, (KeyRange){key, key_successor(key)});
	reader = reader_start(client, &witness->query, &witness->keys, 1, NULL);
	if ((row = reader_next(reader)) != NULL)
	{
		witness_note_row(witness, row);
		if (!bytes_equal(catalog_bytes(row, DEFINITION_QUALIFIER), bytes_of_string(NO_DEFINITION)))
			stored.text = bytes_copy(catalog_bytes(row, DEFINITION_QUALIFIER));
	}
	reader_end(reader);
	return stored;
}

StoredDefinition
definition_read(HBaseClient *client, const char *hbase_table)
{
	ErrorContextCallback context = {error_context_stack, reading_context, (void *) hbase_table};
	StoredDefinition stored = definition_read_text(client, hbase_table);

	error_context_stack = &context;
	if (stored.text.len > 0)
		stored.definition = definition_from_text(hbase_table, stored.text);
	error_context_stack = context.previous;
	if (stored.definition && !definition_is_by_cell(stored.definition))
		stored.ruling = stored.definition;
	return stored;
}

/* An empty "old" expects no cell. */
static bool
replace_cell(HBaseClient *client, const char *hbase_table, Bytes old, Bytes new)
{
	Cell expected = {bytes_of_string(CATALOG_FAMILY), bytes_of_string(DEFINITION_QUALIFIER), old};
	Cell change = {expected.family, expected.qualifier,
				   new.len > 0 ? new : bytes_of_string(NO_DEFINITION)};
	Bytes key = bytes_of_string(table_qualifier(hbase_table));
	Mutation mutation = {{key, &change, 1},
						 SERVER_TIME,
						 .guard = old.len > 0 ? GUARD_CELLS : GUARD_ABSENT,
						 .expected = {key, &expected, 1}};
	Mutation *mutations = &mutation;
	Writer *writer = writer_create(client, layouts_table_for(hbase_table), 1);

	writer_send(writer, &mutations, 1);
	writer_await_lost_requests(writer);
	return mutation.outcome == OUTCOME_APPLIED ||
		   bytes_equal(definition_read_text(client, hbase_table).text, new);
}

/* Either text may be empty, for none.  Raises the error if the stored one is no longer the old. */
void
definition_replace(HBaseClient *client, const char *hbase_table, Bytes old, Bytes new)
{
	char *layouts = layouts_table_for(hbase_table);
	FamilyDescriptor family = {bytes_of_string(CATALOG_FAMILY)};
	Failure refusal;

	if (bytes_equal(old, new))
		return;
	if (!hbase_table_exists(client, layouts) &&
		!hbase_create_table(client, layouts, &(TableDescriptor){list_make1(&family)}, NIL,
							&refusal) &&
		refusal.sqlstate != ERRCODE_DUPLICATE_TABLE)
		hbase_report_failure(client, layouts, &refusal);

	if (!replace_cell(client, hbase_table, old, new) &&
		(old.len > 0 || !replace_cell(client, hbase_table, bytes_of_string(NO_DEFINITION), new)))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("could not store the layout of HBase table \"%s\"", hbase_table),
				errdetail("Another session has changed it, or the request was lost."),
				errhint("Call the function again."));
}
