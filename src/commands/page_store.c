/*
 * page_store.c
 *		The table of paging sessions.
 *
 * It is read and written as a catalog is, without SQL.  So callers need no privilege on it, nothing
 * runs as its owner, and no trigger fires.  Sessions are seen as last committed at any isolation
 * level, as the rows in HBase are.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "src/commands/page_store.h"
#include "src/connection/settings.h"

#define STORE_NAME "phx_page_sessions"
#define INDEX_BY_ID STORE_NAME "_pkey"
#define INDEX_BY_FIRST_EXPIRY STORE_NAME "_first_expiry"

typedef enum StoreColumn
{
	STORE_ID,
	STORE_OWNER,
	STORE_RELATION,
	STORE_TIMEOUT_MS,
	STORE_FIRST_EXPIRY,
	STORE_EXPIRY,
	STORE_GROUP_LENGTH,
	STORE_FOLLOWS_KEY,
	STORE_HAS_ENDED,
	STORE_COLUMNS,
	STORE_FILTER,
	STORE_ORDER,
	STORE_SETTINGS,
	STORE_LAST_ROW,
	STORE_WIDTH,
} StoreColumn;

static Oid
find_in_schema(const char *name, Oid schema)
{
	Oid relid = get_relname_relid(name, schema);

	if (!OidIsValid(relid))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation \"%s.%s\" of extension phx_fdw does not exist",
					   get_namespace_name(schema), name));
	return relid;
}

/* For one of the extension's functions, in whose schema it is.  The caller closes it. */
Relation
page_store_open(Oid function)
{
	Relation store;

	PreventCommandIfReadOnly(psprintf("%s()", get_func_name(function)));
	store = table_open(find_in_schema(STORE_NAME, get_func_namespace(function)), RowExclusiveLock);
	if (RelationGetNumberOfAttributes(store) != STORE_WIDTH)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"%s\" does not match this version of phx_fdw", STORE_NAME));
	return store;
}

