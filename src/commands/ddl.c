/*
 * ddl.c
 *		The functions that change tables and indexes, as far as all tables are alike.
 *
 * Each takes its steps in an order that lets it be called again after it was cut short.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "foreign/foreign.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "src/base/clock.h"
#include "src/catalog/plain_table.h"
#include "src/commands/access.h"
#include "src/commands/colocated_ddl.h"
#include "src/commands/ddl.h"
#include "src/connection/options.h"
#include "src/hbase/region.h"
#include "src/pending/pending.h"
#include "src/write/locks.h"

#define MAX_LISTED_VALUES 10000
#define NOTICEABLE_WAIT_MS 5000
#define NOTICE_INTERVAL_MS 5000

PG_FUNCTION_INFO_V1(phx_create_table);
PG_FUNCTION_INFO_V1(phx_alter_table);
PG_FUNCTION_INFO_V1(phx_drop_table);
PG_FUNCTION_INFO_V1(phx_create_index);
PG_FUNCTION_INFO_V1(phx_drop_index);
PG_FUNCTION_INFO_V1(phx_realign_index);

/* The function's first argument is the foreign table. */
Ddl
ddl_begin(FunctionCallInfo fcinfo, const char *function, const char *action)
{
	Ddl ddl = {function, action};

	if (PG_ARGISNULL(0))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s needs a foreign table", function));
	ddl.relation = table_for_changing(PG_GETARG_OID(0), function, &ddl.connection);
	ddl.client = ddl.connection->client;
	ddl.is_plain = options_make_plain(GetForeignTable(PG_GETARG_OID(0))->options);
	if (ddl.connection->tenant_id)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("a tenant may not call %s", function));
	return ddl;
}

/* Waits for this PostgreSQL's other changes to it, and forgets what we knew. */
void
ddl_claim_table(const Ddl *ddl, const char *hbase_table)
{
	if (pending_tables_of(ddl->connection, hbase_table) != NIL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("cannot %s HBase table \"%s\", since this transaction has written to it",
					   ddl->action, hbase_table),
				errhint("Commit first."));
	lock_structure(hbase_table);
	region_forget_table(ddl->client, hbase_table);
	remote_table_forget_all();
}

/*
 * Returns when no write is left that has not seen what was just stored.  This PostgreSQL's writers
 * hold a lock.  Of the others we know only how long they can take.
 */
void
ddl_await_writers(const char *hbase_table, int wait_ms)
{
	if (wait_ms >= NOTICEABLE_WAIT_MS)
		ereport(
			NOTICE,
			errmsg("waiting %d s for writes that do not know of the change", wait_ms / 1000),
			errhint(
				"If no other PostgreSQL server writes the table, phx_fdw.writer_wait can be 0."));
	await_hbase_time(hbase_time_now() + wait_ms);
	await_commits(hbase_table);
}

/* Tells how far an index's build has come, unless that was told a moment ago. */
void
ddl_notice_progress(const char *index, int64 rows, bool is_last, int64 *noticed_at)
{
	if (!is_last && hbase_time_now() - *noticed_at < NOTICE_INTERVAL_MS)
		return;
	ereport(NOTICE, errmsg("index \"%s\": " INT64_FORMAT " rows done", index, rows));
	*noticed_at = hbase_time_now();
}

static Datum
ddl_end(const Ddl *ddl)
{
	remote_table_forget_all();
	relation_close(ddl->relation, NoLock);
	PG_RETURN_VOID();
}

static List *
strings_of_argument(FunctionCallInfo fcinfo, int number, const char *name)
{
	List *strings = NIL;
	ArrayIterator elements;
	Datum element;
	bool isnull;

	if (PG_ARGISNULL(number))
		return NIL;
	elements = array_create_iterator(PG_GETARG_ARRAYTYPE_P(number), 0, NULL);
	while (array_iterate(elements, &element, &isnull))
	{
		if (isnull || list_length(strings) == MAX_LISTED_VALUES)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("%s may hold up to %d values, and no null", name, MAX_LISTED_VALUES));
		strings = lappend(strings, TextDatumGetCString(element));
	}
	return strings;
}

/* A value of the first key column, or else the key's own bytes in hex. */
static Bytes
split_key_of(const Conversion *conversion, char *text)
{
	StringInfoData key;
	Oid parameter;
	Bytes raw;
	Oid input;

	if (bytes_from_user_text(text, &raw) && text[0] == '\\')
		return raw;
	initStringInfo(&key);
	getTypeInputInfo(conversion->type, &input, &parameter);
	value_encode(conversion, OidInputFunctionCall(input, text, parameter, conversion->typmod),
				 &key);
	return bytes_of_buffer(&key);
}

/* Phoenix's skip scan counts on each region's start being as long as a whole key. */
static Bytes
padded_to_whole_key(const Layout *layout, Bytes key)
{
	int length = layout->salt_buckets > 0;

	for (int i = 0; i < layout->key_length; i++)
	{
		int width = stored_width(&layout->key[i]->type);

		if (width > 0)
			length += width;
		else if (length > key.len)
			length++;
		else if (i < layout->key_length - 1)
			length = bytes_find(key, length, '\0') + 1;
	}
	return bytes_padded(key, Max(length, key.len), 0);
}

/*
 * In order, or the master would make regions that overlap.  The type is the one to read the texts
 * as, or invalid for the first key column's own.
 */
