/*
 * plain_layout.c
 *		From a plain table's definition to its layout.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "src/catalog/plain_table.h"
#include "src/connection/options.h"
#include "src/encode/conversion.h"
#include "src/encode/plain_type.h"
#include "src/encode/row_key.h"

/* As Phoenix names its empty cell where it does not number qualifiers, so it can map our tables. */
#define MARKER_QUALIFIER "_0"

#define MAX_FAMILY_LENGTH 127

/* The columns of a layout by cell. */
static const struct
{
	const char *name;
	ColumnRole role;
	Oid type; /* if the foreign table leaves it out */
} cell_columns[] = {
	{"row_key", ROLE_ROW_KEY, BYTEAOID},	 {"family", ROLE_FAMILY, TEXTOID},
	{"qualifier", ROLE_QUALIFIER, BYTEAOID}, {"ts", ROLE_CELL_TIME, TIMESTAMPTZOID},
	{"value", ROLE_CELL_VALUE, BYTEAOID},
};

typedef struct Builder
{
	const TableDefinition *definition;
	Layout *layout;
	List *key; /* of OrderedName */
} Builder;

/* The column may be NULL. */
static void
refuse(const Builder *builder, const char *column, const char *reason)
{
	const char *table = builder->definition->name;

	ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
			column ? errmsg("cannot map column \"%s\" of foreign table \"%s\"", column, table)
				   : errmsg("cannot map foreign table \"%s\"", table),
			errdetail("%s", reason));
}

/* Raises the error unless HBase would take it. */
void
family_name_check(Bytes name)
{
	bool is_valid = name.len > 0 && name.len <= MAX_FAMILY_LENGTH && name.data[0] != '.';

	for (int i = 0; i < name.len; i++)
		is_valid = is_valid && name.data[i] >= ' ' && !strchr(":/\\\x7F", name.data[i]);
	if (!is_valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("\"%s\" cannot be the name of a column family", text_from_utf8(name)),
				errdetail("One has up to %d bytes, no ':', '/' or '\\', and no '.' at its start.",
						  MAX_FAMILY_LENGTH),
				errhint("The part of an HBase column's name after the colon is its qualifier."));
	if (family_is_hidden(name))
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("\"%s\" cannot be the name of a column family", text_from_utf8(name)),
				errdetail("Those that start with \"%s\" hold indexes and stamps.",
						  HIDDEN_FAMILY_PREFIX));
}

/* Raises the error if the column has any option but these, which are separated by spaces. */
static void
allow_options(const Builder *builder, const ColumnDefinition *source, const char *allowed,
			  const char *what)
{
	ListCell *lc;

	foreach(lc, source->options)
	{
		const char *name = lfirst_node(DefElem, lc)->defname;

		if (strstr(psprintf(" %s ", allowed), psprintf(" %s ", name)) == NULL)
			refuse(builder, source->name,
				   psprintf("Option \"%s\" does not apply to %s.", name, what));
	}
}

static TypeChoice
choice_for(const Builder *builder, const ColumnDefinition *source)
{
	int encoding = option_choice(builder->definition->options, "encoding", ENCODING_PHOENIX);

	return (TypeChoice){
		source->type, source->typmod, option_choice(source->options, "encoding", encoding),
		.width = option_number(source->options, "width", 0), .pad = option_pad(source->options)};
}

static void
set_type(const Builder *builder, LayoutColumn *column, TypeChoice choice)
{
	const char *problem = plain_type_choose(choice, &column->type);

	if (problem)
		refuse(builder, column->name, problem);
	if (column->type.scalar->kind == KIND_BINARY && choice.width == 0 && builder->layout->by_cell)
		column->type.holds_empty = true;
}

