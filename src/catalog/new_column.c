/*
 * new_column.c
 *		The Phoenix columns that a foreign table's attributes call for.
 *
 * Phoenix's rules on types and keys are in its driver, and not in its server, so we apply them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "foreign/foreign.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/base/compat.h"
#include "src/catalog/dialect.h"
#include "src/catalog/new_column.h"
#include "src/catalog/phoenix_table.h"
#include "src/catalog/plain_table.h"
#include "src/connection/options.h"
#include "src/encode/plain_type.h"

#define MAX_PHOENIX_PRECISION 38

static void
refuse(const char *column, const char *reason)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
			errmsg("cannot create column \"%s\" in Phoenix", column), errdetail("%s", reason));
}

static StoredType
type_for(Form_pg_attribute attribute)
{
	TypeChoice choice = {.typmod = attribute->atttypmod};
	StoredType type = stored_type_named("VARBINARY");
	int32 typmod;
	Oid scalar;

	choice.type = getBaseTypeAndTypmod(attribute->atttypid, &choice.typmod);
	if ((choice.type != BYTEAOID && !choose_phoenix_type(choice, &type)) ||
		conversion_create(&type, false, attribute->atttypid, attribute->atttypmod) == NULL)
		refuse(NameStr(attribute->attname),
			   psprintf("Phoenix has nothing like type %s.",
						format_type_with_typemod(attribute->atttypid, attribute->atttypmod)));

	typmod = choice.typmod;
	scalar =
		type.is_array ? getBaseTypeAndTypmod(get_element_type(choice.type), &typmod) : choice.type;
	if (scalar == VARCHAROID && typmod >= 0)
		type.length = typmod - VARHDRSZ;
	if (scalar == NUMERICOID && typmod >= 0)
	{
		type.length = (typmod - VARHDRSZ) >> 16;
		type.scale = numeric_scale_of(typmod);
		if (type.length > MAX_PHOENIX_PRECISION || type.scale < 0 || type.scale > type.length)
			refuse(NameStr(attribute->attname),
				   psprintf("A DECIMAL has up to %d digits, and a scale from 0 to their number.",
							MAX_PHOENIX_PRECISION));
	}
	return type;
}

static char *
string_literal(const char *text)
{
	char *quoted = quote_literal_cstr(text);

	/* Phoenix doubles quotes and backslashes too, but has no prefix for the latter. */
	return quoted + (quoted[0] == ESCAPE_STRING_SYNTAX);
}

static char *
instant_literal(const StoredType *type, Bytes stored)
{
	bool isnull;
	Timestamp instant = DatumGetTimestamp(
		value_decode(conversion_create(type, false, TIMESTAMPOID, -1), stored, &isnull));
	struct pg_tm tm;
	fsec_t micros;

	if (timestamp2tm(instant, NULL, &tm, &micros, NULL, NULL) != 0 || tm.tm_year < 1600 ||
		tm.tm_year > 9999 || micros % 1000 != 0)
		return NULL;
	return psprintf("TO_%s('%04d-%02d-%02d %02d:%02d:%02d.%03d')", type->scalar->name, tm.tm_year,
					tm.tm_mon, tm.tm_mday, tm.tm_hour, tm.tm_min, tm.tm_sec, micros / 1000);
}

/* A stored value in Phoenix's dialect, or NULL if that has no literal for it. */
static char *
literal_for(const StoredType *type, Bytes stored)
{
	TypeKind kind = type->scalar->kind;
	Conversion *conversion = conversion_natural(type, false);
	bool isnull;
	Datum value = value_decode(conversion, stored, &isnull);
	char *number;

	if (isnull || type->is_array || kind == KIND_BINARY)
		return NULL;
	if (kind == KIND_BOOLEAN)
		return DatumGetBool(value) ? "true" : "false";
	if (kind == KIND_TEXT)
		return string_literal(
			text_from_utf8(type->scalar->is_padded ? bytes_trim_end(stored, ' ') : stored));
	if (kind == KIND_MILLIS || kind == KIND_TIMESTAMP)
		return instant_literal(type, stored);
	number = number_to_text(conversion->type, value);
	return number[strspn(number, "-.0123456789")] == '\0' ? number : NULL;
}

/* A default that is no constant is the foreign table's own affair. */
static void
set_default(Relation relation, Form_pg_attribute attribute, LayoutColumn *column)
{
	Node *expression = attribute->atthasdef && !attribute->attgenerated
						   ? build_column_default(relation, attribute->attnum)
						   : NULL;
	const Const *value =
		expression ? (const Const *) expression_planner((Expr *) expression) : NULL;
	StringInfoData stored;

	if (value == NULL || !IsA(value, Const) || value->constisnull)
		return;
	initStringInfo(&stored);
	value_encode(conversion_create(&column->type, false, attribute->atttypid, attribute->atttypmod),
				 value->constvalue, &stored);
	column->default_sql = literal_for(&column->type, bytes_of_buffer(&stored));

	/* Whoever reads the table must make the same value of the text. */
	if (column->default_sql &&
		!bytes_equal(dialect_default_value(&(Layout){.full_name = column->name}, column),
					 bytes_of_buffer(&stored)))
		column->default_sql = NULL;
	if (column->default_sql == NULL && stored.len > 0)
		ereport(WARNING, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the default of column \"%s\" applies only in this foreign table",
					   NameStr(attribute->attname)),
				errdetail("Phoenix has no literal for it."));
}

static void
default_context(void *name)
{
	errcontext("default of column \"%s\"", (const char *) name);
}

