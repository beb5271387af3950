/*
 * retention.h
 *		How much of its past a table is sure to have.
 */
#ifndef PHX_RETENTION_H
#define PHX_RETENTION_H

#include "src/catalog/remote_table.h"
#include "src/hbase/descriptor.h"

#define KEPT_FOREVER PG_INT64_MAX

/* Table properties: Phoenix's own, and our note of when the settings began to hold. */
#define LOOKBACK_PROPERTY "phoenix.max.lookback.age.seconds"
#define HISTORY_START_PROPERTY "phx_fdw.history_start"

/* Times here are HBase's, in milliseconds since 1970. */
typedef struct Retention
{
	int64 window;		  /* how long an outdated cell stays; 0 if that is not sure at all */
	int64 start;		  /* before this, other settings applied */
	const char *obstacle; /* a sentence on why the window is not KEPT_FOREVER */
} Retention;

extern const char *descriptor_history_obstacle(const TableDescriptor *descriptor);
extern void retention_note_creation(TableDescriptor *descriptor, bool is_phoenix);
extern void retention_modify_table(HBaseClient *client, const char *table,
								   const TableDescriptor *wanted, bool is_phoenix);
extern Retention table_retention(const RemoteTable *table, TableDescriptor *descriptor);
extern void retention_require(const Retention *retention, const RemoteTable *table, int64 time);

#endif
