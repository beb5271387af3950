/*
 * colocated.c
 *		The layout of a co-located index, and where its entries lie.
 *
 * An anchor is only a prefix of keys.  Splits and merges can thus part entries from their rows, but
 * never change an answer.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "src/encode/plain_type.h"
#include "src/encode/row_key.h"
#include "src/index/colocated.h"

/* Phoenix's forms of these allow many bytes for one value, so no condition could use them. */
bool
colocated_keeps_as_text(const LayoutColumn *column)
{
	return column->declared_type == UUIDOID || column->declared_type == TIMEOID;
}

/* Sets *sortable to a form whose bytes sort as the values do, or returns false if there is none. */
static bool
choose_sortable_type(const LayoutColumn *column, StoredType *sortable)
{
	const StoredType *stored = &column->type;
	TypeKind kind = stored->scalar->kind;
	Oid type = column->declared_type;

	*sortable = *stored;
	if (stored->is_array || column->role != ROLE_VALUE || type == JSONOID || type == JSONBOID)
		return false;

	if (colocated_keeps_as_text(column))
		return plain_type_choose((TypeChoice){type, column->declared_typmod, ENCODING_TEXT,
											  .in_key = true, .pad = DEFAULT_PAD},
								 sortable) == NULL;
	if (kind == KIND_MILLIS && stored->scalar->is_plain)
		*sortable = stored_type_named("DATE");
	else if (kind != KIND_TEXT && stored->scalar->is_plain)
		return choose_phoenix_type((TypeChoice){type, -1}, sortable) && !sortable->is_array;
	return true;
}

static void
add_part(ColocatedIndex *index, const LayoutColumn *source, StoredType type, bool descending)
{
	Layout *layout = index->layout;
	int position = layout->key_length++;
	Oid through = source->declared_type;
	int32 typmod = source->declared_typmod;
	LayoutColumn *part = layout->key[position] = &layout->columns[layout->ncolumns++];
	bool is_in_all_rows =
		column_is_key(source) &&
		(index->table->is_delimited || key_part_is_never_null(index->table, source->key_position));

	*part = (LayoutColumn){source->name,
						   .type = type,
						   .descending = descending,
						   .not_null = source->not_null || is_in_all_rows,
						   .key_position = position,
						   .packed_slot = NOT_PACKED,
						   .source = source};
	part->is_recoded =
		type.scalar != source->type.scalar || type.one_spelling != source->type.one_spelling;
	part->is_escaped = stored_width(&type) == 0;
	part->has_null_flag = !part->is_escaped && !is_in_all_rows;
	if (!part->is_recoded)
		return;

	/* Another foreign table may map the same cells with more precision, so none may be lost. */
	if (source->type.scalar->kind == KIND_MILLIS && through != TIMEOID)
		through = TIMESTAMPTZOID;
	if (source->type.scalar->kind != KIND_WRITTEN && through != TIMEOID)
		typmod = -1;
	index->readers[position] = conversion_create(&source->type, false, through, typmod);
	index->writers[position] = conversion_create(&type, false, through, typmod);
}

static void
add_indexed_column(ColocatedIndex *index, const OrderedName *name)
{
	bool ambiguous;
	const LayoutColumn *column = layout_find_column(index->table, NULL, name->name, &ambiguous);
	StoredType sortable;

	if (column == NULL || layout_key_position(index->layout, column) != NOT_IN_KEY)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("index \"%s\" cannot have column \"%s\"", index->name, name->name),
				column ? errdetail("It is listed twice.") : 0);
	else if (!choose_sortable_type(column, &sortable))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot index column \"%s\" of type %s", column->name,
					   format_type_be(column->declared_type)),
				errdetail("The type has no sortable form."),
				errhint("An index can be on numbers, text, bytea, boolean, uuid, dates and times. "
						"It can include the others."));
	else
		add_part(index, column, sortable, name->descending);
}

/* The row's key follows part by part, so that conditions and orders can go on into it. */
static void
add_row_key(ColocatedIndex *index)
{
	for (int i = 0; i < index->table->key_length; i++)
	{
		const LayoutColumn *column = index->table->key[i];
		int position = layout_key_position(index->layout, column);

		if (position == NOT_IN_KEY || index->layout->key[position]->is_recoded)
			add_part(index, column, column->type, column->descending);
	}
}

static int
compare_cells(const ListCell *a, const ListCell *b)
{
	const LayoutColumn *left = lfirst(a);
	const LayoutColumn *right = lfirst(b);

	return cell_compare_name(&(Cell){left->family, left->qualifier}, right->family,
							 right->qualifier);
}

