/*
 * stored_json.c
 *		A table's definition as JSON; see docs/formats.md.
 *
 * What is read is untrusted: it names only built-in types, and holds no expression.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_attribute.h"
#include "catalog/pg_foreign_table.h"
#include "catalog/pg_type.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"

#include "src/base/compat.h"
#include "src/catalog/stored_json.h"
#include "src/connection/options.h"
#include "src/encode/conversion.h"

#define FORMAT_VERSION 1

/* A foreign table's 1,600 columns fit with room to spare. */
#define MAX_TEXT_BYTES (2 * 1024 * 1024)
#define MAX_DEFINITION_COLUMNS 2000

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

static void
report_too_large(const char *table_name)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("the layout of foreign table \"%s\" is too large to store", table_name));
}

/* Starts the object that is stored. */
void
stored_json_begin(StringInfo out)
{
	initStringInfo(out);
	appendStringInfo(out, "{\"format\": %d, ", FORMAT_VERSION);
}

Bytes
stored_json_end(StringInfo out, const char *table_name)
{
	appendStringInfoChar(out, '}');
	if (out->len > MAX_TEXT_BYTES / 2)
		report_too_large(table_name);
	return text_to_utf8(bytes_of_buffer(out));
}

static void
append_members(StringInfo out, const TableDefinition *root)
{
	ListCell *lc;

	appendStringInfo(out, ", \"last_member\": %d, \"members\": [", root->last_member_id);
	foreach(lc, root->members)
	{
		const TableDefinition *member = lfirst(lc);

		appendStringInfo(out, "%s{\"name\": ", foreach_current_index(lc) > 0 ? ", " : "");
		escape_json(out, member->name);
		appendStringInfo(out,
						 ", \"id\": %d, \"parent\": %d, \"cascade\": %s, \"finished\": %s, "
						 "\"last_column\": %d, ",
						 member->member_id, member->parent->member_id,
						 member->cascades ? "true" : "false",
						 member->is_unfinished ? "false" : "true", member->last_column_number);
		definition_append_json(out, member);
		appendStringInfoChar(out, '}');
	}
	appendStringInfoChar(out, ']');
}

/* Without the braces of an object. */
void
definition_append_json(StringInfo out, const TableDefinition *definition)
{
	ListCell *lc;

	if (list_length(definition->columns) > MAX_DEFINITION_COLUMNS)
		report_too_large(definition->name);
	if (definition->marker_family)
	{
		appendStringInfoString(out, "\"marker_family\": ");
		escape_json(out, definition->marker_family);
		appendStringInfoString(out, ", ");
	}
	append_options(out, definition->options);
	appendStringInfoString(out, ", \"columns\": [");
	foreach(lc, definition->columns)
	{
		const ColumnDefinition *column = lfirst(lc);

		if (strlen(column->name) >= NAMEDATALEN)
			ereport(ERROR, errcode(ERRCODE_NAME_TOO_LONG),
					errmsg("column name \"%s\" is too long to store", column->name),
					errhint("Give a long name as the option qualifier."));
		appendStringInfo(out, "%s{\"name\": ", foreach_current_index(lc) > 0 ? ", " : "");
		escape_json(out, column->name);
		appendStringInfoString(out, ", \"type\": ");
		escape_json(out, portable_type_name(definition, column));
		appendStringInfo(out, ", \"not_null\": %s, ", column->not_null ? "true" : "false");
		append_options(out, column->options);
		appendStringInfoChar(out, '}');
	}
	appendStringInfoChar(out, ']');
	if (definition->last_member_id > 0)
		append_members(out, definition);
}

Bytes
definition_to_text(const TableDefinition *definition)
{
	StringInfoData text;

	stored_json_begin(&text);
	definition_append_json(&text, definition);
	return stored_json_end(&text, definition->name);
}

void
stored_json_refuse(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("stored layout has no valid \"%s\"", what));
}

JsonbValue
stored_json_member(JsonbContainer *object, const char *name, enum jbvType type)
{
	JsonbValue member = {jbvNull};

	if (!JsonContainerIsObject(object) ||
		getKeyJsonValueFromContainer(object, name, (int) strlen(name), &member) == NULL ||
		member.type != type)
		stored_json_refuse(name);
	return member;
}

char *
stored_json_string(JsonbValue value)
{
	return pnstrdup(value.val.string.val, value.val.string.len);
}

static List *
read_options(JsonbContainer *owner, const char *hbase_table)
{
	JsonbContainer *object = stored_json_member(owner, "options", jbvBinary).val.binary.data;
	JsonbIterator *members = JsonbIteratorInit(object);
	List *options = NIL;
	JsonbValue value;

	if (JsonbIteratorNext(&members, &value, true) != WJB_BEGIN_OBJECT ||
		JsonContainerSize(object) > NAMEDATALEN)
		stored_json_refuse("options");
	while (JsonbIteratorNext(&members, &value, true) == WJB_KEY)
	{
		char *name = stored_json_string(value);

		JsonbIteratorNext(&members, &value, true);
		if (value.type != jbvString || !option_shapes_layout(name))
			stored_json_refuse("options");
		options = options_with(options, name, stored_json_string(value));
	}
	options_validate(options_with(options, "hbase_table", hbase_table),
					 hbase_table ? ForeignTableRelationId : AttributeRelationId);
	return options;
}

