/*
 * plain_definition.c
 *		A foreign table's own definition, and how it relates to the one that HBase has stored.
 *
 * Where one is stored, it rules.  The foreign table may leave out columns and options, but may not
 * contradict it.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/base/compat.h"
#include "src/catalog/plain_table.h"
#include "src/connection/options.h"
#include "src/encode/conversion.h"

/* A new list.  A NULL value leaves the option out. */
List *
options_with(List *options, const char *name, const char *value)
{
	List *result = NIL;
	ListCell *lc;

	foreach(lc, options)
	{
		if (strcmp(lfirst_node(DefElem, lc)->defname, name) != 0)
			result = lappend(result, lfirst(lc));
	}
	return value ? lappend(result,
						   makeDefElem(pstrdup(name), (Node *) makeString(pstrdup(value)), -1))
				 : result;
}

/* A name that the foreign table does not have may be that of a stored column. */
static char *
name_in_layout(Oid relid, char *local_name)
{
	AttrNumber attribute = get_attnum(relid, local_name);
	char *name = attribute > 0
					 ? option_text(GetForeignColumnOptions(relid, attribute), "column_name")
					 : NULL;

	return name ? name : local_name;
}

static List *
layout_options(Oid relid)
{
	List *options = GetForeignTable(relid)->options;
	List *kept = NIL;
	List *key = option_ordered_names(options, "primary_key");
	ListCell *lc;

	foreach(lc, options)
	{
		const char *name = lfirst_node(DefElem, lc)->defname;

		if (option_shapes_layout(name))
			kept = lappend(kept, lfirst(lc));
	}
	foreach(lc, key)
		((OrderedName *) lfirst(lc))->name =
			name_in_layout(relid, ((OrderedName *) lfirst(lc))->name);
	return options_with(kept, "primary_key", ordered_names_text(key));
}

/* It has a column for each attribute that is not dropped.  "depth" counts the children that led
 * here. */
TableDefinition *
definition_of_relation(Relation relation, int depth)
{
	TableDefinition *definition = palloc0(sizeof(TableDefinition));
	Oid relid = RelationGetRelid(relation);

	definition->name = pstrdup(RelationGetRelationName(relation));
	definition->relid = relid;
	definition->parent = definition_of_parent(relation, depth);
	definition->cascades = option_choice(GetForeignTable(relid)->options, "on_delete",
										 ON_DELETE_RESTRICT) == ON_DELETE_CASCADE;
	definition->hbase_table = definition->parent
								  ? definition->parent->hbase_table
								  : option_hbase_table(GetForeignTable(relid)->options);
	definition->options = layout_options(relid);
	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);
		ColumnDefinition *column;
		List *options;
		char *timed;

		if (!compat_attribute_is_stored(attribute))
			continue;
		options =
			options_with(GetForeignColumnOptions(relid, attribute->attnum), "column_name", NULL);
		if ((timed = option_text(options, "timestamp_of")) != NULL)
		{
			if (get_attnum(relid, timed) <= 0)
				timed =
					((OrderedName *) linitial(option_ordered_names(options, "timestamp_of")))->name;
			options = options_with(options, "timestamp_of", name_in_layout(relid, timed));
		}
		column = palloc(sizeof(ColumnDefinition));
		*column = (ColumnDefinition){name_in_layout(relid, pstrdup(NameStr(attribute->attname))),
									 attribute->atttypid, attribute->atttypmod,
									 attribute->attnotnull, options};
		definition->columns = lappend(definition->columns, column);
	}
	return definition;
}

bool
definition_is_by_cell(const TableDefinition *definition)
{
	return option_choice(definition->options, "layout", LAYOUT_ROWS) == LAYOUT_CELLS;
}

/* NULL if there is none. */
ColumnDefinition *
definition_find_column(const TableDefinition *definition, const char *name)
{
	ListCell *lc;

	foreach(lc, definition->columns)
	{
		if (strcmp(((const ColumnDefinition *) lfirst(lc))->name, name) == 0)
			return lfirst(lc);
	}
	return NULL;
}

/* With no column, the table's default. */
const char *
definition_family(const TableDefinition *definition, const ColumnDefinition *column)
{
	const char *family = option_text(
		list_concat_copy(column ? column->options : NIL, definition->options), "family");

	return family ? family : DEFAULT_PLAIN_FAMILY;
}

/* Returns whether it is a prefix. */
static bool
qualifier_of(const ColumnDefinition *column, Bytes *qualifier)
{
	*qualifier = name_to_utf8(column->name);
	option_bytes(column->options, "qualifier", qualifier);
	return option_bytes(column->options, "qualifier_prefix", qualifier);
}

