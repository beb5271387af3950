/*
 * failure.h
 *		Why a request failed, and whether to try it again.
 */
#ifndef PHX_FAILURE_H
#define PHX_FAILURE_H

#include "datatype/timestamp.h"

#include "src/base/bytes.h"

typedef enum FailureKind
{
	FAILURE_NONE,
	FAILURE_RELOCATE, /* the region or its server is not where we thought */
	FAILURE_BUSY,	  /* the place is right, but the time is not */
	FAILURE_UNCLEAR,  /* may pass or may recur forever, so it gets only a few tries */
	FAILURE_FATAL,
} FailureKind;

/* Holds no pointer to memory that could go away, so it can be copied freely. */
typedef struct Failure
{
	FailureKind kind;
	int sqlstate;
	bool not_run; /* the request is known to have had no effect */
	bool timed_out;
	bool too_large;	  /* the reply was */
	bool in_tls;	  /* the handshake failed */
	const char *hint; /* a constant, or NULL */
	char text[512];
} Failure;

/* The tries of one request since it last made progress. */
typedef struct Retry
{
	int failures;
	int unclear_failures;
	TimestampTz not_before;
	Failure last;
} Retry;

extern void failure_set(Failure *failure, FailureKind kind, int sqlstate, const char *format, ...)
	pg_attribute_printf(4, 5);
extern void failure_from_exception(Failure *failure, const char *class_name, Bytes trace,
								   bool do_not_retry);
extern void failure_from_message(Failure *failure, const char *message, bool do_not_retry);

extern void retry_reset(Retry *retry);
extern void retry_note_failure(Retry *retry, const Failure *failure);

/* Whether the server is silent or out of reach, as opposed to having answered or hung up. */
static inline bool
failure_blames_server(const Failure *failure)
{
	return failure->timed_out ||
		   failure->sqlstate == ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION;
}

static inline bool
retry_is_hopeless(const Retry *retry)
{
	return retry->last.kind == FAILURE_FATAL;
}

#endif