static void
make_key_part(const Builder *builder, const ColumnDefinition *source, LayoutColumn *part)
{
	Layout *layout = builder->layout;
	TypeChoice choice = choice_for(builder, source);
	bool varies;

	allow_options(builder, source, "encoding width pad", "a key column");
	for (int i = 0; i < lengthof(cell_columns) && layout->by_cell; i++)
	{
		if (cell_columns[i].role != ROLE_ROW_KEY && strcmp(cell_columns[i].name, part->name) == 0)
			refuse(builder, part->name,
				   "With layout \"cells\", its name stands for a part of the cell, and not of the "
				   "row key.");
	}
	layout->key[part->key_position] = part;
	if (layout->parent && part->key_position < layout->parent->key_length)
	{
		part->type = layout->parent->key[part->key_position]->type;
		part->descending = layout->parent->key[part->key_position]->descending;
		return;
	}

	/* A qualifier is ours alone, so it may as well be in a form that sorts. */
	if (layout->parent && source->options == NIL &&
		choose_phoenix_type((TypeChoice){getBaseType(source->type), -1}, &(StoredType){0}))
		choice.encoding = ENCODING_PHOENIX;
	choice.in_key = true;
	choice.descending = part->descending;
	set_type(builder, part, choice);

	varies = stored_width(&part->type) == 0;
	part->type.holds_empty =
		part->type.holds_empty && layout->is_delimited && layout->key_length > 1;
	if (layout->is_delimited && varies && (part->descending || part->type.is_array))
		refuse(builder, part->name,
			   "With key_separator, a key part of varying width cannot be DESC or an array.");
	if (layout->key_separator.len == 0 && key_part_ends_in_separator(layout, part))
		refuse(builder, part->name,
			   "With an empty key_separator, each key part but the last needs a width.");
}

/* Without a type for its values, only the column's own encoding makes them numbers. */
static void
make_object(const Builder *builder, const ColumnDefinition *source, LayoutColumn *column)
{
	TypeChoice choice = choice_for(builder, source);

	allow_options(builder, source, "encoding family qualifier_prefix value_type",
				  "a column that has qualifier_prefix");
	if (source->type != JSONBOID)
		refuse(builder, column->name, "A column that has qualifier_prefix must be of type jsonb.");
	column->role = ROLE_OBJECT;
	column->value_type = option_value_type(source->options);
	if (!OidIsValid(column->value_type))
		column->value_type =
			option_choice(source->options, "encoding", ENCODING_TEXT) == ENCODING_TEXT ? TEXTOID
																					   : INT8OID;
	if (column->value_type == TEXTOID || column->value_type == BYTEAOID ||
		option_text(list_concat_copy(source->options, builder->definition->options), "encoding") ==
			NULL)
		choice.encoding = ENCODING_TEXT;
	choice.type = column->value_type;
	set_type(builder, column, choice);
}

static void
set_time_type(const Builder *builder, const ColumnDefinition *source, LayoutColumn *column)
{
	Oid type = getBaseType(source->type);

	if (type != INT8OID && type != TIMESTAMPTZOID && type != TIMESTAMPOID)
		refuse(builder, column->name,
			   "A cell's time must be of type timestamptz, timestamp or bigint.");
	column->type = stored_type_named(type == INT8OID ? "BIGINT" : "DATE");
	column->not_null = false;
}

static void
make_cell_column(const Builder *builder, const ColumnDefinition *source, LayoutColumn *column)
{
	if (option_text(source->options, "timestamp_of"))
	{
		allow_options(builder, source, "timestamp_of", "a column that has timestamp_of");
		column->role = ROLE_TIME;
		set_time_type(builder, source, column);
		return;
	}
	column->family_name = pstrdup(definition_family(builder->definition, source));
	column->family = name_to_utf8(column->family_name);
	family_name_check(column->family);
	column->qualifier = name_to_utf8(column->name);
	option_bytes(source->options, "qualifier", &column->qualifier);
	if (option_bytes(source->options, "qualifier_prefix", &column->qualifier))
	{
		make_object(builder, source, column);
		return;
	}
	allow_options(builder, source, "encoding family qualifier width pad",
				  "a column that has no qualifier_prefix");
	set_type(builder, column, choice_for(builder, source));
	if (builder->layout->parent)
		return;
	if (layout_is_marker(builder->layout, &(Cell){column->family, column->qualifier}))
		refuse(builder, column->name, "Its cell is the one that marks each row.");
	if (layout_is_counters(builder->layout, &(Cell){column->family, column->qualifier}))
		refuse(builder, column->name, "Its cell is the one that counts a row's children.");
}

