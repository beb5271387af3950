/*
 * colocated_definition.c
 *		What a co-located index records of its table, and which changes of the table it can bear.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/base/compat.h"
#include "src/catalog/stored_json.h"
#include "src/commands/colocated_ddl.h"
#include "src/connection/options.h"

typedef struct Definer
{
	Relation relation;
	const TableDefinition *local;
	const TableDefinition *in_force;
	List *chosen; /* of its ColumnDefinitions */
} Definer;

/* Returns the column's name in the layout. */
static char *
choose_column(Definer *definer, const char *name)
{
	TupleDesc descriptor = RelationGetDescr(definer->relation);
	AttrNumber attribute = get_attnum(RelationGetRelid(definer->relation), name);
	ColumnDefinition *column = NULL;
	int position = 0;

	for (int i = 0; i < attribute - 1; i++)
		position += compat_attribute_is_stored(TupleDescAttr(descriptor, i));
	if (attribute > 0 && compat_attribute_is_stored(TupleDescAttr(descriptor, attribute - 1)))
		column = definition_match_column(definer->in_force, definer->local,
										 list_nth(definer->local->columns, position));
	if (column == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of foreign table \"%s\" does not exist", name,
					   definer->local->name),
				attribute > 0 ? errhint("Add it to the HBase table with phx_alter_table.")
							  : errhint("List column names, with no parentheses or expressions."));
	if (option_text(column->options, "qualifier_prefix") ||
		option_text(column->options, "timestamp_of"))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("an index cannot have column \"%s\"", name),
				errdetail("It is not the value of one cell."));
	definer->chosen = lappend(definer->chosen, column);
	return column->name;
}

/* With just the key and the chosen columns, and as another database will read it. */
static TableDefinition *
narrowed_definition(const Definer *definer)
{
	const Layout *layout = definition_layout(definer->in_force);
	TableDefinition narrowed = *definer->in_force;
	ListCell *lc;

	narrowed.columns = narrowed.members = NIL;
	narrowed.last_member_id = 0;
	foreach(lc, definer->in_force->columns)
	{
		ColumnDefinition *column =
			memcpy(palloc(sizeof(ColumnDefinition)), lfirst(lc), sizeof(ColumnDefinition));

		/* Only a stored layout binds other foreign tables. */
		column->not_null = column->not_null && narrowed.marker_family != NULL;
		if (column_is_key(&layout->columns[foreach_current_index(lc)]) ||
			list_member_ptr(definer->chosen, lfirst(lc)))
			narrowed.columns = lappend(narrowed.columns, column);
	}
	return definition_of_json(stored_json_parse(definition_to_text(&narrowed)),
							  narrowed.hbase_table);
}

/* It has yet to get an id and anchors.  The stored definition is NULL if none rules. */
ColocatedIndex *
colocated_define(const Ddl *ddl, const TableDefinition *local, const TableDefinition *stored,
				 const char *name, List *indexed, List *included)
{
	ColocatedIndex *index = palloc(sizeof(ColocatedIndex));
	Definer definer = {ddl->relation, local, local};
	ListCell *lc;

	if (local->parent)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot index foreign table \"%s\"", local->name),
				errdetail("In a table group, only the root can have indexes."));
	if (definition_is_by_cell(local))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot index foreign table \"%s\"", local->name),
				errdetail("It has layout \"cells\"."),
				errhint("Create the index through a foreign table that maps the table by rows."));
	if (name[0] == '\0' || strlen(name) >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("an index's name must have from 1 to %d bytes", NAMEDATALEN - 1));
	if (indexed == NIL || list_length(indexed) > MAX_INDEXED_COLUMNS)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("an index must have from 1 to %d columns", MAX_INDEXED_COLUMNS));
	if (stored)
		definer.in_force = definition_in_force(stored, local);
	foreach(lc, list_concat_copy(indexed, included))
		((OrderedName *) lfirst(lc))->name =
			choose_column(&definer, ((OrderedName *) lfirst(lc))->name);

	*index = (ColocatedIndex){pstrdup(name), .columns = indexed,
							  .definition = narrowed_definition(&definer)};
	index->table = definition_layout(index->definition);
	colocated_prepare(index);
	return index;
}

static void
check_column_stays(const ColocatedIndex *index, const LayoutColumn *column, const Layout *layout)
{
	bool ambiguous;
	const LayoutColumn *changed = layout_find_column(layout, NULL, column->name, &ambiguous);

	if (changed == NULL || !columns_mapped_alike(changed, column) ||
		changed->type.written_type != column->type.written_type ||
		changed->type.written_typmod != column->type.written_typmod)
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot drop or change column \"%s\", since index \"%s\" has it",
					   column->name, index->name),
				errhint("Drop the index first, with phx_drop_index."));
}

/* Raises the error unless the table may get this stored layout, which may be NULL, and descriptor.
 */
void
colocated_check_change(const IndexSet *set, const Layout *layout, const TableDescriptor *descriptor)
{
	ListCell *lc;

	foreach(lc, layout ? index_set_live(set) : NIL)
	{
		const ColocatedIndex *index = lfirst(lc);

		for (int i = 0; i < index->table->ncolumns; i++)
			check_column_stays(index, &index->table->columns[i], layout);
	}
	families_that_expire(descriptor, index_set_live(set));
}
