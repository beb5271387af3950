/*
 * index_entry.h
 *		Between the entries of a Phoenix index and the rows of its table.
 */
#ifndef PHX_INDEX_ENTRY_H
#define PHX_INDEX_ENTRY_H

#include "src/catalog/table_index.h"
#include "src/encode/row_decoder.h"
#include "src/pushdown/key_plan.h"

/* The values of a global entry's empty cell. */
#define ENTRY_VERIFIED "\x01"
#define ENTRY_UNVERIFIED "\x02"

typedef struct EntryCodec EntryCodec;

/* The keys of entries are without a local index's prefix. */
extern EntryCodec *entry_codec_create(const TableIndex *index, const Layout *table, List *fields);
extern List *entry_codec_fields(const EntryCodec *codec);
extern Bytes entry_row_key(EntryCodec *codec, Bytes entry_key);
extern bool entry_is_verified(const EntryCodec *codec, const Row *entry);
extern Row entry_as_row(EntryCodec *codec, const Row *entry);
extern bool entry_is_of_row(EntryCodec *codec, Bytes entry_key, const Row *row);

extern List *index_key_fields(const Layout *index, const Layout *table);
extern bool index_keys_may_hold_row(const KeyPlan *keys, const Row *row, bool is_whole);

#endif