static void
make_part_of_cell(const Builder *builder, const ColumnDefinition *source, LayoutColumn *column)
{
	TypeChoice choice = choice_for(builder, source);

	for (int i = 0; i < lengthof(cell_columns); i++)
	{
		if (strcmp(cell_columns[i].name, column->name) == 0)
			column->role = cell_columns[i].role;
	}
	if (column->role == ROLE_VALUE)
		refuse(builder, column->name,
			   "With layout \"cells\", a column is in primary_key, or is named row_key, family, "
			   "qualifier, ts or value.");
	allow_options(builder, source,
				  column->role == ROLE_QUALIFIER || column->role == ROLE_CELL_VALUE
					  ? "encoding width pad"
					  : "",
				  "it");
	if (column->role == ROLE_CELL_TIME)
	{
		set_time_type(builder, source, column);
		return;
	}

	if (column->role == ROLE_FAMILY || column->role == ROLE_ROW_KEY)
	{
		if (!type_is_text(getBaseType(source->type)) && getBaseType(source->type) != BYTEAOID)
			refuse(builder, column->name, "It must be of type text or bytea.");
	}
	if (type_is_text(getBaseType(source->type)) && getBaseType(source->type) != BPCHAROID)
		choice.encoding = ENCODING_TEXT;
	choice.in_key = column->role != ROLE_CELL_VALUE;
	set_type(builder, column, choice);
	column->not_null = column->role != ROLE_ROW_KEY;
}

static void
add_column(const Builder *builder, const ColumnDefinition *source)
{
	Layout *layout = builder->layout;
	LayoutColumn *column = &layout->columns[layout->ncolumns++];
	ListCell *lc;

	if (definition_find_column(builder->definition, source->name) != source && !layout->by_cell)
		refuse(builder, source->name, "Two columns have this name.");
	*column = (LayoutColumn){.name = source->name,
							 .declared_type = source->type,
							 .declared_typmod = source->typmod,
							 .not_null = source->not_null,
							 .key_position = NOT_IN_KEY,
							 .packed_slot = NOT_PACKED};
	foreach(lc, builder->key)
	{
		const OrderedName *part = lfirst(lc);

		if (strcmp(part->name, source->name) != 0)
			continue;
		if (column_is_key(column))
			refuse(builder, column->name, "It is in primary_key twice.");
		column->key_position = foreach_current_index(lc);
		column->descending = part->descending;
	}

	if (column_is_key(column))
		make_key_part(builder, source, column);
	else if (layout->by_cell)
		make_part_of_cell(builder, source, column);
	else
		make_cell_column(builder, source, column);
}

static void
link_time(const Builder *builder, const ColumnDefinition *source, LayoutColumn *column)
{
	const char *name = option_text(source->options, "timestamp_of");
	bool ambiguous;
	const LayoutColumn *timed = layout_find_column(builder->layout, NULL, name, &ambiguous);

	if (timed == NULL || !column_is_cell(timed))
		refuse(builder, column->name,
			   psprintf("Option \"timestamp_of\" must name a column that is stored in one cell, "
						"and \"%s\" is none.",
						name));
	else
	{
		column->family_name = timed->family_name;
		column->family = timed->family;
		column->qualifier = timed->qualifier;
	}
}

/* An object shows the cells of named columns too, and knows to leave them alone. */
static bool
columns_overlap(const LayoutColumn *a, const LayoutColumn *b)
{
	if (a->role != b->role || (!column_is_cell(a) && a->role != ROLE_OBJECT) || column_is_key(b) ||
		!bytes_equal(a->family, b->family))
		return false;
	return a->role == ROLE_VALUE ? bytes_equal(a->qualifier, b->qualifier)
								 : bytes_has_prefix(a->qualifier, b->qualifier) ||
									   bytes_has_prefix(b->qualifier, a->qualifier);
}

static const char *
why_read_only(const Layout *layout)
{
	for (int i = 0; i < layout->ncolumns; i++)
	{
		for (int j = 0; j < i; j++)
		{
			if (columns_overlap(&layout->columns[i], &layout->columns[j]))
				return psprintf("Columns \"%s\" and \"%s\" show the same cells.",
								layout->columns[j].name, layout->columns[i].name);
		}
	}
	return layout->versions > 1 ? "It shows old versions, which cannot be changed." : NULL;
}

