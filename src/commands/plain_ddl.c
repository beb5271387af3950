/*
 * plain_ddl.c
 *		Creating, altering and dropping a plain table.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "foreign/foreign.h"
#include "parser/scansup.h"
#include "utils/lsyscache.h"

#include "src/catalog/plain_table.h"
#include "src/catalog/retention.h"
#include "src/commands/colocated_ddl.h"
#include "src/commands/ddl.h"
#include "src/commands/drop_cells.h"
#include "src/commands/group_ddl.h"
#include "src/commands/properties.h"
#include "src/connection/options.h"
#include "src/hbase/region.h"
#include "src/hbase/schema.h"

typedef struct Change
{
	HBaseClient *client;
	TableDefinition *local;
	const char *hbase_table;
} Change;

/* As ddl_claim_table, for one that must not be Phoenix's or our own.  Returns the local definition.
 */
TableDefinition *
plain_claim_table(const Ddl *ddl)
{
	TableDefinition *local = definition_of_relation(ddl->relation, 0);

	if (strcmp(table_qualifier(local->hbase_table), LAYOUTS_TABLE) == 0)
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("cannot %s HBase table \"%s\"", ddl->action, local->hbase_table),
				errdetail("It holds the layouts of other tables."));
	ddl_claim_table(ddl, local->hbase_table);
	refuse_if_phoenix_has(ddl->client, local->hbase_table, ddl->action);
	return local;
}

static Change
begin_change(const Ddl *ddl)
{
	TableDefinition *local = plain_claim_table(ddl);

	return (Change){ddl->client, local, local->hbase_table};
}

/* The table's own family, unless only the default names it and no column is in it. */
static char *
choose_marker_family(const TableDefinition *definition, const Layout *layout)
{
	const char *own = definition_family(definition, NULL);
	const char *first = NULL;

	for (int i = layout->ncolumns - 1; i >= 0; i--)
	{
		const char *family = layout->columns[i].family_name;

		if (family && strcmp(family, own) == 0)
			return pstrdup(own);
		first = family ? family : first;
	}
	return pstrdup(first && !layout->default_family_name ? first : own);
}

/* Gives the descriptor the layout's families and the function's properties. */
static void
describe_layout(Jsonb *properties, const Layout *layout, TableDescriptor *descriptor)
{
	const FamilyDescriptor *model = descriptor_family(descriptor, layout->empty_family);

	ddl_add_family(descriptor, layout->empty_family, NULL);
	if (layout->by_cell)
		ddl_add_family(descriptor, name_to_utf8(layout->default_family_name), NULL);
	for (int i = 0; i < layout->ncolumns; i++)
		ddl_add_family(descriptor, layout->columns[i].family, model);
	properties_apply(properties, descriptor, false);
	properties_check_marker(descriptor, layout->empty_family);
}

static Layout *
layout_to_store(const TableDefinition *definition)
{
	Layout *layout = definition_layout(definition);

	if (layout->why_read_only && !layout->by_cell)
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("cannot store the layout of foreign table \"%s\"", definition->name),
				errdetail("%s", layout->why_read_only));
	return layout;
}

static void
report_existing_table(const Change *change)
{
	ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
			errmsg("HBase table \"%s\" already exists", change->hbase_table));
}

/*
 * The layout goes first, so that the table is never without.  If the master refuses, it is taken
 * back, or it would rule the next table of that name.
 */
static void
create_with_layout(const Change *change, const TableDescriptor *descriptor, List *split_keys,
				   Bytes text)
{
	HBaseClient *client = change->client;
	StoredDefinition old = definition_read_text(client, change->hbase_table);
	Failure refusal;

	if (hbase_table_exists(client, change->hbase_table))
		report_existing_table(change);
	definition_replace(client, change->hbase_table, INDEXES_QUALIFIER, old.indexes_text, NO_BYTES);
	definition_replace(client, change->hbase_table, LAYOUT_QUALIFIER, old.text, text);
	if (hbase_create_table(client, change->hbase_table, descriptor, split_keys, &refusal))
		return;

	/* Another PostgreSQL that won the race may count on the very same layout. */
	if (refusal.sqlstate != ERRCODE_DUPLICATE_TABLE)
	{
		definition_replace(client, change->hbase_table, LAYOUT_QUALIFIER, text, NO_BYTES);
		hbase_report_failure(client, change->hbase_table, &refusal);
	}
	if (old.text.len > 0)
		definition_replace(client, change->hbase_table, LAYOUT_QUALIFIER, text, old.text);
	report_existing_table(change);
}