/* As a column outside the key. */
LayoutColumn *
new_column(Relation relation, AttrNumber attribute, const char *default_family)
{
	Form_pg_attribute source = TupleDescAttr(RelationGetDescr(relation), attribute - 1);
	List *options = GetForeignColumnOptions(RelationGetRelid(relation), attribute);
	char *name = option_text(options, "column_name");
	char *family = option_text(options, "family");
	LayoutColumn *column = palloc(sizeof(LayoutColumn));
	ErrorContextCallback context = {error_context_stack, default_context, NameStr(source->attname)};
	ListCell *lc;

	foreach(lc, options)
	{
		if (option_is_plain(lfirst_node(DefElem, lc)->defname))
			refuse(NameStr(source->attname),
				   psprintf("Option \"%s\" needs the option hbase_table on the foreign table.",
							lfirst_node(DefElem, lc)->defname));
	}
	*column =
		(LayoutColumn){.name = name ? name : linitial(default_spellings(NameStr(source->attname))),
					   .family_name = family ? family : pstrdup(default_family),
					   .type = type_for(source),
					   .not_null = source->attnotnull,
					   .key_position = NOT_IN_KEY,
					   .packed_slot = NOT_PACKED};
	column->family = name_to_utf8(column->family_name);
	family_name_check(column->family);
	if (column->family_name[0] == '_' ||
		bytes_has_prefix(column->family, bytes_of_string(LOCAL_INDEX_FAMILY_PREFIX)))
		refuse(column->name, "Phoenix keeps that family's name for itself.");
	if (column->name[0] == '\0' || strcmp(column->name, "_0") == 0 ||
		strcmp(column->name, "_SALT") == 0 || strlen(column->name) > UINT8_MAX)
		refuse(column->name, "Its name is empty, too long, or one that Phoenix keeps for itself.");
	error_context_stack = &context;
	set_default(relation, source, column);
	error_context_stack = context.previous;
	return column;
}

static LayoutColumn *
new_key_part(Relation relation, const OrderedName *part, int position)
{
	AttrNumber attribute = get_attnum(RelationGetRelid(relation), part->name);
	LayoutColumn *column;

	if (attribute <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("option \"primary_key\" names \"%s\", which is not a column", part->name));
	if (option_text(GetForeignColumnOptions(RelationGetRelid(relation), attribute), "family"))
		refuse(part->name, "A key column has no family.");
	column = new_column(relation, attribute, DEFAULT_PHOENIX_FAMILY);
	column->family_name = NULL;
	column->family = NO_BYTES;
	column->key_position = position;
	column->descending = part->descending;
	column->not_null = column->not_null || stored_width(&column->type) > 0;
	return column;
}

/* Phoenix wants the key's columns in the key's order, so they trade places if need be. */
List *
new_table_columns(Relation relation)
{
	Oid relid = RelationGetRelid(relation);
	List *names = option_ordered_names(GetForeignTable(relid)->options, "primary_key");
	Bitmapset *in_key = NULL;
	List *columns = NIL;
	List *key = NIL;
	ListCell *lc;

	if (names == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("foreign table \"%s\" has no option \"primary_key\"",
					   RelationGetRelationName(relation)),
				errhint("List the columns that make up the row key, such as 'id, placed DESC'."));
	foreach(lc, names)
	{
		const OrderedName *part = lfirst(lc);

		key = lappend(key, new_key_part(relation, part, foreach_current_index(lc)));
		if (bms_is_member(get_attnum(relid, part->name), in_key))
			refuse(part->name, "It is in primary_key twice.");
		in_key = bms_add_member(in_key, get_attnum(relid, part->name));
	}
	for (int i = 1; i <= RelationGetNumberOfAttributes(relation); i++)
	{
		if (key != NIL && bms_is_member(i, in_key))
		{
			columns = lappend(columns, linitial(key));
			key = list_delete_first(key);
		}
		else if (compat_attribute_is_stored(TupleDescAttr(RelationGetDescr(relation), i - 1)))
			columns =
				lappend(columns, new_column(relation, (AttrNumber) i, DEFAULT_PHOENIX_FAMILY));
	}
	return columns;
}

static void
check_pair(const LayoutColumn *column, const LayoutColumn *other)
{
	bool may_hold_separator = other->type.is_array || (other->type.scalar->kind == KIND_BINARY &&
													   stored_width(&other->type) == 0);

	if (strcmp(column->name, other->name) == 0 && (column_is_key(column) || column_is_key(other) ||
												   bytes_equal(column->family, other->family)))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
				errmsg("two columns would be named \"%s\" in Phoenix", column->name),
				errhint("Give one of them the option column_name."));
	if (column_is_key(column) && column_is_key(other) && may_hold_separator)
		refuse(other->name, "In a key, a bytea or an array must come last.");
}

/* Raises the error unless Phoenix could work with these LayoutColumns side by side. */
void
new_columns_check(List *columns, int first_new, bool immutable)
{
	ListCell *lc;

	for_each_from(lc, columns, first_new)
	{
		const LayoutColumn *column = lfirst(lc);
		TypeKind kind = column->type.scalar->kind;

		for (int i = 0; i < foreach_current_index(lc); i++)
			check_pair(column, list_nth(columns, i));
		if (column->not_null && !column_is_key(column) && !immutable)
			refuse(column->name, "Outside the key, NOT NULL needs a new table with the property "
								 "IMMUTABLE_ROWS.");
		if (column->descending &&
			(column->type.is_array ? kind == KIND_BOOLEAN
								   : kind == KIND_BINARY && column->type.length == 0))
			refuse(column->name, "Phoenix cannot sort its type in descending order.");
	}
}