/* A layout by cell has all its columns, whichever the foreign table shows. */
static List *
with_all_parts_of_cell(const TableDefinition *definition)
{
	List *columns = list_copy(definition->columns);

	for (int i = 0; i < lengthof(cell_columns); i++)
	{
		ColumnDefinition *column = palloc(sizeof(ColumnDefinition));

		*column = (ColumnDefinition){pstrdup(cell_columns[i].name), cell_columns[i].type, -1};
		if (definition_find_column(definition, column->name) == NULL)
			columns = lappend(columns, column);
	}
	return columns;
}

static void
read_table_options(Builder *builder)
{
	const TableDefinition *definition = builder->definition;
	List *options = definition->options;
	Layout *layout = builder->layout;

	layout->is_plain = true;
	layout->hbase_table = definition->hbase_table;
	layout->table_name = layout->full_name = text_from_utf8(bytes_of_string(layout->hbase_table));
	layout->default_family_name = option_text(options, "family");
	layout->salt_buckets = option_number(options, "salt_buckets", 0);
	layout->is_delimited = option_bytes(options, "key_separator", &layout->key_separator);
	layout->by_cell = definition_is_by_cell(definition);
	layout->versions = layout->by_cell ? option_versions(options) : 0;
	if (layout->by_cell && layout->default_family_name &&
		definition_find_column(definition, "family") == NULL)
		layout->only_family = name_to_utf8(layout->default_family_name);
	if (definition->marker_family)
	{
		layout->empty_family = name_to_utf8(definition->marker_family);
		layout->empty_qualifier = bytes_of_string(MARKER_QUALIFIER);
	}
	if (!layout->by_cell && option_text(options, "versions"))
		refuse(builder, NULL, "Option \"versions\" needs layout \"cells\".");

	if (layout->by_cell && option_text(options, "primary_key") == NULL)
		options = options_with(options, "primary_key", cell_columns[0].name);
	builder->key = option_ordered_names(options, "primary_key");
	layout->key_length = layout->base_key_length = list_length(builder->key);
	if (builder->key == NIL || layout->key_length > MaxHeapAttributeNumber)
		refuse(builder, NULL,
			   "Option \"primary_key\" must list the columns that make up the row key.");
}

/* As definition_layout, with no children.  The parent is NULL unless this is one. */
static Layout *
definition_layout_under(const TableDefinition *definition, const Layout *parent)
{
	Layout *layout = palloc0(sizeof(Layout));
	Builder builder = {definition, layout};
	List *columns;
	ListCell *lc;

	layout->parent = parent;
	read_table_options(&builder);
	if (parent && layout->key_length < parent->key_length)
		refuse(&builder, NULL,
			   "A child's primary_key must start with all the columns of its parent's.");
	columns = layout->by_cell ? with_all_parts_of_cell(definition) : definition->columns;
	layout->columns = palloc(list_length(columns) * sizeof(LayoutColumn));
	layout->key = palloc0(layout->key_length * sizeof(LayoutColumn *));
	foreach(lc, columns)
		add_column(&builder, lfirst(lc));
	foreach(lc, builder.key)
	{
		if (layout->key[foreach_current_index(lc)] == NULL)
			refuse(&builder, NULL,
				   psprintf("Option \"primary_key\" names \"%s\", which is not a column.",
							((const OrderedName *) lfirst(lc))->name));
	}
	foreach(lc, columns)
	{
		if (layout->columns[foreach_current_index(lc)].role == ROLE_TIME)
			link_time(&builder, lfirst(lc), &layout->columns[foreach_current_index(lc)]);
	}
	layout->why_read_only = why_read_only(layout);
	if (parent)
		member_layout_finish(layout, definition);
	return layout;
}

/* Its first columns are in step with the definition's.  A child's parent must be a stored one. */
Layout *
definition_layout(const TableDefinition *definition)
{
	const TableDefinition *top = definition;
	Layout *root;
	ListCell *lc;

	while (top->parent)
		top = top->parent;
	root = definition_layout_under(top, NULL);
	root->last_member_id = top->last_member_id;
	root->members = palloc(list_length(top->members) * sizeof(Layout *));
	foreach(lc, top->members)
	{
		const TableDefinition *member = lfirst(lc);
		Layout *layout =
			definition_layout_under(member, layout_find_member(root, member->parent->member_id));

		root->members[root->nmembers++] = layout;
	}
	return definition->parent
			   ? definition_layout_under(definition,
										 layout_find_member(root, definition->parent->member_id))
			   : root;
}
