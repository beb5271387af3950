/*
 * binding.c
 *		Matching a foreign table's definition with the remote table's layout.
 *
 * A column that does not match is an error only for the queries that use it.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "foreign/foreign.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/base/compat.h"
#include "src/catalog/phoenix_table.h"
#include "src/catalog/remote_table.h"
#include "src/catalog/table_index.h"
#include "src/connection/options.h"

#define DEFAULT_MAX_REQUESTS 8

static const LayoutColumn *
find_column(const Layout *layout, const char *local_name, List *options, bool *ambiguous)
{
	char *exact_name = option_text(options, "column_name");
	List *names = exact_name ? list_make1(exact_name) : default_spellings(local_name);
	const LayoutColumn *column = NULL;
	ListCell *lc;

	foreach(lc, names)
	{
		if (column == NULL)
			column =
				layout_find_column(layout, option_text(options, "family"), lfirst(lc), ambiguous);
	}
	return column;
}

static void
report_missing_column(const RemoteTable *table, const char *local_name, List *options)
{
	const char *name = option_text(options, "column_name");
	const char *family = option_text(options, "family");

	if (table->layout->is_plain)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" of foreign table \"%s\" is not in the layout that is stored in "
				   "HBase",
				   local_name, table->name),
			errhint("If it was renamed, set the option column_name to its stored name. If it is "
					"new, add it with phx_alter_table."));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" of foreign table \"%s\" does not exist in Phoenix", local_name,
				   table->name),
			errdetail("Phoenix table \"%s\" has no column \"%s%s%s\".", table->layout->full_name,
					  family ? family : "", family ? "." : "",
					  name ? name : (char *) linitial(default_spellings(local_name))),
			errhint("Set the options column_name and family to Phoenix's exact names, or add the "
					"column with phx_alter_table."));
}

static void
report_unfit_type(const RemoteTable *table, Form_pg_attribute attribute, const LayoutColumn *column)
{
	int32 typmod = column->declared_typmod;
	bool is_plain = table->layout->is_plain;
	Oid natural = is_plain ? column->declared_type : natural_type(&column->type, &typmod);
	char *wanted = format_type_with_typemod(natural, typmod);

	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column \"%s\" of foreign table \"%s\" has type %s, but is %s in %s",
				   NameStr(attribute->attname), table->name,
				   format_type_with_typemod(attribute->atttypid, attribute->atttypmod),
				   is_plain ? wanted : stored_type_name(&column->type),
				   layout_system_name(table->layout)),
			errhint("Declare the column as %s.", wanted));
}

/* NULL if the attribute's type cannot stand for the column's. */
static Conversion *
conversion_for(const LayoutColumn *column, Form_pg_attribute attribute)
{
	if (column->role != ROLE_OBJECT)
		return conversion_create(&column->type, column->descending, attribute->atttypid,
								 attribute->atttypmod);
	return attribute->atttypid == JSONBOID
			   ? conversion_create(&column->type, false, column->value_type, -1)
			   : NULL;
}

static void
refuse_plain_options(const RemoteTable *table, const char *column, List *options)
{
	ListCell *lc;

	foreach(lc, options)
	{
		const char *name = lfirst_node(DefElem, lc)->defname;

		if (option_is_plain(name))
			ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
					errmsg("option \"%s\" of column \"%s\" needs the option \"hbase_table\" on "
						   "foreign table \"%s\"",
						   name, column, table->name),
					errdetail("A Phoenix table's layout comes from Phoenix's catalog."));
	}
}

/* The remote column that the attribute names, whatever its type; or NULL. */
const LayoutColumn *
table_column_of_attribute(const RemoteTable *table, Form_pg_attribute attribute, bool *ambiguous)
{
	*ambiguous = false;
	if (table->layout->is_plain)
		return list_nth(table->plain_columns, attribute->attnum - 1);
	return find_column(table->layout, NameStr(attribute->attname),
					   GetForeignColumnOptions(table->relid, attribute->attnum), ambiguous);
}

