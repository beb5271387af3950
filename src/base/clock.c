/*
 * clock.c
 *		Waiting for a moment in HBase's time.
 */
#include "postgres.h"

#include "src/base/clock.h"
#include "src/base/compat.h"

/* The system's clock may be set meanwhile. */
#define MAX_SLEEP_MS 1000

/* Returns once it has passed. */
void
await_hbase_time(int64 time)
{
	static uint32 wait_event;

	for (int64 now = hbase_time_now(); now <= time; now = hbase_time_now())
	{
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 Min(time - now + 1, MAX_SLEEP_MS),
						 compat_wait_event(&wait_event, "PhxFdwClock"));
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
}