static void
add_copies(ColocatedIndex *index)
{
	for (int i = 0; i < index->table->ncolumns; i++)
	{
		LayoutColumn *column = &index->table->columns[i];
		LayoutColumn *copy = &index->layout->columns[index->layout->ncolumns];

		if (column_is_key(column))
			continue;
		*copy = *column;
		copy->source = column;
		index->layout->ncolumns++;
		index->copied = lappend(index->copied, column);
	}
	list_sort(index->copied, compare_cells);
}

/* The anchor, with as many zeros as keep all keys that start with it below the next. */
static Bytes
header_between(Bytes anchor, Bytes next)
{
	while (anchor.len <= next.len && bytes_has_prefix(next, anchor))
		anchor = bytes_padded(anchor, anchor.len + 1, 0);
	return anchor;
}

/* Raises the error if there can be no such index. */
void
colocated_prepare(ColocatedIndex *index)
{
	int parts = list_length(index->columns) + index->table->key_length;
	Layout *layout = index->layout = palloc0(sizeof(Layout));
	StringInfoData id;
	ListCell *lc;

	initStringInfo(&id);
	append_big_endian(&id, index->id, sizeof(index->id));
	index->qualifier = layout->empty_qualifier = bytes_of_buffer(&id);
	index->prefixes = index->copied = NIL;
	foreach(lc, index->anchors)
	{
		const ListCell *next = lnext(index->anchors, lc);
		Bytes header =
			header_between(*(Bytes *) lfirst(lc), next ? *(Bytes *) lfirst(next) : NO_BYTES);

		index->prefixes =
			lappend(index->prefixes, bytes_boxed(bytes_joined(header, index->qualifier)));
	}

	layout->table_name = layout->full_name = index->name;
	layout->hbase_table = index->table->hbase_table;
	layout->empty_family = bytes_of_string(INDEX_FAMILY);
	layout->columns = palloc((parts + index->table->ncolumns) * sizeof(LayoutColumn));
	layout->key = palloc(parts * sizeof(LayoutColumn *));
	index->readers = palloc0(parts * sizeof(Conversion *));
	index->writers = palloc0(parts * sizeof(Conversion *));
	foreach(lc, index->columns)
		add_indexed_column(index, lfirst(lc));
	add_row_key(index);
	layout->base_key_length = layout->key_length;
	add_copies(index);
}

/* For regions that start at these ascending keys.  Both lists are of Bytes. */
List *
anchors_at(List *starts)
{
	List *anchors = list_make1(bytes_boxed(NO_BYTES));
	int stride = (list_length(starts) - 1) / MAX_ANCHORS + 1;

	for (int i = stride; i < list_length(starts); i += stride)
	{
		Bytes *start = list_nth(starts, i);

		/* Between keys that differ only in zeros at their end, there is no room for entries. */
		if (start->len <= MAX_ANCHOR_BYTES &&
			bytes_compare(header_between(*(Bytes *) llast(anchors), *start), *start) < 0)
			anchors = lappend(anchors, start);
	}
	return anchors;
}

/* That of the greatest anchor at or below the key, which may be a row's or an entry's. */
Bytes
colocated_prefix(const ColocatedIndex *index, Bytes key)
{
	int low = 0;
	int high = list_length(index->anchors);

	while (high - low > 1)
	{
		int middle = low + (high - low) / 2;

		if (bytes_compare(*(Bytes *) list_nth(index->anchors, middle), key) <= 0)
			low = middle;
		else
			high = middle;
	}
	return *(Bytes *) list_nth(index->prefixes, low);
}

KeyRanges
colocated_all_entries(const ColocatedIndex *index)
{
	KeyRanges ranges = {0};
	ListCell *lc;

	foreach(lc, index->prefixes)
		key_ranges_add_prefix(&ranges, *(Bytes *) lfirst(lc));
	key_ranges_normalize(&ranges);
	return ranges;
}

/* Those that writers must keep. */
List *
index_set_live(const IndexSet *set)
{
	List *live = NIL;
	ListCell *lc;

	foreach(lc, set ? set->indexes : NIL)
	{
		if (((const ColocatedIndex *) lfirst(lc))->state != INDEX_DROPPED)
			live = lappend(live, lfirst(lc));
	}
	return live;
}

/* NULL if there is none. */
ColocatedIndex *
index_set_find(const IndexSet *set, uint32 id)
{
	ListCell *lc;

	foreach(lc, set ? set->indexes : NIL)
	{
		if (((const ColocatedIndex *) lfirst(lc))->id == id)
			return lfirst(lc);
	}
	return NULL;
}

bool
index_set_expires(const IndexSet *set, Bytes family)
{
	ListCell *lc;

	foreach(lc, set ? set->expiring_families : NIL)
	{
		if (bytes_equal(*(Bytes *) lfirst(lc), family))
			return true;
	}
	return false;
}
