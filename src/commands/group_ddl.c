/*
 * group_ddl.c
 *		Adding children to a table group, changing them and dropping them.
 *
 * A child is stored as unfinished while its families are made or removed.  So its families are
 * never taken for another's, and a call that was cut short can be made again.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "src/catalog/stored_json.h"
#include "src/commands/colocated_ddl.h"
#include "src/commands/group_ddl.h"
#include "src/commands/properties.h"
#include "src/connection/options.h"
#include "src/connection/settings.h"
#include "src/hbase/endpoint.h"
#include "src/hbase/region.h"
#include "src/hbase/schema.h"
#include "src/pushdown/projection.h"

static void
refuse_key(const TableDefinition *child, const Layout *parent, const char *reason)
{
	List *names = NIL;

	for (int i = 0; i < parent->key_length; i++)
		names =
			lappend(names, memcpy(palloc(sizeof(OrderedName)),
								  &(OrderedName){parent->key[i]->name, parent->key[i]->descending},
								  sizeof(OrderedName)));
	ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
			errmsg("primary_key of foreign table \"%s\" does not start with that of its parent",
				   child->name),
			errdetail("%s", reason), errhint("The parent's is '%s'.", ordered_names_text(names)));
}

static bool
has_suffix(const char *name, const char *suffix)
{
	return strlen(name) >= strlen(suffix) &&
		   strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

/* A part may have another name than the parent's, unless that seems to be a slip: as "id" for
 * "person_id" is not. */
static void
check_key(const TableDefinition *child, const Layout *parent)
{
	List *key = option_ordered_names(child->options, "primary_key");

	if (list_length(key) < parent->key_length)
		refuse_key(child, parent, "It has too few columns.");
	for (int i = 0; i < parent->key_length; i++)
	{
		const OrderedName *part = list_nth(key, i);
		const ColumnDefinition *column = definition_find_column(child, part->name);
		const LayoutColumn *own = parent->key[i];
		int32 typmod = column ? column->typmod : -1;
		Oid type = column ? getBaseTypeAndTypmod(column->type, &typmod) : InvalidOid;

		if (column == NULL ||
			(definition_find_column(child, own->name) && !has_suffix(part->name, own->name)))
			refuse_key(child, parent,
					   psprintf("It has \"%s\" in the place of \"%s\".", part->name, own->name));
		if (type < FirstNormalObjectId
				? type != own->declared_type || typmod != own->declared_typmod
				: own->declared_type != TEXTOID)
			refuse_key(
				child, parent,
				psprintf("Column \"%s\" must be of type %s.", part->name,
						 format_type_with_typemod(own->declared_type, own->declared_typmod)));
		if (part->descending && !own->descending)
			refuse_key(child, parent, psprintf("Column \"%s\" cannot be DESC.", part->name));
	}
}

static bool
is_in_key(const TableDefinition *definition, const ColumnDefinition *column)
{
	ListCell *lc;

	foreach(lc, option_ordered_names(definition->options, "primary_key"))
	{
		if (strcmp(((const OrderedName *) lfirst(lc))->name, column->name) == 0)
			return true;
	}
	return false;
}

/* Raises the error if a foreign table names a child's cells. */
void
group_check_columns(const TableDefinition *local)
{
	ListCell *lc;

	foreach(lc, local->parent ? local->columns : NIL)
	{
		const ColumnDefinition *column = lfirst(lc);

		if (option_text(column->options, "qualifier") ||
			option_text(column->options, "qualifier_prefix"))
			ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
					errmsg("column \"%s\" of foreign table \"%s\" cannot choose its qualifiers",
						   column->name, local->name),
					errdetail("Those of a child are made from its key."));
	}
}

/* Gives each new column of a child a number that none has had, as its qualifier. */
void
group_number_columns(TableDefinition *child)
{
	ListCell *lc;

	foreach(lc, child->parent ? child->columns : NIL)
	{
		ColumnDefinition *column = lfirst(lc);

		if (is_in_key(child, column) || option_text(column->options, "timestamp_of") ||
			option_text(column->options, "qualifier"))
			continue;
		if (child->last_column_number == PG_INT16_MAX)
			ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
					errmsg("foreign table \"%s\" has had too many columns", child->name));
		column->options = options_with(column->options, "qualifier",
									   psprintf("\\x%04x", ++child->last_column_number));
	}
}

