/*
 * spool.c
 *		Records that are appended and read back, in memory while they are few.
 *
 * A BufFile would not do: it needs a file for the smallest transaction, and closing it can fail,
 * which is not allowed once PostgreSQL has committed.
 */
#include "postgres.h"

#include "commands/tablespace.h"
#include "storage/fd.h"
#include "utils/resowner.h"
#include "utils/wait_event.h"

#include "src/base/cleanup.h"
#include "src/pending/spool.h"

#define MAX_TAIL_BYTES (256 * 1024)
#define WINDOW_BYTES 8192

struct Spool
{
	File file; /* 0 until it is needed */
	int64 file_size;
	StringInfoData tail; /* what follows the file */

	/* The part of the file that was read last. */
	int64 window_start;
	StringInfoData window;
};

static void
close_spool(void *argument)
{
	const Spool *spool = argument;

	if (spool->file > 0)
		FileClose(spool->file);
}

/* It lasts as long as the current memory context, which must end within the transaction. */
Spool *
spool_create(void)
{
	Spool *spool = palloc0(sizeof(Spool));

	initStringInfo(&spool->tail);
	initStringInfo(&spool->window);
	on_context_end(close_spool, spool);
	return spool;
}

int64
spool_size(const Spool *spool)
{
	return spool->file_size + spool->tail.len;
}

static void
flush_tail(Spool *spool)
{
	if (spool->file == 0)
	{
		ResourceOwner owner = CurrentResourceOwner;

		/* The file must outlive the statement and the savepoint. */
		PrepareTempTablespaces();
		CurrentResourceOwner = TopTransactionResourceOwner;
		spool->file = OpenTemporaryFile(false);
		CurrentResourceOwner = owner;
	}
	if (FileWrite(spool->file, spool->tail.data, spool->tail.len, spool->file_size,
				  WAIT_EVENT_BUFFILE_WRITE) != spool->tail.len)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write to file \"%s\": %m", FilePathName(spool->file)));
	spool->file_size += spool->tail.len;
	resetStringInfo(&spool->tail);
}

/* Returns the record's position.  After an error, the spool is as it was. */
int64
spool_append(Spool *spool, Bytes record)
{
	int64 position = spool_size(spool);

	if (spool->tail.len >= MAX_TAIL_BYTES)
		flush_tail(spool);
	enlargeStringInfo(&spool->tail, (int) sizeof(record.len) + record.len);
	append_bytes(&spool->tail, bytes_make(&record.len, sizeof(record.len)));
	append_bytes(&spool->tail, record);
	return position;
}

/* A record lies wholly in the file or wholly in the tail. */
static const char *
locate(Spool *spool, int64 position, int length)
{
	StringInfo window = &spool->window;

	if (position >= spool->file_size)
		return spool->tail.data + (position - spool->file_size);
	if (position < spool->window_start || position + length > spool->window_start + window->len)
	{
		int wanted = (int) Min(Max(length, WINDOW_BYTES), spool->file_size - position);

		resetStringInfo(window);
		enlargeStringInfo(window, wanted);
		if (FileRead(spool->file, window->data, wanted, position, WAIT_EVENT_BUFFILE_READ) !=
			wanted)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not read file \"%s\": %m", FilePathName(spool->file)));
		spool->window_start = position;
		window->len = wanted;
	}
	return window->data + (position - spool->window_start);
}

/* A copy of the record at *position, which moves on to the next. */
Bytes
spool_read(Spool *spool, int64 *position)
{
	int length;
	Bytes record;

	memcpy(&length, locate(spool, *position, sizeof(length)), sizeof(length));
	record =
		bytes_copy(bytes_make(locate(spool, *position + (int64) sizeof(length), length), length));
	*position += (int64) sizeof(length) + length;
	return record;
}
