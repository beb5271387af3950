/*
 * ddl.h
 *		What the functions that change a remote table's structure share.
 */
#ifndef PHX_DDL_H
#define PHX_DDL_H

#include "utils/jsonb.h"
#include "utils/relcache.h"

#include "src/catalog/plain_table.h"
#include "src/connection/connection.h"
#include "src/encode/layout.h"
#include "src/hbase/descriptor.h"

/* How many requests a pass over a whole table keeps in flight, leaving room for other clients. */
#define DDL_MAX_REQUESTS 4

/* One call of such a function. */
typedef struct Ddl
{
	const char *function; /* such as "phx_drop_table()" */
	const char *action;	  /* such as "drop" */
	Relation relation;
	Connection *connection;
	HBaseClient *client;
	bool is_plain;
} Ddl;

extern Ddl ddl_begin(FunctionCallInfo fcinfo, const char *function, const char *action);
extern void ddl_claim_table(const Ddl *ddl, const char *hbase_table);
extern void ddl_await_writers(const char *hbase_table, int wait_ms);
extern void ddl_notice_progress(const char *index, int64 rows, bool is_last, int64 *noticed_at);
extern List *ddl_split_keys(const Layout *layout, List *texts, Oid type, int32 typmod);
extern List *families_of_users(const TableDescriptor *descriptor);
extern void ddl_add_family(TableDescriptor *descriptor, Bytes name, const FamilyDescriptor *model);

/* The lists are of strings, and the properties may be NULL.  These are in plain_ddl.c. */
extern TableDefinition *plain_claim_table(const Ddl *ddl);
extern void plain_create_table(const Ddl *ddl, List *split_on, Jsonb *properties);
extern void plain_alter_table(const Ddl *ddl, List *drop_columns, Jsonb *properties);
extern void plain_drop_table(const Ddl *ddl);

/* phoenix_ddl.c and phoenix_alter.c */
extern void phoenix_create_table(const Ddl *ddl, List *split_on, Jsonb *properties);
extern void phoenix_alter_table(const Ddl *ddl, List *drop_columns, Jsonb *properties);
extern void phoenix_drop_table(const Ddl *ddl);

/* The lists are of OrderedName.  These are in phoenix_index.c. */
extern void phoenix_create_index(const Ddl *ddl, const char *name, List *indexed, List *included);
extern void phoenix_drop_index(const Ddl *ddl, const char *name);

#endif
