/*
 * result.h
 *		Returning a set of rows.
 */
#ifndef PHX_RESULT_H
#define PHX_RESULT_H

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/tuplestore.h"

/* Prepares a function to put its rows into the result's tuplestore. */
static inline ReturnSetInfo *
result_begin(FunctionCallInfo fcinfo)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	MemoryContext caller;

	if (result == NULL || !IsA(result, ReturnSetInfo) || result->expectedDesc == NULL ||
		!(result->allowedModes & SFRM_Materialize))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("set-valued function called in context that cannot accept a set"));
	caller = MemoryContextSwitchTo(result->econtext->ecxt_per_query_memory);
	result->setDesc = CreateTupleDescCopy(result->expectedDesc);
	result->setResult =
		tuplestore_begin_heap(result->allowedModes & SFRM_Materialize_Random, false, work_mem);
	result->returnMode = SFRM_Materialize;
	MemoryContextSwitchTo(caller);
	return result;
}

/* One text, or NULL, for each column. */
static inline void
result_add_texts(ReturnSetInfo *result, char **texts)
{
	AttInMetadata *input = TupleDescGetAttInMetadata(result->setDesc);

	tuplestore_puttuple(result->setResult, BuildTupleFromCStrings(input, texts));
}

#endif
