/*
 * stored_indexes.c
 *		A table's co-located indexes as JSON; see docs/formats.md.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/json.h"

#include "src/catalog/stored_json.h"
#include "src/connection/options.h"

const char *const index_state_names[] = {"building", "active", "dropped"};

/* Such as "status, placed DESC"; NULL for an empty list. */
char *
ordered_names_text(List *names)
{
	StringInfoData text;
	ListCell *lc;

	initStringInfo(&text);
	foreach(lc, names)
	{
		const OrderedName *entry = lfirst(lc);

		appendStringInfo(&text, "%s%s%s", text.len > 0 ? ", " : "", quote_identifier(entry->name),
						 entry->descending ? " DESC" : "");
	}
	return names ? text.data : NULL;
}

static void
append_hex_array(StringInfo out, const char *name, List *values)
{
	ListCell *lc;

	appendStringInfo(out, "\"%s\": [", name);
	foreach(lc, values)
	{
		const Bytes *value = lfirst(lc);

		appendStringInfoString(out, foreach_current_index(lc) > 0 ? ", \"" : "\"");
		enlargeStringInfo(out, 2 * value->len);
		out->len += (int) hex_encode((const char *) value->data, value->len, out->data + out->len);
		appendStringInfoChar(out, '"');
	}
	appendStringInfoString(out, "], ");
}

static void
append_index(StringInfo out, const ColocatedIndex *index)
{
	appendStringInfoString(out, "{\"name\": ");
	escape_json(out, index->name);
	appendStringInfo(out, ", \"id\": %u, \"state\": \"%s\", \"key\": ", index->id,
					 index_state_names[index->state]);
	escape_json(out, ordered_names_text(index->columns));
	appendStringInfoString(out, ", ");
	append_hex_array(out, "anchors", index->anchors);
	definition_append_json(out, index->definition);
	appendStringInfoChar(out, '}');
}

Bytes
index_set_to_text(const IndexSet *set, const char *table_name)
{
	StringInfoData out;
	ListCell *lc;

	stored_json_begin(&out);
	appendStringInfo(&out, "\"last_id\": %u, \"endpoint\": %s, ", set->last_id,
					 set->has_endpoint ? "true" : "false");
	append_hex_array(&out, "expiring_families", set->expiring_families);
	appendStringInfoString(&out, "\"indexes\": [");
	foreach(lc, set->indexes)
	{
		appendStringInfoString(&out, foreach_current_index(lc) > 0 ? ", " : "");
		append_index(&out, lfirst(lc));
	}
	appendStringInfoChar(&out, ']');
	return stored_json_end(&out, table_name);
}

static List *
read_hex_array(JsonbContainer *object, const char *name)
{
	List *values = NIL;
	ListCell *lc;

	foreach(lc, stored_json_array(object, name, jbvString, MAX_ANCHORS))
	{
		char *text = stored_json_string(*(JsonbValue *) lfirst(lc));
		int length = (int) hex_decode(text, strlen(text), text);

		values = lappend(values, bytes_boxed(bytes_make(text, length)));
	}
	return values;
}

static IndexState
read_state(JsonbContainer *object)
{
	const char *name = stored_json_string(stored_json_member(object, "state", jbvString));

	for (int state = 0; state < (int) lengthof(index_state_names); state++)
	{
		if (strcmp(name, index_state_names[state]) == 0)
			return state;
	}
	stored_json_refuse("state");
	return INDEX_DROPPED;
}

static ColocatedIndex *
read_index(JsonbContainer *object, const char *hbase_table)
{
	ColocatedIndex *index = palloc0(sizeof(ColocatedIndex));
	List *anchors = read_hex_array(object, "anchors");
	char *key = stored_json_string(stored_json_member(object, "key", jbvString));

	index->name = stored_json_string(stored_json_member(object, "name", jbvString));
	index->id = stored_json_number(object, "id", PG_INT32_MAX);
	index->state = read_state(object);
	index->columns = option_ordered_names(options_with(NIL, "key", key), "key");
	index->anchors = anchors_at(anchors);
	index->definition = definition_of_json(object, hbase_table);
	index->table = definition_layout(index->definition);
	if (list_length(index->anchors) != list_length(anchors))
		stored_json_refuse("anchors");
	if (index->columns == NIL || list_length(index->columns) > MAX_INDEXED_COLUMNS ||
		index->table->by_cell)
		stored_json_refuse("key");
	colocated_prepare(index);
	return index;
}

IndexSet *
index_set_of_text(Bytes text, const char *hbase_table)
{
	JsonbContainer *root = stored_json_parse(text);
	IndexSet *set = palloc0(sizeof(IndexSet));
	ListCell *lc;

	set->last_id = stored_json_number(root, "last_id", PG_INT32_MAX);
	set->has_endpoint = stored_json_member(root, "endpoint", jbvBool).val.boolean;
	set->expiring_families = read_hex_array(root, "expiring_families");

	/* Each may have a successor that is being built, and a predecessor that is being removed. */
	foreach(lc, stored_json_array(root, "indexes", jbvBinary, 3 * MAX_COLOCATED_INDEXES))
		set->indexes = lappend(
			set->indexes, read_index(((JsonbValue *) lfirst(lc))->val.binary.data, hbase_table));
	return set;
}
