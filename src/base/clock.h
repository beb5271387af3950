/*
 * clock.h
 *		HBase's time, which is in milliseconds since 1970.
 */
#ifndef PHX_CLOCK_H
#define PHX_CLOCK_H

#include "miscadmin.h"
#include "utils/timestamp.h"

/* From 1970, where HBase and Phoenix count from, to 2000, where PostgreSQL does. */
#define EPOCH_GAP_MICROS ((int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY)

/* As much as HBase allows between its own servers. */
#define MAX_CLOCK_SKEW_MS 30000

/* The first that is not earlier. */
static inline int64
hbase_time_from(TimestampTz time)
{
	return time < -EPOCH_GAP_MICROS ? 0 : time / 1000 + (time % 1000 > 0) + EPOCH_GAP_MICROS / 1000;
}

static inline int64
hbase_time_now(void)
{
	return (GetCurrentTimestamp() + EPOCH_GAP_MICROS) / 1000;
}

static inline TimestampTz
timestamp_of_hbase_time(int64 time)
{
	return Min(time, PG_INT64_MAX / 1000) * 1000 - EPOCH_GAP_MICROS;
}

extern void await_hbase_time(int64 time);

#endif
