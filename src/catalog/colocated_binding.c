/*
 * colocated_binding.c
 *		Matching co-located indexes with a foreign table.
 *
 * An index has a definition of its own, since foreign tables may map one HBase table in many ways.
 * It serves the columns that a foreign table maps just as it does.
 */
#include "postgres.h"

#include "src/catalog/table_index.h"

/* The column itself if the table has none like it. */
static const LayoutColumn *
counterpart(const ColocatedIndex *index, const Layout *table, const LayoutColumn *column)
{
	bool same_key =
		keys_built_alike(index->table, table) && index->table->key_length == table->key_length;

	for (int i = 0; i < table->key_length && same_key; i++)
		same_key = columns_mapped_alike(index->table->key[i], table->key[i]);
	for (int i = 0; i < table->ncolumns && (same_key || !column_is_key(column)); i++)
	{
		const LayoutColumn *other = &table->columns[i];

		if (columns_mapped_alike(other, column) &&
			other->type.written_type == column->type.written_type &&
			other->type.written_typmod == column->type.written_typmod &&
			(!colocated_keeps_as_text(column) ||
			 (other->declared_type == column->declared_type &&
			  other->declared_typmod == column->declared_typmod)))
			return other;
	}
	return column;
}

static Layout *
layout_over(const ColocatedIndex *index, const Layout *table)
{
	const Layout *own = index->layout;
	Layout *layout = memcpy(palloc(sizeof(Layout)), own, sizeof(Layout));

	layout->columns = palloc(own->ncolumns * sizeof(LayoutColumn));
	layout->key = palloc(own->key_length * sizeof(LayoutColumn *));
	for (int i = 0; i < own->ncolumns; i++)
	{
		LayoutColumn *copy = &layout->columns[i];

		*copy = own->columns[i];
		copy->source = counterpart(index, table, copy->source);
		if (column_is_key(copy))
			layout->key[copy->key_position] = copy;
	}
	return layout;
}

static Field *
field_for_key(const Layout *layout, Field *field)
{
	int position = field ? layout_key_position(layout, field->column) : NOT_IN_KEY;
	Field *recoded;

	if (position == NOT_IN_KEY || !layout->key[position]->is_recoded)
		return field;
	recoded = memcpy(palloc(sizeof(Field)), field, sizeof(Field));
	recoded->conversion = conversion_create(&layout->key[position]->type, false,
											field->conversion->type, field->conversion->typmod);
	return recoded->conversion ? recoded : NULL;
}

/* A TableIndex for each that is complete.  The set may be NULL. */
List *
colocated_indexes_bind(const IndexSet *set, const Layout *table, List *fields)
{
	List *indexes = NIL;
	ListCell *member;
	ListCell *lc;

	foreach(member, set && !table->by_cell ? set->indexes : NIL)
	{
		const ColocatedIndex *colocated = lfirst(member);
		TableIndex *index;

		if (colocated->state != INDEX_ACTIVE)
			continue;
		index = palloc(sizeof(TableIndex));
		*index =
			(TableIndex){colocated->name, layout_over(colocated, table), .colocated = colocated};
		foreach(lc, fields)
			index->fields = lappend(index->fields, field_for_key(index->layout, lfirst(lc)));
		indexes = lappend(indexes, index);
	}
	return indexes;
}