/* The stored column of the same name, or else of the same cell; or NULL. */
ColumnDefinition *
definition_match_column(const TableDefinition *stored, const TableDefinition *local,
						const ColumnDefinition *column)
{
	ColumnDefinition *named = definition_find_column(stored, column->name);
	bool has_family =
		option_text(column->options, "family") || option_text(local->options, "family");
	const char *family =
		has_family ? definition_family(local, column) : definition_family(stored, NULL);
	Bytes wanted;
	bool is_prefix = qualifier_of(column, &wanted);
	ListCell *lc;

	if (named || option_text(column->options, "timestamp_of"))
		return named;
	CHECK_FOR_INTERRUPTS();
	foreach(lc, stored->columns)
	{
		Bytes qualifier;

		if (qualifier_of(lfirst(lc), &qualifier) == is_prefix && bytes_equal(qualifier, wanted) &&
			strcmp(definition_family(stored, lfirst(lc)), family) == 0)
			return lfirst(lc);
	}
	return NULL;
}

/* The first column that the two store differently, or -1. */
static int
first_difference(const Layout *a, const Layout *b)
{
	for (int i = 0; i < a->ncolumns; i++)
	{
		if (!columns_mapped_alike(&a->columns[i], &b->columns[i]))
			return i;
	}
	return keys_built_alike(a, b) ? -1 : 0;
}

/* Raises the error if the stored definition would come out differently with one of the options. */
static void
blame_option(const TableDefinition *stored, const Layout *layout, List **stored_options,
			 List *options, const char *owner)
{
	List *original = *stored_options;
	ListCell *lc;

	foreach(lc, options)
	{
		const char *name = lfirst_node(DefElem, lc)->defname;
		const char *stored_value = option_text(original, name);
		bool agrees;

		*stored_options = options_with(original, name, option_text(options, name));
		agrees = first_difference(layout, definition_layout(stored)) < 0;
		*stored_options = original;
		if (!agrees)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("option \"%s\" of %s disagrees with the layout that is stored in HBase",
					   name, owner),
				stored_value
					? errdetail("The table was created with %s.", quote_literal_cstr(stored_value))
					: errdetail("The table was created without it."),
				errhint(
					"Correct the option or drop it, or import the table again. If that "
					"layout is of an earlier table of this name, delete its row from " LAYOUTS_TABLE
					"."));
	}
}

static List *
overridden(List *options, List *overrides)
{
	ListCell *lc;

	foreach(lc, overrides)
		options =
			options_with(options, lfirst_node(DefElem, lc)->defname, defGetString(lfirst(lc)));
	return options;
}

/* Raises the error if the local options would change the stored layout. */
static void
check_agreement(const TableDefinition *stored, const TableDefinition *local)
{
	const Layout *layout = definition_layout(stored);
	TableDefinition trial = *stored;
	List *matches = NIL;
	int differing;
	ListCell *match;
	ListCell *lc;

	foreach(lc, local->columns)
		matches = lappend(matches, definition_match_column(stored, local, lfirst(lc)));
	trial.name = local->name;
	trial.options = overridden(stored->options, local->options);
	trial.columns = NIL;
	for (int i = 0; i < list_length(stored->columns); i++)
	{
		ColumnDefinition *column = palloc(sizeof(ColumnDefinition));

		*column = *(ColumnDefinition *) list_nth(stored->columns, i);
		forboth(lc, local->columns, match, matches)
		{
			if (lfirst(match) == list_nth(stored->columns, i))
				column->options =
					overridden(column->options, ((ColumnDefinition *) lfirst(lc))->options);
		}
		trial.columns = lappend(trial.columns, column);
	}
	if ((differing = first_difference(layout, definition_layout(&trial))) < 0)
		return;

	trial = *stored;
	blame_option(&trial, layout, &trial.options, local->options,
				 psprintf("foreign table \"%s\"", local->name));
	forboth(lc, local->columns, match, matches)
	{
		const ColumnDefinition *column = lfirst(lc);

		if (lfirst(match) == list_nth(stored->columns, differing))
			blame_option(
				&trial, layout, &((ColumnDefinition *) lfirst(match))->options, column->options,
				psprintf("column \"%s\" of foreign table \"%s\"", column->name, local->name));
	}
	ereport(
		ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
		errmsg("options of foreign table \"%s\" disagree with the layout that is stored in HBase",
			   local->name));
}

/* The stored definition, with any columns of the local one that need nothing stored. */
TableDefinition *
definition_in_force(const TableDefinition *stored, const TableDefinition *local)
{
	TableDefinition *merged =
		memcpy(palloc(sizeof(TableDefinition)), stored, sizeof(TableDefinition));
	List *times = NIL;
	ListCell *lc;

	merged->name = local->name;
	check_agreement(stored, local);
	foreach(lc, local->columns)
	{
		ColumnDefinition *column = lfirst(lc);
		const char *timed = option_text(column->options, "timestamp_of");
		const ColumnDefinition *source = timed ? definition_find_column(local, timed) : NULL;

		if (timed == NULL || definition_find_column(stored, column->name))
			continue;
		source = source ? definition_match_column(stored, local, source)
						: definition_find_column(stored, timed);
		if (source == NULL)
			continue;
		column = memcpy(palloc(sizeof(ColumnDefinition)), column, sizeof(ColumnDefinition));
		column->options = options_with(column->options, "timestamp_of", source->name);
		times = lappend(times, column);
	}
	merged->columns = list_concat_copy(stored->columns, times);
	return merged;
}
