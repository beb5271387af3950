/*
 * rows.h
 *		The rows in a gateway's reply.
 */
#ifndef PHX_THRIFT_ROWS_H
#define PHX_THRIFT_ROWS_H

#include "src/base/row.h"
#include "src/hbase/thrift/wire.h"

typedef struct Results
{
	int count; /* as the gateway counts them, with the empty ones and each piece of a row */
	Row *rows; /* those that have cells; they point into the reply */
	int nrows;
	bool last_is_partial;
	bool has_too_many_cells; /* so the reply has been rejected */
} Results;

extern Results take_results(WireCursor *cursor, WireType type, int max_count);

#endif