void
plain_create_table(const Ddl *ddl, List *split_on, Jsonb *properties)
{
	Change change = begin_change(ddl);
	TableDefinition *definition = change.local;
	TableDescriptor descriptor = {0};
	Layout *layout;

	if (definition->parent)
	{
		group_create_child(ddl, definition, split_on, properties);
		return;
	}
	layout = layout_to_store(definition);
	if (layout->by_cell)
		layout->default_family_name = pstrdup(definition_family(definition, NULL));
	else
	{
		definition->marker_family = choose_marker_family(definition, layout);
		definition->options = options_with(definition->options, "layout", NULL);
		layout = definition_layout(definition);
	}
	describe_layout(properties, layout, &descriptor);
	retention_note_creation(&descriptor, false);
	create_with_layout(&change, &descriptor,
					   ddl_split_keys(layout, split_on, layout->key[0]->declared_type,
									  layout->key[0]->declared_typmod),
					   definition_to_text(definition));
}

static ColumnDefinition *
column_to_drop(const Change *change, const TableDefinition *stored, const Layout *layout,
			   const char *name)
{
	ColumnDefinition *column = definition_find_column(stored, name);
	bool ambiguous;

	if (column == NULL)
		column = definition_find_column(
			stored, downcase_identifier(name, (int) strlen(name), false, false));
	if (column == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" is not in the stored layout of HBase table \"%s\"", name,
					   change->hbase_table));
	if (column_is_key(layout_find_column(layout, NULL, column->name, &ambiguous)))
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("cannot drop key column \"%s\"", name));
	return column;
}

/* Whether the local type holds every value of the stored column's, in the same bytes. */
static bool
is_wider(const ColumnDefinition *local, const LayoutColumn *stored)
{
	Oid type = stored->declared_type;
	int32 typmod = stored->declared_typmod;

	if (type == VARCHAROID && typmod >= 0)
		return local->type == TEXTOID ||
			   (local->type == VARCHAROID && (local->typmod < 0 || local->typmod > typmod));
	if (type == NUMERICOID && typmod >= 0)
		return local->type == NUMERICOID && !column_is_key(stored) &&
			   numeric_holds(local->typmod, ((typmod - VARHDRSZ) >> 16) - numeric_scale_of(typmod),
							 numeric_scale_of(typmod));
	return stored->type.scalar->kind == KIND_WRITTEN && type_is_integer(type) &&
		   type_is_integer(local->type) && get_typlen(local->type) > get_typlen(type);
}

static void
widen_column(ColumnDefinition *stored, const Layout *layout, const ColumnDefinition *local)
{
	bool ambiguous;
	const LayoutColumn *column = layout_find_column(layout, NULL, stored->name, &ambiguous);

	if (column && is_wider(local, column))
	{
		stored->type = local->type;
		stored->typmod = local->typmod;
	}
}

/* The stored definition with the foreign table's new columns and wider types, less those to drop.
 */
static TableDefinition *
altered_definition(const Change *change, const TableDefinition *stored, const Layout *layout,
				   List *dropped)
{
	TableDefinition *altered = definition_in_force(stored, change->local);
	ListCell *lc;

	group_check_columns(change->local);
	if (option_text(GetForeignTable(change->local->relid)->options, "on_delete"))
		altered->cascades = change->local->cascades;
	foreach(lc, change->local->columns)
	{
		ColumnDefinition *column = lfirst(lc);
		ColumnDefinition *match = definition_match_column(altered, change->local, column);

		if (match)
		{
			widen_column(match, layout, column);
			continue;
		}

		/* The rows that are there have no value in it, and the tables' defaults may differ. */
		column->not_null = false;
		for (int i = 0; i < 2 && !option_text(column->options, "timestamp_of"); i++)
		{
			const char *name = i == 0 ? "family" : "encoding";
			const char *own = option_text(change->local->options, name);
			const char *stored_value = option_text(stored->options, name);

			if (own && !option_text(column->options, name) &&
				(!stored_value || strcmp(own, stored_value) != 0))
				column->options = options_with(column->options, name, own);
		}
		altered->columns = lappend(altered->columns, column);
	}
	foreach(lc, altered->columns)
	{
		const char *timed = option_text(((ColumnDefinition *) lfirst(lc))->options, "timestamp_of");

		if (list_member_ptr(dropped, lfirst(lc)) ||
			(timed && list_member_ptr(dropped, definition_find_column(stored, timed))))
			altered->columns = foreach_delete_current(altered->columns, lc);
	}
	group_number_columns(altered);
	return altered;
}

