/*
 * maintainer.c
 *		The attributes by which a mutation asks Phoenix's server to maintain indexes.
 *
 * The server looks nothing up.  It builds the index rows that these describe, and no others.
 */
#include "postgres.h"

#include "src/encode/row_key.h"
#include "src/hbase/protobuf.h"
#include "src/phoenix/attributes.h"
#include "src/phoenix/index.pb-c.h"
#include "src/phoenix/maintainer.h"
#include "src/phoenix/writable.h"

#define SLOT_BIAS 127
#define SMALLINT_ID 5
#define BIGINT_ID (-5)

CellName *
cell_name_create(Bytes family, Bytes qualifier)
{
	CellName *name = palloc(sizeof(CellName));

	*name = (CellName){family, qualifier};
	return name;
}

static Phoenix__CellName **
cell_messages(List *names, size_t *count)
{
	Phoenix__CellName **messages = palloc(list_length(names) * sizeof(Phoenix__CellName *));
	ListCell *lc;

	*count = 0;
	foreach(lc, names)
	{
		const CellName *name = lfirst(lc);
		Phoenix__CellName *message = palloc(sizeof(Phoenix__CellName));

		phoenix__cell_name__init(message);
		message->family = to_binary(name->family);
		message->qualifier = to_binary(name->qualifier);
		messages[(*count)++] = message;
	}
	return messages;
}

static void
append_bit_set(StringInfo out, uint64 bits, int capacity)
{
	int width = 1;

	while (8 * width < capacity)
		width *= 2;
	append_big_endian(out, bits, width);
}

/*
 * Which parts descend, which of the table's key columns are constants, and the part that holds each
 * of the others.  The expressions take the parts that are left, in order.
 */
static Bytes
key_map(const Layout *layout, const Maintainer *index)
{
	int first = layout->multi_tenant ? 1 : 0;
	int count = index->parent_key_length - first;
	uint8 slots[MAX_MAINTAINED_PARTS] = {0};
	uint64 descending = 0;
	uint64 constants = 0;
	StringInfoData out;
	ListCell *lc;

	for (int i = first; i < index->parent_key_length; i++)
		constants |= UINT64CONST(1) << (salt_width(layout) + i);
	foreach(lc, index->parts)
	{
		const IndexPart *part = lfirst(lc);

		descending |= (uint64) part->descending << foreach_current_index(lc);
		if (part->key_position == NOT_IN_KEY)
			count++;
		else
		{
			constants &= ~(UINT64CONST(1) << (salt_width(layout) + part->key_position));
			slots[part->key_position - first] = (uint8) (foreach_current_index(lc) - SLOT_BIAS);
		}
	}
	initStringInfo(&out);
	append_bit_set(&out, descending, count);
	append_bit_set(&out, constants, salt_width(layout) + layout->key_length);
	append_bytes(&out, bytes_make(slots, count));
	return bytes_of_buffer(&out);
}

static Bytes
joined_expressions(const Maintainer *index)
{
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	foreach(lc, index->parts)
	{
		const IndexPart *part = lfirst(lc);

		if (part->key_position == NOT_IN_KEY)
			append_bytes(&out, *part->expression);
	}
	return bytes_of_buffer(&out);
}

static int
count_families(const Layout *layout)
{
	HBaseQuery seen = {0};

	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (!column_is_key(&layout->columns[i]))
			query_add_family(&seen, layout->columns[i].family);
	}
	return list_length(seen.families);
}

/* "message" comes with the fields that describe the table. */
static Bytes
pack_one(const Layout *layout, const Maintainer *index, Phoenix__Maintainer message)
{
	Phoenix__Slice empty_family = PHOENIX__SLICE__INIT;

	message.name = to_binary(index->name);
	message.hbase_table = to_binary(bytes_of_string(index->hbase_table));
	message.has_id = message.has_id_type = index->id.len > 0;
	message.id = to_binary(index->id);
	message.id_type = index->id.len == sizeof(int64) ? BIGINT_ID : SMALLINT_ID;
	message.is_local = index->is_local;
	message.is_uncovered = index->is_uncovered;
	message.has_new_keys = index->has_new_keys;
	message.skips_wal = index->skips_wal;
	message.salt_buckets = index->salt_buckets;
	message.encoding_scheme = index->format.encoding_scheme;
	message.storage_scheme = index->format.storage_scheme;

	empty_family.data = to_binary(index->empty_family);
	empty_family.length = index->empty_family.len;
	message.empty_family = &empty_family;

	message.parent_type = index->parent_is_view ? "VIEW" : "TABLE";
	message.parent_key_length = salt_width(layout) + index->parent_key_length;
	message.expressions = to_binary(joined_expressions(index));
	message.key_map = to_binary(key_map(layout, index));

	message.covered_in_table = cell_messages(index->covered_in_table, &message.n_covered_in_table);
	if (index->format.encoding_scheme > 0)
		message.covered_in_index =
			cell_messages(index->covered_in_index, &message.n_covered_in_index);
	if (index->condition)
	{
		message.has_condition = true;
		message.condition = to_binary(*index->condition);
		message.condition_cells = cell_messages(index->condition_cells, &message.n_condition_cells);
	}
	return protobuf_pack(&message);
}

/* The layout is that of the table or view being written, whatever the indexes were created on. */
Bytes
maintainers_pack(const Layout *layout, CellFormat format, List *maintainers)
{
	Phoenix__Maintainer shared = PHOENIX__MAINTAINER__INIT;
	int count = list_length(maintainers);
	StringInfoData out;
	ListCell *lc;

	shared.multi_tenant = layout->multi_tenant;
	shared.table_empty_family = to_binary(layout->empty_family);
	shared.table_family_count = count_families(layout);

	/* Told the truth, a server from 5.3.1 on keeps the entries of a row that is overwritten. */
	shared.table_is_immutable = false;
	shared.table_encoding_scheme = format.encoding_scheme;
	shared.table_storage_scheme = format.storage_scheme;

	initStringInfo(&out);
	append_vint(&out, layout->salt_buckets > 0 ? -count : count);
	append_key_schema(&out, layout);
	foreach(lc, maintainers)
		append_counted(&out, pack_one(layout, lfirst(lc), shared));
	return bytes_of_buffer(&out);
}

/* As QueryAttribute.  The id is never looked up, but a mutation without one is not indexed. */
List *
maintainers_attributes(Bytes packed)
{
	HBaseQuery holder = {0};

	query_add_attribute(&holder, "IdxUUID", bytes_of_string("phx_fdw."));
	query_add_attribute(&holder, "IdxProtoMD", bytes_copy(packed));
	phoenix_state_version(&holder);
	return holder.attributes;
}