static Datum
array_of_texts(List *texts)
{
	ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *lc;

	foreach(lc, texts)
		accumArrayResult(array, lfirst(lc) ? CStringGetTextDatum(lfirst(lc)) : 0,
						 lfirst(lc) == NULL, TEXTOID, CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}

static List *
texts_of_array(Datum array)
{
	ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	List *texts = NIL;
	Datum item;
	bool isnull;

	while (array_iterate(iterator, &item, &isnull))
		texts = lappend(texts, isnull ? NULL : TextDatumGetCString(item));
	return texts;
}

/* No column can be NULL. */
static Datum
value_in(Relation store, HeapTuple row, StoreColumn column)
{
	bool isnull;

	return heap_getattr(row, column + 1, RelationGetDescr(store), &isnull);
}

static Datum
expiry_after(int timeout_ms)
{
	return TimestampTzGetDatum(TimestampTzPlusMilliseconds(GetCurrentTimestamp(), timeout_ms));
}

static bool
has_expired(Relation store, HeapTuple row)
{
	return DatumGetTimestampTz(value_in(store, row, STORE_EXPIRY)) < GetCurrentTimestamp();
}

/*
 * Copies of the rows that pass a test of an indexed column.  A transaction leaves a version behind
 * with each page, and the newest tends to come last, so we read backwards.
 */
static List *
find_rows(Relation store, const char *index_name, ScanKey test, int most)
{
	Relation index =
		index_open(find_in_schema(index_name, RelationGetNamespace(store)), AccessShareLock);
	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	SysScanDesc scan = systable_beginscan_ordered(store, index, snapshot, 1, test);
	List *rows = NIL;
	HeapTuple row;

	while (list_length(rows) < most &&
		   (row = systable_getnext_ordered(scan, BackwardScanDirection)) != NULL)
		rows = lappend(rows, heap_copytuple(row));
	systable_endscan_ordered(scan);
	UnregisterSnapshot(snapshot);
	index_close(index, AccessShareLock);
	return rows;
}

/* The row's newest version, locked until the transaction ends; NULL if it is gone or skipped. */
static HeapTuple
lock_row(Relation store, HeapTuple row, LockWaitPolicy policy)
{
	TupleTableSlot *slot = table_slot_create(store, NULL);
	TM_FailureData failure;
	TM_Result result =
		table_tuple_lock(store, &row->t_self, GetActiveSnapshot(), slot, GetCurrentCommandId(true),
						 LockTupleExclusive, policy, TUPLE_LOCK_FLAG_FIND_LAST_VERSION, &failure);
	HeapTuple newest = result == TM_Ok ? ExecCopySlotHeapTuple(slot) : NULL;

	ExecDropSingleTupleTableSlot(slot);
	return newest;
}

/* Returns its id.  It belongs to the current role. */
pg_uuid_t *
page_store_add(Relation store, const PageSession *session)
{
	Datum expiry = expiry_after(page_timeout_ms);
	Datum values[STORE_WIDTH] = {
		[STORE_ID] = OidFunctionCall0(F_GEN_RANDOM_UUID),
		[STORE_OWNER] = ObjectIdGetDatum(GetUserId()),
		[STORE_RELATION] = ObjectIdGetDatum(session->relid),
		[STORE_TIMEOUT_MS] = Int32GetDatum(page_timeout_ms),
		[STORE_FIRST_EXPIRY] = expiry,
		[STORE_EXPIRY] = expiry,
		[STORE_GROUP_LENGTH] = Int32GetDatum(session->group_length),
		[STORE_FOLLOWS_KEY] = BoolGetDatum(session->follows_key),
		[STORE_HAS_ENDED] = BoolGetDatum(false),
		[STORE_COLUMNS] = CStringGetTextDatum(session->columns),
		[STORE_FILTER] = CStringGetTextDatum(session->filter),
		[STORE_ORDER] = CStringGetTextDatum(session->order),
		[STORE_SETTINGS] = array_of_texts(session->settings),
		[STORE_LAST_ROW] = array_of_texts(NIL),
	};
	bool nulls[STORE_WIDTH] = {0};

	CatalogTupleInsert(store, heap_form_tuple(RelationGetDescr(store), values, nulls));
	CommandCounterIncrement();
	return DatumGetUUIDP(values[STORE_ID]);
}

static char *
text_of_id(const pg_uuid_t *id)
{
	return DatumGetCString(DirectFunctionCall1(uuid_out, UUIDPGetDatum(id)));
}

/* Waits for its turn.  Raises the error unless the session is live, and the current role's. */
PageSession *
page_store_lock(Relation store, const pg_uuid_t *id)
{
	PageSession *session = palloc(sizeof(PageSession));
	HeapTuple row = NULL;
	ScanKeyData test;
	List *found;

	ScanKeyInit(&test, STORE_ID + 1, BTEqualStrategyNumber, F_UUID_EQ, UUIDPGetDatum(id));
	if ((found = find_rows(store, INDEX_BY_ID, &test, 1)) != NIL)
	{
		/* Before the lock, so that a stranger holds nobody up. */
		if (DatumGetObjectId(value_in(store, linitial(found), STORE_OWNER)) != GetUserId())
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("paging session %s belongs to another role", text_of_id(id)));
		row = lock_row(store, linitial(found), LockWaitBlock);
	}
	if (row == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("paging session %s does not exist", text_of_id(id)),
				errdetail("It has expired or been closed, or its opening was not committed."));
	if (has_expired(store, row))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("paging session %s has expired", text_of_id(id)),
				errhint("Open another, with a longer phx_fdw.page_timeout if need be."));

	*session = (PageSession){
		.relid = DatumGetObjectId(value_in(store, row, STORE_RELATION)),
		.columns = TextDatumGetCString(value_in(store, row, STORE_COLUMNS)),
		.filter = TextDatumGetCString(value_in(store, row, STORE_FILTER)),
		.order = TextDatumGetCString(value_in(store, row, STORE_ORDER)),
		.follows_key = DatumGetBool(value_in(store, row, STORE_FOLLOWS_KEY)),
		.group_length = DatumGetInt32(value_in(store, row, STORE_GROUP_LENGTH)),
		.settings = texts_of_array(value_in(store, row, STORE_SETTINGS)),
		.last_row = texts_of_array(value_in(store, row, STORE_LAST_ROW)),
		.has_ended = DatumGetBool(value_in(store, row, STORE_HAS_ENDED)),
		.stored = row,
	};
	return session;
}

/* Saves a locked session's position, and starts its timeout again. */
void
page_store_advance(Relation store, const PageSession *session)
{
	Datum values[STORE_WIDTH];
	bool nulls[STORE_WIDTH];
	ItemPointerData place = session->stored->t_self;

	heap_deform_tuple(session->stored, RelationGetDescr(store), values, nulls);
	values[STORE_EXPIRY] = expiry_after(DatumGetInt32(values[STORE_TIMEOUT_MS]));
	values[STORE_HAS_ENDED] = BoolGetDatum(session->has_ended);
	values[STORE_LAST_ROW] = array_of_texts(session->last_row);
	CatalogTupleUpdate(store, &place, heap_form_tuple(RelationGetDescr(store), values, nulls));
	CommandCounterIncrement();
}

void
page_store_remove(Relation store, const PageSession *session)
{
	CatalogTupleDelete(store, &session->stored->t_self);
	CommandCounterIncrement();
}

/*
 * Removes every role's expired sessions, but for those that another transaction holds.  The index
 * is on the first expiry and not the current one, so that a page need not write to it.
 */
void
page_store_purge(Relation store)
{
	ScanKeyData test;
	List *candidates;
	ListCell *lc;

	ScanKeyInit(&test, STORE_FIRST_EXPIRY + 1, BTLessStrategyNumber, F_TIMESTAMPTZ_LT,
				TimestampTzGetDatum(GetCurrentTimestamp()));
	candidates = find_rows(store, INDEX_BY_FIRST_EXPIRY, &test, PG_INT32_MAX);
	foreach(lc, candidates)
	{
		HeapTuple row =
			has_expired(store, lfirst(lc)) ? lock_row(store, lfirst(lc), LockWaitSkip) : NULL;

		if (row && has_expired(store, row))
			CatalogTupleDelete(store, &row->t_self);
		CHECK_FOR_INTERRUPTS();
	}
	CommandCounterIncrement();
}