/* What to store once a member has this definition.  It may be the root itself. */
TableDefinition *
group_with_member(const TableDefinition *root, TableDefinition *member)
{
	TableDefinition *changed =
		memcpy(palloc(sizeof(TableDefinition)), root, sizeof(TableDefinition));
	ListCell *lc;

	changed->members = list_copy(root->members);
	foreach(lc, changed->members)
		lfirst(lc) = ((const TableDefinition *) lfirst(lc))->member_id == member->member_id
						 ? member
						 : lfirst(lc);
	return member->parent ? changed : member;
}

/* Of Bytes. */
static List *
families_of(const Layout *layout)
{
	List *names = NIL;
	ListCell *lc;

	foreach(lc, query_for_whole_rows(layout, false)->families)
		names = lappend(names, &((QueryFamily *) lfirst(lc))->name);
	return names;
}

/*
 * Raises the error unless the layout's families are its own: those that its member has, or new
 * ones. The descriptor is the table's.
 */
void
group_check_families(const Layout *layout, const TableDescriptor *descriptor)
{
	const Layout *root = layout_root(layout);
	const Layout *old = layout->root ? layout_find_member(root, layout->member_id) : NULL;
	ListCell *lc;

	foreach(lc, layout->root || root->nmembers > 0 ? families_of(layout) : NIL)
	{
		Bytes family = *(Bytes *) lfirst(lc);
		const Layout *owner = layout->root && layout_has_family(root, family) ? root : NULL;

		for (int i = 0; i < root->nmembers; i++)
			owner = root->members[i]->member_id != layout->member_id &&
							layout_has_family(root->members[i], family)
						? root->members[i]
						: owner;
		if (owner || (layout->root && descriptor_family(descriptor, family) &&
					  !(old && layout_has_family(old, family))))
			ereport(
				ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("column family \"%s\" of HBase table \"%s\" is in use",
					   text_from_utf8(family), layout->full_name),
				owner ? errdetail("It belongs to \"%s\".", owner->table_name)
					  : errdetail("It may hold the cells of a column that was dropped."),
				errhint(
					"Each member of a group needs families of its own; see the option family."));
	}
}

/* Expiry would move no counter. */
void
group_refuse_ttl(const char *hbase_table, const TableDescriptor *descriptor)
{
	if (descriptor_has_ttl(&(TableDescriptor){families_of_users(descriptor)}))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("HBase table \"%s\" cannot have both a TTL and a table group", hbase_table),
				errdetail(
					"Rows that expire would leave children without parents, and counters wrong."));
}

/* Leaves the families that a member's properties apply to: all for the root, and else its own. */
void
group_narrow_descriptor(const Layout *layout, TableDescriptor *descriptor)
{
	ListCell *lc;

	descriptor->families = families_of_users(descriptor);
	foreach(lc, descriptor->families)
	{
		if (layout->root &&
			!layout_has_family(layout, ((const FamilyDescriptor *) lfirst(lc))->name))
			descriptor->families = foreach_delete_current(descriptor->families, lc);
	}
}

static void
store(const Ddl *ddl, StoredDefinition *stored)
{
	Bytes text = definition_to_text(stored->ruling);

	definition_replace(ddl->client, stored->ruling->hbase_table, LAYOUT_QUALIFIER, stored->text,
					   text);
	stored->text = text;
}

static void
remove_child(const Ddl *ddl, StoredDefinition *stored, TableDefinition *child)
{
	child->is_unfinished = true;
	store(ddl, stored);
	ddl_await_writers(child->hbase_table, 0);
	hbase_drop_families(ddl->client, child->hbase_table, families_of(definition_layout(child)));
	stored->ruling->members = list_delete_ptr(stored->ruling->members, child);
	store(ddl, stored);
}

/* Stamps must have their family before any writer learns of the group.  Returns the table's new
 * properties. */
static List *
prepare_stamps(const Ddl *ddl, const StoredDefinition *stored, const Layout *root, List *properties)
{
	IndexSet *set = stored->indexes ? stored->indexes : palloc0(sizeof(IndexSet));
	TableDescriptor descriptor = hbase_read_descriptor(ddl->client, root->hbase_table);

	descriptor.properties = properties;
	hidden_families_prepare(ddl->client, root, descriptor, false);
	if (hbase_has_endpoints(ddl->client))
		set->has_endpoint = endpoint_works(ddl->client, root->hbase_table);
	definition_replace(ddl->client, root->hbase_table, INDEXES_QUALIFIER, stored->indexes_text,
					   index_set_to_text(set, root->table_name));
	return hbase_read_descriptor(ddl->client, root->hbase_table).properties;
}

