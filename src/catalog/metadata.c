/*
 * metadata.c
 *		Changing Phoenix's catalog, through the coprocessor that guards it.
 *
 * It judges a change against what the catalog has, but stores the rows of a new object unseen.
 */
#include "postgres.h"

#include "src/catalog/metadata.h"
#include "src/catalog/metadata.pb-c.h"
#include "src/catalog/mutex.h"
#include "src/encode/describe.h"
#include "src/hbase/endpoint.h"
#include "src/hbase/mutation.h"
#include "src/hbase/protobuf.h"
#include "src/hbase/region.h"
#include "src/phoenix/attributes.h"

/* The first two tell what the server found, which is success for one method or another. */
typedef enum ResultCode
{
	CODE_TABLE_EXISTS = 0,
	CODE_NO_TABLE = 1,
	CODE_NO_COLUMN = 2,
	CODE_COLUMN_EXISTS = 3,
	CODE_CHANGED_MEANWHILE = 4,
	CODE_WRONG_REGION = 5,
	CODE_NEWER_TABLE = 6,
	CODE_NOT_ALLOWED = 7,
	CODE_NO_PARENT = 9,
	CODE_NO_SCHEMA = 16,
	CODE_TOO_MANY_INDEXES = 22,
} ResultCode;

static const struct
{
	ResultCode code;
	int sqlstate;
	const char *reason;
} refusals[] = {
	{CODE_TABLE_EXISTS, ERRCODE_DUPLICATE_TABLE, "A table, view or index has that name."},
	{CODE_NO_TABLE, ERRCODE_UNDEFINED_TABLE, "It does not exist."},
	{CODE_NO_COLUMN, ERRCODE_UNDEFINED_COLUMN, "The column does not exist."},
	{CODE_COLUMN_EXISTS, ERRCODE_DUPLICATE_COLUMN, "The column exists."},
	{CODE_NOT_ALLOWED, ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST,
	 "It has a view that is in the way, such as one with a like-named column of another type."},
	{CODE_NO_PARENT, ERRCODE_UNDEFINED_TABLE, "Its table does not exist."},
	{CODE_NO_SCHEMA, ERRCODE_UNDEFINED_SCHEMA, "Its schema does not exist."},
	{CODE_TOO_MANY_INDEXES, ERRCODE_PROGRAM_LIMIT_EXCEEDED,
	 "The table has as many indexes as phoenix.index.maxIndexesPerTable allows."},
};

static const char *const methods[] = {
	[CATALOG_CREATE] = "createTable",
	[CATALOG_ADD_COLUMNS] = "addColumn",
	[CATALOG_SET_PROPERTIES] = "addColumn",
	[CATALOG_DROP_COLUMNS] = "dropColumn",
	[CATALOG_DROP_TABLE] = "dropTable",
	[CATALOG_DROP_INDEX] = "dropTable",
	[CATALOG_SET_INDEX_STATE] = "updateIndexState",
};

static Phoenix__CatalogMutation *
mutation_message(const Row *row)
{
	Phoenix__CatalogMutation *mutation = palloc(sizeof(Phoenix__CatalogMutation));
	Phoenix__CatalogCell *cells = palloc(row->ncells * sizeof(Phoenix__CatalogCell));
	Phoenix__CatalogFamily *family;

	phoenix__catalog_mutation__init(mutation);
	mutation->row = to_binary(row->key);
	mutation->type = row->ncells > 0 ? MUTATE_PUT : MUTATE_DELETE;
	if (row->ncells == 0)
		return mutation;
	family = mutation->family = palloc(sizeof(Phoenix__CatalogFamily));
	phoenix__catalog_family__init(family);
	family->name = to_binary(row->cells->family);
	family->cells = palloc(row->ncells * sizeof(Phoenix__CatalogCell *));
	for (int i = 0; i < row->ncells; i++)
	{
		phoenix__catalog_cell__init(&cells[i]);
		cells[i].qualifier = to_binary(row->cells[i].qualifier);
		cells[i].value = to_binary(row->cells[i].value);
		family->cells[family->n_cells++] = &cells[i];
	}
	return mutation;
}

