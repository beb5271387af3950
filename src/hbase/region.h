/*
 * region.h
 *		Which server holds which keys.
 */
#ifndef PHX_REGION_H
#define PHX_REGION_H

#include "src/base/key_range.h"
#include "src/hbase/client.h"

typedef struct Region
{
	Bytes name;
	KeyRange keys;
	Address server;
	int64 opened_at; /* changes whenever it is reopened */
} Region;

extern const Region *region_locate(HBaseClient *client, const char *table, Bytes key,
								   Failure *failure);
extern const Region *region_locate_below(HBaseClient *client, const char *table, Bytes stop,
										 Failure *failure);
extern void region_distrust(HBaseClient *client, const char *table, Bytes key,
							const Failure *failure);
extern void region_forget_table(HBaseClient *client, const char *table);

extern bool hbase_table_exists(HBaseClient *client, const char *table);
extern bool hbase_same_table(HBaseClient *a, HBaseClient *b, const char *table);
extern List *hbase_open_regions(HBaseClient *client, const char *table);
extern List *hbase_table_regions(HBaseClient *client, const char *table, bool fresh);

#endif
