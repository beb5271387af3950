/*
 * pace.c
 *		How much a reader asks for, and how far ahead of its caller.
 *
 * The number of wanted rows is only a hint.  A reader stops asking when it has that many, and goes
 * on if its caller turns out to need more: a little at first, and then as if it had no hint.
 */
#include "postgres.h"

#include "src/hbase/pace.h"

/* Replies start small, since a cursor may need few rows, and grow. */
#define FIRST_SCAN_ROWS 500
#define MAX_SCAN_ROWS 100000
#define FIRST_GET_KEYS 8
#define MAX_BLIND_GET_KEYS 64 /* while no row has shown how wide they are */
#define GROWTH 4

Pace
pace_start(const HBaseQuery *query, int max_tasks, int blind_rows)
{
	Pace pace = {query->wanted_rows, 0,			max_tasks, max_tasks, FIRST_SCAN_ROWS,
				 FIRST_GET_KEYS,	 blind_rows};

	if (pace.wanted > 0)
		pace.tasks = (int) Min(1 + pace.wanted / MAX_SCAN_ROWS, max_tasks);
	if (pace.wanted > 0 || query->max_summaries > 0 || query->reads_all)
		pace.scan_rows = MAX_SCAN_ROWS;
	if (query->reads_all)
		pace.get_keys = MAX_BLIND_GET_KEYS;
	pace.spare_rows = query_may_split_rows(query) && query->cell_test == NULL;
	return pace;
}

static bool
is_sated(const Pace *pace)
{
	return pace->wanted > 0 && pace->received >= pace->wanted;
}

static void
widen(Pace *pace)
{
	pace->tasks = Min(2 * pace->tasks, pace->max_tasks);
}

/* How many tasks may have a request. */
int
pace_tasks(const Pace *pace)
{
	return is_sated(pace) ? 0 : pace->tasks;
}

int
pace_scan_rows(const Pace *pace)
{
	int rows = pace->fitting_rows > 0 ? Min(pace->scan_rows, pace->fitting_rows) : pace->scan_rows;

	if (pace->wanted > 0)
		rows = (int) Min(pace->wanted - pace->received, rows);
	return rows + pace->spare_rows;
}

void
pace_note_reply(Pace *pace, const Reply *reply, bool to_gets)
{
	pace->received += reply->nrows;
	if (reply->fitting_rows > 0)
		pace->fitting_rows = reply->fitting_rows;

	/* Rows are scarce here, so the next regions will be needed too. */
	if (!is_sated(pace) && (reply->nrows == 0 || !reply->more))
		widen(pace);

	if (to_gets)
	{
		/* The server puts no useful cap on the reply to a batch of Gets, so we do. */
		int64 fitting = reply->nrows > 0
							? (int64) REPLY_TARGET_BYTES * reply->nrows / (reply->bytes + 1)
							: Max(pace->get_keys, MAX_BLIND_GET_KEYS);

		fitting = Min(fitting, Min(GROWTH * pace->get_keys, MAX_RANGES_PER_REQUEST));
		pace->get_keys = (int) Max(fitting, 1);
	}
	else if (reply->nrows >= pace->scan_rows)
		pace->scan_rows = Min(pace->scan_rows * GROWTH, MAX_SCAN_ROWS);
}

/* The reply may have been too long in coming, or too large. */
void
pace_note_failure(Pace *pace, const Failure *failure)
{
	if (failure->too_large)
		pace->spare_rows = 0;
	pace->fitting_rows = Min(pace->fitting_rows, 1);
}

/* The caller has taken all rows so far, and asks for another. */
void
pace_note_demand(Pace *pace)
{
	if (!is_sated(pace))
		return;
	pace->wanted = GROWTH * pace->received;
	if (pace->wanted > FIRST_SCAN_ROWS)
		*pace = (Pace){0,
					   pace->received,
					   pace->max_tasks,
					   pace->max_tasks,
					   FIRST_SCAN_ROWS,
					   pace->get_keys,
					   pace->fitting_rows,
					   pace->spare_rows};
}