/* If the attribute fits no remote column, raises the error or returns NULL. */
static Field *
make_field(const RemoteTable *table, Form_pg_attribute attribute, bool complain)
{
	const char *name = NameStr(attribute->attname);
	List *options = GetForeignColumnOptions(table->relid, attribute->attnum);
	bool ambiguous;
	const LayoutColumn *column = table_column_of_attribute(table, attribute, &ambiguous);
	Conversion *conversion = NULL;
	Field *field;

	if (!table->layout->is_plain)
		refuse_plain_options(table, name, options);
	if (column && !ambiguous)
		conversion = conversion_for(column, attribute);
	if (conversion == NULL && !complain)
		return NULL;
	if (column == NULL)
		report_missing_column(table, name, options);
	else if (ambiguous)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
				errmsg("column \"%s\" of foreign table \"%s\" is ambiguous", name, table->name),
				errdetail("Phoenix table \"%s\" has a column \"%s\" in several families.",
						  table->layout->full_name, column->name),
				errhint("Choose one with the option family."));
	else if (conversion == NULL)
		report_unfit_type(table, attribute, column);

	field = palloc0(sizeof(Field));
	field->column = column;
	field->name = pstrdup(name);
	field->conversion = conversion;
	field->position = attribute->attnum - 1;
	if (OidIsValid(column->declared_type) && (column->declared_type != attribute->atttypid ||
											  column->declared_typmod != attribute->atttypmod))
		field->as_created = conversion_create(&column->type, column->descending,
											  column->declared_type, column->declared_typmod);
	return field;
}

/* Phoenix applies a key column's DEFAULT when it writes, and any other's when it reads. */
static bool
field_has_default(const Field *field)
{
	return field->column->default_sql && !column_is_key(field->column);
}

/* Makes an attribute ready to be read, or raises the error that says why it cannot be. */
void
table_bind_attribute(RemoteTable *table, AttrNumber attribute)
{
	Relation relation = relation_open(table->relid, NoLock);
	Field *field = list_nth(table->fields, attribute - 1);

	if (field == NULL)
		field = make_field(table, TupleDescAttr(RelationGetDescr(relation), attribute - 1), true);
	relation_close(relation, NoLock);
	if (field_has_default(field))
		field->default_value = dialect_default_value(table->layout, field->column);
	lfirst(list_nth_cell(table->fields, attribute - 1)) = field;
	table->ready = bms_add_member(table->ready, attribute);
}

static void
bind_fields(RemoteTable *table, TupleDesc descriptor)
{
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);
		Field *field =
			compat_attribute_is_stored(attribute) ? make_field(table, attribute, false) : NULL;

		table->fields = lappend(table->fields, field);
		if (field && !field_has_default(field))
			table->ready = bms_add_member(table->ready, attribute->attnum);
	}
}

/* A name that the foreign table no longer has is taken for a default name. */
static bool
names_key_part(const RemoteTable *table, const OrderedName *entry, int position)
{
	AttrNumber attribute = get_attnum(table->relid, entry->name);
	List *options = attribute > 0 ? GetForeignColumnOptions(table->relid, attribute) : NIL;
	bool ambiguous;
	const LayoutColumn *column = find_column(table->layout, entry->name, options, &ambiguous);

	return column && column->key_position == position && column->descending == entry->descending;
}

static void
report_disagreement(const RemoteTable *table, const char *option, const char *remote_value)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
		errmsg("option \"%s\" of foreign table \"%s\" disagrees with Phoenix", option, table->name),
		errdetail("For table \"%s\", Phoenix has %s.", table->layout->full_name, remote_value),
		errhint("Correct the option or drop it, or import the table again."));
}