static Bytes
pack_request(const CatalogChange *change)
{
	Phoenix__ChangeRequest plain = PHOENIX__CHANGE_REQUEST__INIT;
	Phoenix__AddRequest add = PHOENIX__ADD_REQUEST__INIT;
	Phoenix__DropRequest drop = PHOENIX__DROP_REQUEST__INIT;
	ListCell *lc;

	plain.mutations = palloc(list_length(change->rows) * sizeof(Phoenix__CatalogMutation *));
	foreach(lc, change->rows)
		plain.mutations[plain.n_mutations++] = mutation_message(lfirst(lc));
	add.mutations = drop.mutations = plain.mutations;
	add.n_mutations = drop.n_mutations = plain.n_mutations;
	add.client_version = drop.client_version = plain.client_version = PHOENIX_CLIENT_VERSION;
	add.adds_columns = change->action == CATALOG_ADD_COLUMNS;
	drop.table_type = change->action == CATALOG_DROP_INDEX ? "i" : "u";
	if (change->action == CATALOG_DROP_TABLE || change->action == CATALOG_DROP_INDEX)
		return protobuf_pack(&drop);
	return add.adds_columns ? protobuf_pack(&add) : protobuf_pack(&plain);
}

static void
report_refusal(const CatalogChange *change, const Phoenix__ChangeResponse *response)
{
	const char *reason = psprintf("Its answer was code %d.", response->code);
	int sqlstate = ERRCODE_FDW_ERROR;

	for (int i = 0; i < lengthof(refusals); i++)
	{
		if ((int) refusals[i].code == response->code)
		{
			sqlstate = refusals[i].sqlstate;
			reason = refusals[i].reason;
		}
	}
	if (response->column.len > 0)
		reason = psprintf("%s It names column %s.", reason,
						  describe_text(from_binary(response->column)));
	ereport(ERROR, errcode(sqlstate),
			errmsg("Phoenix refuses the change to \"%s\"", change->object),
			errdetail("%s", reason));
}

static bool
has_succeeded(const CatalogChange *change, const Phoenix__ChangeResponse *response)
{
	if (change->action == CATALOG_CREATE)
		return response->code == CODE_NO_TABLE && response->has_table;
	return response->code == CODE_TABLE_EXISTS;
}

/*
 * Returns false if the catalog is not as the caller saw it, perhaps through a lost try of this very
 * call.  The caller should then look again.  Raises the error for any other refusal.
 */
bool
phoenix_change_catalog(const Catalog *catalog, const CatalogChange *change)
{
	EndpointCall call = {catalog->entries_table, ((const Row *) linitial(change->rows))->key,
						 "MetaDataService", methods[change->action], pack_request(change)};
	const Phoenix__ChangeResponse *response;

	if (!phoenix_mutexes_take(catalog, change->mutexes))
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("another client is adding columns or views to \"%s\"", change->object),
				errhint("Call the function again."));
	response = protobuf_unpack(&phoenix__change_response__descriptor,
							   hbase_call_endpoint(catalog->client, &call));
	phoenix_mutexes_release(catalog, change->mutexes);
	if (response == NULL)
		ereport(ERROR, errcode(ERRCODE_PROTOCOL_VIOLATION),
				errmsg("Phoenix's catalog sent a malformed reply"));
	if (has_succeeded(change, response))
		return true;
	if (response->code == CODE_WRONG_REGION)
		region_forget_table(catalog->client, call.table);
	else if (!call.may_have_run && response->code != CODE_CHANGED_MEANWHILE &&
			 response->code != CODE_NEWER_TABLE)
		report_refusal(change, response);
	return false;
}

/* That of the coprocessor, such as "5.2", since it misstates the patch release.  NULL if it cannot
 * be asked. */
char *
phoenix_version(const Catalog *catalog)
{
	Phoenix__VersionRequest request = PHOENIX__VERSION_REQUEST__INIT;
	EndpointCall call = {catalog->entries_table, NO_BYTES, "MetaDataService", "getVersion"};
	const Phoenix__VersionResponse *response;

	if (!hbase_has_endpoints(catalog->client))
		return NULL;
	request.client_version = PHOENIX_CLIENT_VERSION;
	call.request = protobuf_pack(&request);
	response = protobuf_unpack(&phoenix__version_response__descriptor,
							   hbase_call_endpoint(catalog->client, &call));
	return response ? psprintf("%d.%d", (uint8) (response->versions >> 24),
							   (uint8) (response->versions >> 16))
					: NULL;
}