static void
drop_all_cells(const Change *change, const Layout *before, const Layout *after, List *dropped)
{
	ListCell *lc;

	foreach(lc, dropped)
	{
		bool ambiguous;
		const LayoutColumn *column =
			layout_find_column(before, NULL, ((ColumnDefinition *) lfirst(lc))->name, &ambiguous);

		if (column->role != ROLE_TIME)
			drop_cells(change->client, after, column);
	}
}

void
plain_alter_table(const Ddl *ddl, List *drop_columns, Jsonb *properties)
{
	Change change = begin_change(ddl);
	TableDescriptor descriptor = hbase_read_descriptor(change.client, change.hbase_table);
	StoredDefinition stored = definition_read(change.client, change.hbase_table);
	const TableDefinition *own = change.local->parent
									 ? definition_require_member(stored.ruling, change.local)
									 : stored.ruling;
	const Layout *before =
		own && !definition_is_by_cell(change.local) ? definition_layout(own) : NULL;
	TableDefinition *altered = change.local;
	List *dropped = NIL;
	const Layout *after;
	ListCell *lc;

	if (drop_columns != NIL && before == NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot drop columns of HBase table \"%s\"", change.hbase_table),
				errdetail("Only a table that phx_create_table made has a list of columns."),
				errhint("To delete a column's cells, set it to NULL."));
	foreach(lc, drop_columns)
		dropped = list_append_unique_ptr(dropped, column_to_drop(&change, own, before, lfirst(lc)));
	if (before)
		altered = altered_definition(&change, own, before, dropped);
	else if (stored.ruling)
		altered->marker_family = stored.ruling->marker_family;
	after = before ? layout_to_store(altered) : definition_layout(altered);

	group_check_families(after, &descriptor);
	group_narrow_descriptor(after, &descriptor);
	describe_layout(properties, after, &descriptor);
	if (stored.ruling && stored.ruling->members != NIL)
		group_refuse_ttl(change.hbase_table, &descriptor);
	colocated_check_change(stored.indexes, before && !after->root ? after : NULL, &descriptor);
	retention_modify_table(change.client, change.hbase_table, &descriptor, false);
	if (index_set_live(stored.indexes) != NIL)
		colocated_follow_table(ddl);
	if (before == NULL)
		return;

	/* The second sweep is for what was written during the first. */
	drop_all_cells(&change, before, after, dropped);
	definition_replace(change.client, change.hbase_table, LAYOUT_QUALIFIER, stored.text,
					   definition_to_text(group_with_member(stored.ruling, altered)));
	drop_all_cells(&change, before, after, dropped);
	group_drop_spare_families(change.client, before, after);
}

void
plain_drop_table(const Ddl *ddl)
{
	Change change = begin_change(ddl);
	StoredDefinition stored = definition_read_text(change.client, change.hbase_table);

	if (change.local->parent)
	{
		group_drop_child(ddl, change.local);
		return;
	}

	/* Only a group's layout need be one that we can read. */
	if (stored.indexes_text.len > 0 && hbase_table_exists(change.client, change.hbase_table))
	{
		const TableDefinition *root = definition_read(change.client, change.hbase_table).ruling;

		if (root)
			group_refuse_dependents(root, root, change.local->name);
	}
	if (!hbase_drop_table(change.client, change.hbase_table) &&
		stored.text.len + stored.indexes_text.len == 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("HBase table \"%s\" does not exist on server \"%s\"", change.hbase_table,
					   change.client->config.name));
	definition_replace(change.client, change.hbase_table, INDEXES_QUALIFIER, stored.indexes_text,
					   NO_BYTES);
	definition_replace(change.client, change.hbase_table, LAYOUT_QUALIFIER, stored.text, NO_BYTES);
}
