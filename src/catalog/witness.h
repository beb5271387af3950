/*
 * witness.h
 *		Noticing that catalog rows have changed since they were read.
 */
#ifndef PHX_WITNESS_H
#define PHX_WITNESS_H

#include "src/hbase/reader.h"

/* Looking for a table takes a request to hbase:meta, which all clients share. */
#define MISSING_TABLE_TRUST_MS 2000

/* What a few cells of some rows held.  A row that was missing counts too. */
typedef struct Witness
{
	HBaseQuery query;
	KeyRanges keys;
	bool sees_links;	   /* of a catalog entry, besides its header */
	bool table_is_missing; /* then it watches only for the table to come */
	uint64 digest;
	TimestampTz seen_at;
	int64 trusted_ms; /* how long after that there is no need to look again */
} Witness;

extern Witness *witness_create(const char *table, const char *qualifier);
extern void witness_add_range(Witness *witness, KeyRange range);
extern void witness_note_row(Witness *witness, const Row *row);
extern bool witness_is_older(const Witness *witness, int64 milliseconds);
extern bool witnesses_agree(List *witnesses, HBaseClient *client, bool distrust);

#endif