static bool
has_rows(HBaseClient *client, const Layout *layout)
{
	HBaseQuery *query = query_for_fields(layout, NIL);
	Reader *reader;
	bool found;

	query->wanted_rows = 1;
	reader = reader_start(client, query, key_ranges_of(EVERY_KEY), 1, NULL);
	found = reader_next(reader) != NULL;
	reader_end(reader);
	return found;
}

static TableDefinition *
define_child(const TableDefinition *root, const TableDefinition *local)
{
	TableDefinition *child =
		memcpy(palloc(sizeof(TableDefinition)), local, sizeof(TableDefinition));

	child->parent = definition_require_member(root, local->parent);
	if (list_length(root->members) == MAX_GROUP_MEMBERS || root->last_member_id == PG_INT16_MAX)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a table group cannot have more than %d children", MAX_GROUP_MEMBERS));
	check_key(child, definition_layout(child->parent));
	group_check_columns(local);
	child->marker_family = pstrdup(definition_family(local, NULL));
	child->member_id = root->last_member_id + 1;
	child->last_column_number = NUMBER_OF_COUNTERS;
	child->is_unfinished = true;
	family_name_check(name_to_utf8(child->marker_family));
	group_number_columns(child);
	return child;
}

/*
 * A writer that does not know of the group could delete a parent from under its children.  In an
 * empty table it has none to delete.
 */
static void
add_child(const Ddl *ddl, StoredDefinition *stored, TableDefinition *child, TableDescriptor wanted)
{
	TableDefinition *root = stored->ruling;
	const Layout *layout = definition_layout(root);
	bool is_first = true;
	ListCell *lc;

	foreach(lc, root->members)
		is_first = is_first && ((const TableDefinition *) lfirst(lc))->is_unfinished;
	root->members = lappend(root->members, child);
	root->last_member_id++;
	wanted.properties = prepare_stamps(ddl, stored, layout, wanted.properties);
	store(ddl, stored);
	hbase_modify_table(ddl->client, root->hbase_table, &wanted);
	ddl_await_writers(root->hbase_table,
					  is_first && has_rows(ddl->client, layout) ? writer_wait_ms : 0);
	child->is_unfinished = false;
	store(ddl, stored);
}

void
group_create_child(const Ddl *ddl, const TableDefinition *local, List *split_on, Jsonb *properties)
{
	StoredDefinition stored = definition_read(ddl->client, local->hbase_table);
	TableDefinition *root = stored.ruling;
	TableDefinition *old = definition_find_member(root, local);
	TableDefinition *child = define_child(root, local);
	const FamilyDescriptor *model;
	TableDescriptor descriptor;
	Layout *layout;
	ListCell *lc;

	if (split_on != NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a child cannot have split_on"),
				errdetail("It is stored in the rows of its parent."));
	if (old && old->is_unfinished)
		remove_child(ddl, &stored, old);
	else if (old && strcmp(old->name, local->name) == 0)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("HBase table \"%s\" already has the child \"%s\"", local->hbase_table,
					   old->name));
	layout = definition_layout(child);
	descriptor = hbase_read_descriptor(ddl->client, local->hbase_table);
	group_check_families(layout, &descriptor);
	group_refuse_ttl(local->hbase_table, &descriptor);
	model = descriptor_family(&descriptor, layout->root->empty_family);
	descriptor.families = NIL;
	foreach(lc, families_of(layout))
		ddl_add_family(&descriptor, *(Bytes *) lfirst(lc), model);
	properties_apply(properties, &descriptor, false);
	group_refuse_ttl(local->hbase_table, &descriptor);

	add_child(ddl, &stored, child, descriptor);
}

void
group_drop_child(const Ddl *ddl, const TableDefinition *local)
{
	StoredDefinition stored = definition_read(ddl->client, local->hbase_table);
	TableDefinition *child = definition_find_member(stored.ruling, local);

	if (child == NULL || !child->is_unfinished)
		child = definition_require_member(stored.ruling, local);
	group_refuse_dependents(stored.ruling, child, local->name);
	remove_child(ddl, &stored, child);
}

/* Raises the error if a member that is to be dropped has a child. */
void
group_refuse_dependents(const TableDefinition *root, const TableDefinition *member,
						const char *name)
{
	ListCell *lc;

	foreach(lc, root->members)
	{
		const TableDefinition *child = lfirst(lc);

		if (child->parent == member && !(child->is_unfinished && member == root))
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot drop \"%s\", since it has the child \"%s\"", name, child->name),
					errhint("Drop the child first, with phx_drop_table."));
	}
}
