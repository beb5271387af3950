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
#define WINDOW_BYTES 8000

struct Spool
{
	File file; /* 0 until it is needed */
	int64 file_size;
	StringInfoData tail; /* what follows the file */
	bool in_memory;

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

	if (spool->tail.len >= MAX_TAIL_BYTES && !spool->in_memory)
		flush_tail(spool);
	enlargeStringInfo(&spool->tail, (int) sizeof(record.len) + record.len);
	append_bytes(&spool->tail, bytes_make(&record.len, sizeof(record.len)));
	append_bytes(&spool->tail, record);
	return position;
}

/* Frees the memory for appending, of which there must be no more. */
void
spool_finish(Spool *spool)
{
	flush_tail(spool);
	pfree(spool->tail.data);
	spool->tail.data = NULL;
}

/* For a last few records that must not depend on the disk. */
void
spool_stay_in_memory(Spool *spool)
{
	spool->in_memory = true;
}

static void
read_file(const Spool *spool, int64 position, char *into, int length)
{
	if (FileRead(spool->file, into, length, position, WAIT_EVENT_BUFFILE_READ) != length)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read file \"%s\": %m", FilePathName(spool->file)));
}

/* A record lies wholly in the file or wholly in the tail. */
static void
read_bytes(Spool *spool, int64 position, char *into, int length)
{
	StringInfo window = &spool->window;

	if (position >= spool->file_size)
		memcpy(into, spool->tail.data + (position - spool->file_size), length);
	else if (length > WINDOW_BYTES)
		read_file(spool, position, into, length);
	else
	{
		if (position < spool->window_start || position + length > spool->window_start + window->len)
		{
			int wanted = (int) Min(WINDOW_BYTES, spool->file_size - position);

			resetStringInfo(window);
			enlargeStringInfo(window, wanted);
			read_file(spool, position, window->data, wanted);
			spool->window_start = position;
			window->len = wanted;
		}
		memcpy(into, window->data + (position - spool->window_start), length);
	}
}

/* A copy of the record at *position, which moves on to the next. */
Bytes
spool_read(Spool *spool, int64 *position)
{
	char *record;
	int length;

	read_bytes(spool, *position, (char *) &length, sizeof(length));
	record = palloc(length);
	read_bytes(spool, *position + (int64) sizeof(length), record, length);
	*position += (int64) sizeof(length) + length;
	return bytes_make(record, length);
}
