/*
 * definition.c
 *		The CREATE FOREIGN TABLE statement for a Phoenix table.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "src/catalog/dialect.h"
#include "src/commands/attempt.h"
#include "src/commands/definition.h"
#include "src/commands/naming.h"

/* The columns that the foreign table gets, which are in the layout's order. */
static List *
choose_columns(const Layout *layout, const ImportTarget *target)
{
	bool hide_tenant = target->hide_tenant && layout->multi_tenant;
	int room = MaxHeapAttributeNumber - layout->key_length + hide_tenant;
	List *columns = NIL;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		const LayoutColumn *column = &layout->columns[i];

		if (column_is_key(column) ? !(hide_tenant && column->key_position == 0) : room-- > 0)
			columns = lappend(columns, (void *) column);
	}
	if (room < 0)
		ereport(WARNING, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg_plural("leaving out the last %d column of Phoenix table \"%s\"",
							  "leaving out the last %d columns of Phoenix table \"%s\"", -room,
							  -room, layout->full_name),
				errdetail("A foreign table can have at most %d columns.", MaxHeapAttributeNumber),
				errhint("A second foreign table can list the others."));
	return columns;
}

static bool
needs_family(const Layout *layout, const LayoutColumn *column)
{
	bool ambiguous;

	return layout_find_column(layout, NULL, column->name, &ambiguous) != column || ambiguous;
}

/* A name that we make up yields to a column that has it in Phoenix. */
static List *
name_columns(const Layout *layout, List *columns)
{
	List *wanted = NIL;
	List *made_up = NIL;
	List *names = NIL;
	int next[2] = {0, 0};
	ListCell *lc;

	foreach(lc, columns)
	{
		const LayoutColumn *column = lfirst(lc);

		if (needs_family(layout, column))
			made_up = lappend(made_up, psprintf("%s_%s", layout_local_name(column->family_name),
												layout_local_name(column->name)));
		else
			wanted = lappend(wanted, column->name);
	}
	next[true] = list_length(wanted);
	wanted = distinct_local_names(list_concat(wanted, made_up), true);
	foreach(lc, columns)
		names = lappend(names, list_nth(wanted, next[needs_family(layout, lfirst(lc))]++));
	return names;
}

typedef struct DefaultClause
{
	const Layout *layout;
	const LayoutColumn *column;
	StringInfo out;
} DefaultClause;

static void
append_default(void *argument)
{
	const DefaultClause *clause = argument;
	const LayoutColumn *column = clause->column;
	Conversion *conversion = conversion_natural(&column->type, column->descending);
	bool isnull;
	Datum value = value_decode(conversion, dialect_default_value(clause->layout, column), &isnull);
	int guc_level;
	bool is_varlena;
	Oid output;

	if (isnull)
		return;

	/* Under other settings, a time or a float might not read back the same. */
	guc_level = NewGUCNestLevel();
	set_config_option("datestyle", "ISO", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	set_config_option("extra_float_digits", "3", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
					  0, false);
	getTypeOutputInfo(conversion->type, &output, &is_varlena);
	appendStringInfo(clause->out, " DEFAULT %s",
					 quote_literal_cstr(OidOutputFunctionCall(output, value)));
	AtEOXact_GUC(true, guc_level);
}

static void
append_column(StringInfo out, const Layout *layout, const LayoutColumn *column, const char *name,
			  const ImportTarget *target)
{
	DefaultClause default_clause = {layout, column, out};
	int32 typmod;
	Oid type = natural_type(&column->type, &typmod);

	appendStringInfo(out, "%s %s OPTIONS (column_name %s", quote_identifier(name),
					 format_type_with_typemod(type, typmod), quote_literal_cstr(column->name));
	if (!column_is_key(column))
		appendStringInfo(out, ", family %s", quote_literal_cstr(column->family_name));
	appendStringInfoChar(out, ')');
	if (target->collate_keys && column_is_key(column) && type_is_collatable(type))
		appendStringInfoString(out, " COLLATE pg_catalog.\"C\"");
	if (column->not_null)
		appendStringInfoString(out, " NOT NULL");
	if (column->default_sql)
		attempt(append_default, &default_clause,
				psprintf("column \"%s\" of foreign table \"%s\" will not be readable", name,
						 target->local_name));
}

/* The clause that an import would give the column, or NULL if it would leave it out. */
char *
column_definition(const Layout *layout, const LayoutColumn *column, const ImportTarget *target,
				  List *taken_names)
{
	List *columns = choose_columns(layout, target);
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	foreach(lc, columns)
	{
		char *name;

		if (lfirst(lc) != column)
			continue;
		name = list_nth(name_columns(layout, columns), foreach_current_index(lc));
		name = llast(distinct_local_names(lappend(list_copy(taken_names), name), true));
		append_column(&out, layout, column, name, target);
	}
	return out.len > 0 ? out.data : NULL;
}

char *
table_definition(const Layout *layout, const ImportTarget *target)
{
	List *columns = choose_columns(layout, target);
	List *names = name_columns(layout, columns);
	StringInfoData out;
	StringInfoData key;
	ListCell *lc;
	ListCell *name;

	initStringInfo(&out);
	initStringInfo(&key);
	appendStringInfo(&out, "CREATE FOREIGN TABLE %s (", quote_identifier(target->local_name));
	forboth(lc, columns, name, names)
	{
		const LayoutColumn *column = lfirst(lc);

		appendStringInfoString(&out, foreach_current_index(lc) > 0 ? ",\n  " : "\n  ");
		append_column(&out, layout, column, lfirst(name), target);
		if (column_is_key(column))
			appendStringInfo(&key, "%s%s%s", key.len > 0 ? ", " : "",
							 quote_identifier(lfirst(name)), column->descending ? " DESC" : "");
	}

	appendStringInfo(&out, "\n) SERVER %s OPTIONS (", quote_identifier(target->server_name));
	if (layout->schema_name)
		appendStringInfo(&out, "schema_name %s, ", quote_literal_cstr(layout->schema_name));
	appendStringInfo(&out, "table_name %s, primary_key %s", quote_literal_cstr(layout->table_name),
					 quote_literal_cstr(key.data));
	if (layout->salt_buckets > 0)
		appendStringInfo(&out, ", salt_buckets '%d'", layout->salt_buckets);
	appendStringInfoString(&out, layout->why_read_only ? ", updatable 'false')" : ")");
	return out.data;
}
