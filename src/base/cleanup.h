/*
 * cleanup.h
 *		Releasing things when a memory context ends, as it does after any error.
 */
#ifndef PHX_CLEANUP_H
#define PHX_CLEANUP_H

/* Calls the function when the current memory context is reset or deleted. */
static inline void
on_context_end(MemoryContextCallbackFunction function, void *argument)
{
	MemoryContextCallback *callback = palloc(sizeof(MemoryContextCallback));

	callback->func = function;
	callback->arg = argument;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, callback);
}

#endif
