/*
 * summaries.c
 *		Having Phoenix's coprocessors sum up each region's rows: aggregates, and the top rows.
 *
 * Phoenix joins the values of a group's key with zero bytes, which a value may hold too.  We
 * therefore group by the length of each value but the last, as well as by the value.
 */
#include "postgres.h"

#include "src/phoenix/attributes.h"
#include "src/phoenix/expression.h"
#include "src/phoenix/summaries.h"
#include "src/phoenix/writable.h"

#define SHORT_MAP_BITS 16
#define ASSUMED_ROW_BYTES 100

static Bytes *
length_of(Bytes *value)
{
	return expression_operation(
		OPERATION_COALESCE,
		list_make2(expression_operation(OPERATION_OCTET_LENGTH, list_make1(value)),
				   expression_integer(0)));
}

static void
add_grouping(HBaseQuery *query, List *keys)
{
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	foreach(lc, keys)
	{
		if (lnext(keys, lc))
			append_bytes(&out, *length_of(lfirst(lc)));
		append_bytes(&out, *(Bytes *) lfirst(lc));
	}
	query_add_attribute(query, "_UnorderedGroupByExpressions", bytes_of_buffer(&out));
	query_add_attribute(query, "_GroupByLimit", phoenix_integer(MAX_SERVER_GROUPS));

	/* With this, each group comes under the key of its last row. */
	query_add_attribute(query, "_ScanServerValidRowKey", bytes_of_string("\x01"));
	query->stops_when_full = true;
}

/* The query must select the cells that the expressions read.  Expired rows are left out. */
void
phoenix_aggregate(HBaseQuery *query, const Layout *layout, List *keys, List *aggregates)
{
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	append_vint(&out, 0); /* the first that may be NULL */
	append_vint(&out, list_length(aggregates));
	foreach(lc, aggregates)
		append_bytes(&out, *((const ServerAggregate *) lfirst(lc))->expression);
	query_add_attribute(query, "_Aggs", bytes_of_buffer(&out));
	if (keys == NIL)
		query_add_attribute(query, "_UngroupedAgg", bytes_of_string("\x01"));
	else
		add_grouping(query, keys);
	phoenix_name_empty_cell(query, layout);
	query->max_summaries = MAX_SERVER_GROUPS;
	query->may_throw = true; /* at a value that is too short for its type */
}

static bool
take_bytes(Bytes *in, int64 length, Bytes *taken)
{
	if (length < 0 || length > in->len)
		return false;
	*taken = bytes_slice(*in, 0, (int) length);
	*in = bytes_slice(*in, (int) length, in->len);
	return true;
}

/* Takes an INTEGER, and then that many bytes. */
static bool
take_measured(Bytes *in, Bytes *taken)
{
	Bytes length;

	return take_bytes(in, sizeof(int32), &length) &&
		   take_bytes(in, (int64) read_big_endian(length.data, length.len) - INTEGER_SIGN_BIT,
					  taken);
}

static bool
read_group_key(Bytes in, int nkeys, Bytes *keys)
{
	Bytes separator;

	for (int i = 0; i < nkeys - 1; i++)
	{
		if (!take_measured(&in, &keys[i]) || !take_bytes(&in, 1, &separator))
			return false;
	}
	if (nkeys > 0)
		keys[nkeys - 1] = in;
	return true;
}

/* The results that are not NULL, then a map of them: 16 bits, or words and a count of words. */
static bool
read_results(Bytes in, List *aggregates, Bytes *results)
{
	int word_width = list_length(aggregates) <= SHORT_MAP_BITS ? sizeof(int16) : sizeof(int64);
	int nwords = 1;
	Bytes values;
	ListCell *lc;

	if (aggregates == NIL)
		return true;
	if (word_width == sizeof(int64))
	{
		if (!take_bytes(&in, in.len - (int) sizeof(int16), &values))
			return false;
		nwords = (int) read_big_endian(in.data, in.len);
		in = values;
	}
	if (!take_bytes(&in, in.len - nwords * word_width, &values))
		return false;

	foreach(lc, aggregates)
	{
		int index = foreach_current_index(lc);
		int word = index / (8 * word_width);
		int64 length = ((const ServerAggregate *) lfirst(lc))->width;

		results[index] = NO_BYTES;
		if (word >= nwords ||
			!(read_big_endian(in.data + word * word_width, word_width) >> index % (8 * word_width) &
			  1))
			continue;
		if ((length == 0 && !take_vint(&values, &length)) ||
			!take_bytes(&values, length, &results[index]))
			return false;
	}
	return values.len == 0;
}

static bool
cell_is_named(const Cell *cell, const char *name)
{
	return cell_compare_name(cell, bytes_of_string(name), bytes_of_string(name)) == 0 &&
		   cell->timestamp == PG_INT64_MAX;
}

/* The keys and the results point into the row, and are empty for NULL. */
SummaryForm
phoenix_read_summary(const Row *row, int nkeys, List *aggregates, Bytes *keys, Bytes *results)
{
	bool key_is_in_cell = cell_is_named(&row->cells[0], "_GA_");
	Bytes packed = row->cells[0].value;
	Bytes group = row->key;

	if (!key_is_in_cell && !cell_is_named(&row->cells[0], "S") &&
		!cell_is_named(&row->cells[0], "s"))
		return SUMMARY_ABSENT;
	if ((key_is_in_cell && !take_measured(&packed, &group)) ||
		!read_group_key(group, nkeys, keys) || !read_results(packed, aggregates, results))
		return SUMMARY_MALFORMED;
	return key_is_in_cell || nkeys == 0 ? SUMMARY_WHOLE : SUMMARY_MAY_BE_CUT;
}

/* Each region sends its first rows in the order of the TopKeys.  Expired rows are left out. */
void
phoenix_keep_top_rows(HBaseQuery *query, const Layout *layout, List *keys, int count)
{
	StringInfoData out;
	ListCell *lc;

	initStringInfo(&out);
	append_vint(&out, count);
	append_vint(&out, ASSUMED_ROW_BYTES);
	append_vint(&out, list_length(keys));
	foreach(lc, keys)
	{
		const TopKey *key = lfirst(lc);

		appendStringInfoChar(&out, (char) !key->nulls_first);
		appendStringInfoChar(&out, (char) !key->descending);
		append_bytes(&out, *key->expression);
	}
	query_add_attribute(query, "_TopN", bytes_of_buffer(&out));
	if (!layout->is_system)
		phoenix_state_version(query); /* without which the server expects another form */
	phoenix_hide_expired(query, layout);
	query->max_summaries = count;
}

/* For the coprocessors in a table's descriptor. */
bool
phoenix_can_summarize(List *coprocessors)
{
	int found = 0;
	ListCell *lc;

	foreach(lc, coprocessors)
		found += strstr(lfirst(lc), ".UngroupedAggregateRegionObserver|") ||
				 strstr(lfirst(lc), ".GroupedAggregateRegionObserver|") ||
				 strstr(lfirst(lc), ".ScanRegionObserver|");
	return found == 3;
}
