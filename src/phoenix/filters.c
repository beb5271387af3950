/*
 * filters.c
 *		Phoenix's own filters, which need its classes on the server but no coprocessor.
 */
#include "postgres.h"

#include "src/encode/row_key.h"
#include "src/phoenix/filters.h"
#include "src/phoenix/writable.h"

#define FILTER_PACKAGE "org.apache.phoenix.filter."

/* The query must select the cells that the condition reads, and one that every row has. */
void
phoenix_filter_rows(HBaseQuery *query, const Bytes *condition, bool reads_cells)
{
	/* Each ends by naming the families to load: all.  One does so by the gzip of an empty name. */
	static const uint8 gzip_of_nothing[] = {0, 0,	 0, 20, 0x1F, 0x8B, 8, 0, 0, 0, 0, 0,
											0, 0xFF, 3, 0,	0,	  0,	0, 0, 0, 0, 0, 0};
	StringInfoData out;

	initStringInfo(&out);
	append_bytes(&out, *condition);
	append_bytes(&out, reads_cells ? bytes_of_string("\x01")
								   : bytes_make(gzip_of_nothing, sizeof(gzip_of_nothing)));
	query->filters =
		lappend(query->filters,
				make_attribute(reads_cells ? FILTER_PACKAGE "MultiCFCQKeyValueComparisonFilter"
										   : FILTER_PACKAGE "RowKeyComparisonFilter",
							   bytes_of_buffer(&out)));
}

static void
append_bound(StringInfo out, Bytes bound)
{
	append_vint(out, bound.len > 0 ? bound.len + 1 : 0);
	append_bytes(out, bound);
}

static void
append_slot(StringInfo out, List *ranges)
{
	SkipRange any = {NO_BYTES, NO_BYTES};
	ListCell *lc;

	if (ranges == NIL)
		ranges = list_make1(&any);
	append_big_endian(out, (uint32) - (list_length(ranges) + 1), sizeof(int32));
	foreach(lc, ranges)
	{
		append_bound(out, ((const SkipRange *) lfirst(lc))->first);
		append_bound(out, ((const SkipRange *) lfirst(lc))->last);
	}
}

/*
 * Has the server seek over the keys whose first parts lie outside these ranges.  Each part has a
 * List of ascending and disjoint SkipRanges, or NIL for any value.
 */
void
phoenix_skip_keys(HBaseQuery *query, const Layout *layout, List *ranges_by_part)
{
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	append_key_schema(&out, layout);
	append_big_endian(&out, salt_width(layout) + list_length(ranges_by_part), sizeof(int32));
	if (layout->salt_buckets > 0)
		append_slot(&out, NIL);
	foreach(lc, ranges_by_part)
		append_slot(&out, lfirst(lc));
	appendStringInfoChar(&out, '\0'); /* it is no list of whole keys */

	query->filters = lcons(make_attribute(FILTER_PACKAGE "SkipScanFilter", bytes_of_buffer(&out)),
						   query->filters);
	query->filter_seeks = query->scans_only = true;
}