/* The option may leave out the tenant's part, and parts that were added at the end. */
static void
check_key_options(const RemoteTable *table, List *options)
{
	const Layout *layout = table->layout;
	List *names = option_ordered_names(options, "primary_key");
	int position = names && layout->multi_tenant && !names_key_part(table, linitial(names), 0);
	StringInfoData key;
	ListCell *lc;

	if (option_number(options, "salt_buckets", layout->salt_buckets) != layout->salt_buckets)
		report_disagreement(table, "salt_buckets", psprintf("%d", layout->salt_buckets));
	foreach(lc, names)
	{
		if (names_key_part(table, lfirst(lc), position++))
			continue;
		initStringInfo(&key);
		for (int i = 0; i < layout->key_length; i++)
			appendStringInfo(&key, "%s%s%s", i > 0 ? ", " : "", layout->key[i]->name,
							 layout->key[i]->descending ? " DESC" : "");
		report_disagreement(table, "primary_key", key.data);
	}
}

static void
tenant_context(void *argument)
{
	const RemoteTable *table = argument;

	errcontext("option \"tenant_id\" of the user mapping, as column \"%s\" of Phoenix table \"%s\"",
			   table->layout->key[0]->name, table->layout->full_name);
}

static void
bind_tenant(RemoteTable *table)
{
	ErrorContextCallback context = {error_context_stack, tenant_context, table};
	Conversion *conversion = conversion_natural(&table->layout->key[0]->type, false);
	StringInfoData stored;
	Oid input;
	Oid parameter;

	if (table->layout->is_system)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("a tenant may not read Phoenix table \"%s\"", table->layout->full_name),
				errdetail("System tables describe the other tenants too."));
	if (!table->layout->multi_tenant)
		return;

	error_context_stack = &context;
	initStringInfo(&stored);
	getTypeInputInfo(conversion->type, &input, &parameter);
	value_encode(conversion,
				 OidInputFunctionCall(input, table->connection->tenant_id, parameter, -1), &stored);
	table->tenant = bytes_of_buffer(&stored);
	error_context_stack = context.previous;
}

static void
bind_to_phoenix(RemoteTable *table, List *options)
{
	Catalog *catalog = catalog_open(table->connection->client);
	char *schema_name = option_text(options, "schema_name");
	char *exact_name = option_text(options, "table_name");

	table->layout = phoenix_table_load(
		catalog, table->connection->tenant_id, schema_name && schema_name[0] ? schema_name : NULL,
		exact_name ? list_make1(exact_name) : default_spellings(table->name), &table->witnesses);
	catalog_close(catalog);
	if (table->connection->tenant_id)
		bind_tenant(table);
	check_key_options(table, options);
}

/* Fills in a table that has its relation and its connection, in the current memory context. */
void
table_bind(RemoteTable *table)
{
	Relation relation = relation_open(table->relid, NoLock);
	List *options = options_of_table(table->relid);

	table->name = pstrdup(RelationGetRelationName(relation));
	table->max_requests = option_number(options, "max_requests", DEFAULT_MAX_REQUESTS);
	if (option_text(options, "cache_blocks"))
		table->block_caching =
			option_bool(options, "cache_blocks", true) ? CACHE_ALWAYS : CACHE_NEVER;

	if (options_make_plain(options))
		plain_table_bind(table, relation);
	else
		bind_to_phoenix(table, options);
	bind_fields(table, RelationGetDescr(relation));
	table->indexes = colocated_indexes_bind(table->colocated, table->layout, table->fields);
	table->view_filter = dialect_view_filter(table->layout);
	relation_close(relation, NoLock);
}

/* The numbers of all but the dropped and the virtual ones. */
List *
stored_attributes(TupleDesc descriptor)
{
	List *attributes = NIL;

	for (int i = 0; i < descriptor->natts; i++)
	{
		if (compat_attribute_is_stored(TupleDescAttr(descriptor, i)))
			attributes = lappend_int(attributes, i + 1);
	}
	return attributes;
}
