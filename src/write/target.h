/*
 * target.h
 *		A table or view that the transaction writes through, as one role.
 */
#ifndef PHX_TARGET_H
#define PHX_TARGET_H

#include "src/catalog/remote_table.h"
#include "src/encode/row_encoder.h"
#include "src/hbase/reader.h"
#include "src/pending/pending.h"

/* It lasts until the transaction's writes are sent, even if the foreign table is dropped. */
typedef struct Target
{
	RemoteTable *table;
	const Layout *layout;
	RowEncoder *encoder;
	Cell empty_cell;
	PendingTable *pending;
	int index; /* among the pending table's targets */

	IndexUpkeep *upkeep;
	List *layout_witnesses;
	bool refreshes_with_read; /* so that both take one round trip */
} Target;

typedef enum RowView
{
	ROWS_AS_PHOENIX_SHOWS,
	ROWS_AS_STORED, /* expired cells too, which HBase's conditions see */
	ROWS_WITH_MARKERS,
	ROWS_WITH_STAMPS, /* of a plain table, whose other views are all alike */
} RowView;

/* Whether each write of a row is conditional on its stamp. */
static inline bool
target_is_stamped(const Target *target)
{
	return target->upkeep && target->upkeep->colocated;
}

extern Target *target_get(RemoteTable *table);
extern void target_load_upkeep(Target *target);
extern void target_require_writable(Target *target);
extern void target_refresh(Target *target);
extern bool target_lease_is_over(const Target *target);
extern bool target_lease_holds(const Target *target);
extern bool target_renew_lease(Target *target);
extern void target_check_entries(const Target *target, const Row *image);
extern void target_keep_row(const Target *target, PendingRow *row, CommandId command);
extern void target_check_group_writers(const Target *root);
extern void target_check_mixing(const Target *target, const PendingRow *row);
extern Target *target_of_member(const Target *target, int member_id);
extern Reader *target_start_reading(Target *target, const HBaseQuery *query, const KeyRanges *keys);
extern Row *target_read_rows(Target *target, const Bytes *keys, int count, RowView view);
extern Row *target_read_cells(Target *target, const Row *names, int count);

extern char *describe_key_columns(const Layout *layout, Bytes key);
extern void report_duplicate_key(const Target *target, Bytes key);
extern void report_duplicate_cell(const Target *target, Bytes key, const Cell *cell);
extern void report_changed_layout(const Layout *layout);

#endif
