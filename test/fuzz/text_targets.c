/*
 * text_targets.c
 *		Targets for Phoenix's SQL, our stored JSON, and shorter texts.
 */
#include "postgres.h"

#include "src/base/compat.h"
#include "src/catalog/index_expression.h"
#include "src/catalog/plain_table.h"
#include "src/catalog/remote_table.h"
#include "src/catalog/stored_json.h"
#include "src/connection/options.h"
#include "src/hbase/rpc/wire.h"
#include "test/fuzz/fuzz.h"

static void *
prepare_layout(const char *name, List **seeds)
{
	return ((RemoteTable *) rows_target.prepare(name, seeds))->layout;
}

/* The first byte says whose text it is: a view's, an index's, or else which column's DEFAULT. */
static void
run_dialect(void *state, Bytes input)
{
	Layout layout = *(Layout *) state;
	char *sql = text_from_utf8(bytes_slice(input, 1, input.len));
	int use = input.len > 0 ? input.data[0] : 0;
	LayoutColumn column = layout.columns[use % layout.ncolumns];
	RowFilter *filter;
	List *fields;

	switch (use)
	{
		case 'V':
			layout.view_sql = sql;
			if ((filter = dialect_view_filter(&layout)) != NULL)
				view_constants(filter);
			break;
		case 'K':
			index_key_expression(&layout, sql, &fields);
			break;
		case 'W':
			index_condition(&layout, sql, &fields);
			break;
		default:
			column.default_sql = sql;
			dialect_default_value(&layout, &column);
			break;
	}
}

static void
run_stored_json(void *subject, Bytes input)
{
	TableDefinition *definition;

	if (strcmp(subject, "indexes") == 0)
	{
		index_set_to_text(index_set_of_text(input, "t"), "t");
		return;
	}
	definition = definition_of_json(stored_json_parse(input), "t");
	definition_layout(definition);
	definition_to_text(definition);
}

/* Each parser gets the same input.  Those that raise errors come last. */
static void
run_texts(void *unused, Bytes input)
{
	char *text = bytes_to_string(input);
	AddressList addresses;
	StoredType type;
	Failure failure;
	Bytes bytes;
	char *znode;

	protobuf_unpack_stored(&pb__meta_znode__descriptor, input);
	failure_from_message(&failure, text, false);
	failure_from_exception(&failure, text, input, false);
	address_list_parse(text, 1, &addresses);
	quorum_parse(text, &addresses, &znode);
	if (stored_type_parse(text, &type))
		stored_type_name(&type);
	text = text_from_utf8(input);
	bytes_from_user_text(text, &bytes);
	option_ordered_names(options_with(NIL, "key", text), "key");
}

const FuzzTarget dialect_target = {"dialect", prepare_layout, run_dialect};
const FuzzTarget stored_json_target = {"stored_json", NULL, run_stored_json};
const FuzzTarget texts_target = {"texts", NULL, run_texts};
