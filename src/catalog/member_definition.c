/*
 * member_definition.c
 *		The children of a table group: their parents, and what only their layouts have.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_class.h"
#include "foreign/fdwapi.h"
#include "foreign/foreign.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "src/catalog/plain_table.h"
#include "src/connection/options.h"
#include "src/encode/conversion.h"

static void
refuse_parent(Relation child, const char *name, int sqlstate, const char *reason)
{
	ereport(ERROR, errcode(sqlstate),
			errmsg("\"%s\" cannot be the parent of foreign table \"%s\"", name,
				   RelationGetRelationName(child)),
			errdetail("%s", reason));
}

/* As it stands, or else as SQL would fold it. */
static Oid
find_parent(Relation child, const char *name)
{
	Oid schema = RelationGetNamespace(child);
	Oid relid = get_relname_relid(name, schema);
	List *identifiers;

	if (!OidIsValid(relid) && SplitIdentifierString(pstrdup(name), '.', &identifiers) &&
		list_length(identifiers) == 1)
		relid = get_relname_relid(linitial(identifiers), schema);
	if (!OidIsValid(relid))
		refuse_parent(child, name, ERRCODE_UNDEFINED_TABLE,
					  psprintf("Schema \"%s\", which has the child, has no table of that name.",
							   get_namespace_name(schema)));
	return relid;
}

/* NULL if the foreign table names none. */
TableDefinition *
definition_of_parent(Relation relation, int depth)
{
	const ForeignTable *own = GetForeignTable(RelationGetRelid(relation));
	const char *name = option_text(own->options, "parent");
	TableDefinition *definition;
	Relation parent;

	if (name == NULL)
		return NULL;
	parent = relation_open(find_parent(relation, name), AccessShareLock);
	if (parent->rd_rel->relkind != RELKIND_FOREIGN_TABLE)
		refuse_parent(relation, name, ERRCODE_WRONG_OBJECT_TYPE, "It is not a foreign table.");
	if (GetForeignServerIdByRelId(RelationGetRelid(parent)) != own->serverid)
		refuse_parent(relation, name, ERRCODE_INVALID_TABLE_DEFINITION, "It is on another server.");
	if (!options_make_plain(GetForeignTable(RelationGetRelid(parent))->options))
		refuse_parent(relation, name, ERRCODE_INVALID_TABLE_DEFINITION,
					  "It has neither the option hbase_table nor parent.");
	if (depth == MAX_GROUP_DEPTH)
		refuse_parent(
			relation, name, ERRCODE_INVALID_TABLE_DEFINITION,
			psprintf("The parents form a circle, or a line of more than %d.", MAX_GROUP_DEPTH));
	definition = definition_of_relation(parent, depth + 1);
	if (definition_is_by_cell(definition))
		refuse_parent(relation, name, ERRCODE_INVALID_TABLE_DEFINITION, "It has layout \"cells\".");
	relation_close(parent, NoLock);
	return definition;
}

/* The stored member with the child's family, whatever its parent and its state; or NULL. */
TableDefinition *
definition_find_member(const TableDefinition *root, const TableDefinition *local)
{
	ListCell *lc;

	foreach(lc, root ? root->members : NIL)
	{
		if (strcmp(((const TableDefinition *) lfirst(lc))->marker_family,
				   definition_family(local, NULL)) == 0)
			return lfirst(lc);
	}
	return NULL;
}

/* What is stored for a foreign table of a group.  The root's may be NULL. */
TableDefinition *
definition_require_member(const TableDefinition *root, const TableDefinition *local)
{
	TableDefinition *member =
		local->parent ? definition_find_member(root, local) : (TableDefinition *) root;

	if (root == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("HBase table \"%s\" has no stored layout, and so cannot hold a group",
					   local->hbase_table),
				errhint("Create the parent with phx_create_table first."));
	else if (member == NULL || member->is_unfinished)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("foreign table \"%s\" is not in the group of HBase table \"%s\"",
					   local->name, local->hbase_table),
				errdetail("The group has no child in column family \"%s\".",
						  definition_family(local, NULL)),
				errhint("Check the option family. To add the child, call phx_create_table."));
	else if (local->parent && member->parent != definition_require_member(root, local->parent))
		ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
				errmsg("option \"parent\" of foreign table \"%s\" disagrees with the layout that "
					   "is stored in HBase",
					   local->name),
				errdetail("The child in column family \"%s\" was created under \"%s\".",
						  member->marker_family, member->parent->name));
	return member;
}

static Layout *
tail_layout(const Layout *layout)
{
	int first = layout->root->key_length;
	Layout *tail = palloc0(sizeof(Layout));

	tail->ncolumns = tail->key_length = tail->base_key_length = layout->key_length - first + 1;
	tail->columns = palloc(tail->ncolumns * sizeof(LayoutColumn));
	tail->key = palloc(tail->ncolumns * sizeof(LayoutColumn *));
	for (int i = 0; i < tail->ncolumns; i++)
	{
		LayoutColumn *part = tail->key[i] = &tail->columns[i];

		if (first + i < layout->key_length)
		{
			*part = *layout->key[first + i];
			part->source = layout->key[first + i];
		}
		else
			*part = (LayoutColumn){"number", .type = stored_type_named("UNSIGNED_SMALLINT")};
		part->key_position = i;
		part->is_escaped = stored_width(&part->type) == 0;
	}
	return tail;
}

/* For a child's layout, which has its parent and its columns. */
void
member_layout_finish(Layout *layout, const TableDefinition *definition)
{
	static const uint8 marker[COLUMN_NUMBER_BYTES] = {0, NUMBER_OF_MARKER};

	layout->table_name = definition->name;
	layout->root = layout_root(layout->parent);
	layout->salt_buckets = layout->root->salt_buckets;
	layout->empty_qualifier = bytes_make(marker, sizeof(marker));
	layout->member_id = definition->member_id;
	layout->cascades = definition->cascades;
	layout->is_unfinished = definition->is_unfinished;
	for (int i = 0; i < layout->key_length; i++)
		layout->key[i]->not_null = true;
	layout->tail = tail_layout(layout);
}
