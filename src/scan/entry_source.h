/*
 * entry_source.h
 *		The entries of an index of either kind, within some of its keys.
 */
#ifndef PHX_ENTRY_SOURCE_H
#define PHX_ENTRY_SOURCE_H

#include "src/catalog/remote_table.h"
#include "src/scan/read_plan.h"

typedef struct Entry
{
	Bytes key;		/* in the index's layout */
	const Row *row; /* NULL until it is known, and if it does not have this entry */
	Bytes row_key;	/* if the row is to be fetched */
} Entry;

typedef struct EntryRequest
{
	const RemoteTable *table;
	const TableIndex *index;
	const KeyPlan *keys;
	const ReadPlan *plan; /* for its order and its pace */
	List *fields;		  /* those that an entry must give, if it may stand in for its row */
	bool trusts_entries;
	ReadCounts *counts;
} EntryRequest;

typedef struct EntrySource EntrySource;

/* Each kind embeds this at the start of its own state. */
struct EntrySource
{
	/*
	 * False at the end.  An entry with no key is to be passed over.  It lasts until the next call,
	 * or until the current memory context is reset.
	 */
	bool (*next)(EntrySource *source, Entry *entry);

	/* Whether the row that the entry leads to would have that entry now. */
	bool (*is_of_row)(EntrySource *source, Bytes entry_key, const Row *row);

	/* Settles the uncertain entries that have come so far.  It may be NULL. */
	void (*repair)(EntrySource *source);
};

/* These queue the first requests.  A source ends with the current memory context. */
extern EntrySource *phoenix_entries_start(const EntryRequest *request);
extern EntrySource *colocated_entries_start(const EntryRequest *request);

#endif