List *
ddl_split_keys(const Layout *layout, List *texts, Oid type, int32 typmod)
{
	const LayoutColumn *part = layout->key[0];
	KeyRanges keys = {0};
	List *given = NIL;
	List *sorted = NIL;
	ListCell *lc;

	if (layout->salt_buckets > 0 && texts != NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a salted table cannot have split_on"),
				errdetail("It starts with a region for each bucket."));
	for (int bucket = 1; bucket < layout->salt_buckets; bucket++)
		given = lappend(given, bytes_boxed(bytes_padded(NO_BYTES, 1, (uint8) bucket)));
	foreach(lc, texts)
		given =
			lappend(given, bytes_boxed(split_key_of(
							   OidIsValid(type)
								   ? conversion_create(&part->type, part->descending, type, typmod)
								   : conversion_natural(&part->type, part->descending),
							   lfirst(lc))));
	foreach(lc, given)
	{
		Bytes key = *(Bytes *) lfirst(lc);

		key_ranges_add_key(&keys, layout->is_plain ? key : padded_to_whole_key(layout, key));
	}
	key_ranges_normalize(&keys);
	for (int i = 0; i < keys.count; i++)
		sorted = lappend(sorted, &keys.items[i].start);
	return sorted;
}

/* Without those that hold indexes and stamps. */
List *
families_of_users(const TableDescriptor *descriptor)
{
	List *families = NIL;
	ListCell *lc;

	foreach(lc, descriptor->families)
	{
		if (!family_is_hidden(((const FamilyDescriptor *) lfirst(lc))->name))
			families = lappend(families, lfirst(lc));
	}
	return families;
}

/* A new family is like the model, if there is one. */
void
ddl_add_family(TableDescriptor *descriptor, Bytes name, const FamilyDescriptor *model)
{
	FamilyDescriptor *family = palloc0(sizeof(FamilyDescriptor));

	if (name.len == 0 || descriptor_family(descriptor, name))
		return;
	family_name_check(name);
	family->name = name;
	family->properties = model ? list_copy(model->properties)
							   : property_set(NIL, "DATA_BLOCK_ENCODING", "FAST_DIFF");
	descriptor->families = lappend(descriptor->families, family);
}

Datum
phx_create_table(PG_FUNCTION_ARGS)
{
	Ddl ddl = ddl_begin(fcinfo, "phx_create_table()", "create");
	List *split_on = strings_of_argument(fcinfo, 1, "split_on");
	Jsonb *properties = PG_ARGISNULL(2) ? NULL : PG_GETARG_JSONB_P(2);

	if (ddl.is_plain)
		plain_create_table(&ddl, split_on, properties);
	else
		phoenix_create_table(&ddl, split_on, properties);
	return ddl_end(&ddl);
}

Datum
phx_alter_table(PG_FUNCTION_ARGS)
{
	Ddl ddl = ddl_begin(fcinfo, "phx_alter_table()", "alter");
	List *drop_columns = strings_of_argument(fcinfo, 1, "drop_columns");
	Jsonb *properties = PG_ARGISNULL(2) ? NULL : PG_GETARG_JSONB_P(2);

	if (drop_columns != NIL)
		PreventInTransactionBlock(true, "phx_alter_table() with drop_columns");
	if (ddl.is_plain)
		plain_alter_table(&ddl, drop_columns, properties);
	else
		phoenix_alter_table(&ddl, drop_columns, properties);
	return ddl_end(&ddl);
}

Datum
phx_drop_table(PG_FUNCTION_ARGS)
{
	Ddl ddl = ddl_begin(fcinfo, "phx_drop_table()", "drop");

	PreventInTransactionBlock(true, ddl.function);
	if (ddl.is_plain)
		plain_drop_table(&ddl);
	else
		phoenix_drop_table(&ddl);
	return ddl_end(&ddl);
}

static char *
index_name_argument(FunctionCallInfo fcinfo, const Ddl *ddl)
{
	if (PG_ARGISNULL(1))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s needs the index's name", ddl->function));
	return text_to_cstring(PG_GETARG_TEXT_PP(1));
}

/* A list of OrderedName. */
static List *
names_of_argument(FunctionCallInfo fcinfo, int number, const char *name)
{
	char *list = PG_ARGISNULL(number) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(number));
	List *names = ordered_names_of_text(list);

	if (names == NIL && list && list[strspn(list, " ")] != '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for argument \"%s\": \"%s\"", name, list),
				errdetail("An index cannot have expressions, COLLATE, or NULLS FIRST or LAST."),
				errhint("List column names, such as 'status, placed DESC'."));
	return names;
}

Datum
phx_create_index(PG_FUNCTION_ARGS)
{
	Ddl ddl = ddl_begin(fcinfo, "phx_create_index()", "index");
	char *name = index_name_argument(fcinfo, &ddl);
	List *indexed = names_of_argument(fcinfo, 2, "columns");
	List *included = names_of_argument(fcinfo, 3, "include");

	if (ddl.is_plain)
		colocated_create_index(&ddl, name, indexed, included);
	else
		phoenix_create_index(&ddl, name, indexed, included);
	return ddl_end(&ddl);
}

Datum
phx_drop_index(PG_FUNCTION_ARGS)
{
	Ddl ddl = ddl_begin(fcinfo, "phx_drop_index()", "alter");
	char *name = index_name_argument(fcinfo, &ddl);

	PreventInTransactionBlock(true, ddl.function);
	if (ddl.is_plain)
		colocated_drop_index(&ddl, name);
	else
		phoenix_drop_index(&ddl, name);
	return ddl_end(&ddl);
}

Datum
phx_realign_index(PG_FUNCTION_ARGS)
{
	Ddl ddl = ddl_begin(fcinfo, "phx_realign_index()", "alter");

	if (!ddl.is_plain)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("only a co-located index can be realigned"),
				errdetail("Foreign table \"%s\" does not have the option hbase_table.",
						  RelationGetRelationName(ddl.relation)));
	colocated_realign_index(&ddl, index_name_argument(fcinfo, &ddl));
	return ddl_end(&ddl);
}