static ColumnDefinition *
read_column(JsonbContainer *object)
{
	ColumnDefinition *column = palloc(sizeof(ColumnDefinition));

	column->name = stored_json_string(stored_json_member(object, "name", jbvString));
	if (column->name[0] == '\0' || strlen(column->name) >= NAMEDATALEN)
		stored_json_refuse("name");
	compat_parse_type(stored_json_string(stored_json_member(object, "type", jbvString)),
					  &column->type, &column->typmod);
	if (column->type >= FirstNormalObjectId || get_typtype(column->type) == TYPTYPE_PSEUDO)
		stored_json_refuse("type");
	column->not_null = stored_json_member(object, "not_null", jbvBool).val.boolean;
	column->options = read_options(object, NULL);
	return column;
}

/* Raises the error unless it is of a format that we know. */
JsonbContainer *
stored_json_parse(Bytes text)
{
	JsonbContainer *root;
	char *format;

	if (text.len > MAX_TEXT_BYTES)
		stored_json_refuse("size");
	root =
		&DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(text_from_utf8(text))))->root;
	format = number_to_text(
		NUMERICOID, NumericGetDatum(stored_json_member(root, "format", jbvNumeric).val.numeric));
	if (strcmp(format, CppAsString2(FORMAT_VERSION)) != 0)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("stored layout has format version %.20s, but this phx_fdw knows only version %d",
				   format, FORMAT_VERSION),
			errhint("Upgrade phx_fdw."));

	return root;
}

/* A list of JsonbValue, which all have this type. */
List *
stored_json_array(JsonbContainer *object, const char *name, enum jbvType type, int max_length)
{
	JsonbContainer *array = stored_json_member(object, name, jbvBinary).val.binary.data;
	List *elements = NIL;

	if (!JsonContainerIsArray(array) || JsonContainerSize(array) > (uint32) max_length)
		stored_json_refuse(name);
	for (uint32 i = 0; i < JsonContainerSize(array); i++)
	{
		JsonbValue *element = getIthJsonbValueFromContainer(array, i);

		if (element->type != type)
			stored_json_refuse(name);
		elements = lappend(elements, element);
	}
	return elements;
}

/* From 0 to the limit. */
int
stored_json_number(JsonbContainer *object, const char *name, int limit)
{
	int number = DatumGetInt32(DirectFunctionCall1(
		numeric_int4, NumericGetDatum(stored_json_member(object, name, jbvNumeric).val.numeric)));

	if (number < 0 || number > limit)
		stored_json_refuse(name);
	return number;
}

static bool
has_member(JsonbContainer *object, const char *name)
{
	return getKeyJsonValueFromContainer(object, name, (int) strlen(name), NULL) != NULL;
}

static TableDefinition *
read_table(JsonbContainer *object, const char *hbase_table)
{
	TableDefinition *definition = palloc0(sizeof(TableDefinition));
	const char *marker = "marker_family";
	ListCell *lc;

	definition->hbase_table = pstrdup(hbase_table);
	definition->name = text_from_utf8(bytes_of_string(hbase_table));
	definition->options = read_options(object, definition->name);
	if (has_member(object, marker))
	{
		definition->marker_family =
			stored_json_string(stored_json_member(object, marker, jbvString));
		family_name_check(name_to_utf8(definition->marker_family));
	}
	foreach(lc, stored_json_array(object, "columns", jbvBinary, MAX_DEFINITION_COLUMNS))
		definition->columns =
			lappend(definition->columns, read_column(((JsonbValue *) lfirst(lc))->val.binary.data));
	return definition;
}

/* The root has the members that come before it. */
static TableDefinition *
read_child(JsonbContainer *object, const TableDefinition *root)
{
	TableDefinition *child = read_table(object, root->hbase_table);
	int parent = stored_json_number(object, "parent", root->last_member_id);
	int previous = 0;
	ListCell *lc;

	child->name = stored_json_string(stored_json_member(object, "name", jbvString));
	child->member_id = stored_json_number(object, "id", root->last_member_id);
	child->cascades = stored_json_member(object, "cascade", jbvBool).val.boolean;
	child->is_unfinished = !stored_json_member(object, "finished", jbvBool).val.boolean;
	child->last_column_number = stored_json_number(object, "last_column", PG_INT16_MAX);
	child->parent = parent == 0 ? root : NULL;
	foreach(lc, root->members)
	{
		previous = ((const TableDefinition *) lfirst(lc))->member_id;
		child->parent = previous == parent ? lfirst(lc) : child->parent;
	}
	if (child->parent == NULL || child->member_id <= previous || child->marker_family == NULL ||
		option_text(child->options, "layout") || option_text(child->options, "key_separator"))
		stored_json_refuse("members");
	return child;
}

TableDefinition *
definition_of_json(JsonbContainer *object, const char *hbase_table)
{
	TableDefinition *definition = read_table(object, hbase_table);
	ListCell *lc;

	if (!has_member(object, "members"))
		return definition;
	definition->last_member_id = stored_json_number(object, "last_member", PG_INT16_MAX);
	foreach(lc, stored_json_array(object, "members", jbvBinary, MAX_GROUP_MEMBERS))
		definition->members =
			lappend(definition->members,
					read_child(((JsonbValue *) lfirst(lc))->val.binary.data, definition));
	return definition;
}
