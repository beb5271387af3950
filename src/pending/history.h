/*
 * history.h
 *		Numbering a transaction's writes, and knowing which were rolled back.
 */
#ifndef PHX_HISTORY_H
#define PHX_HISTORY_H

extern void history_init(void);
extern MemoryContext history_context(void);
extern void history_end(void);

extern uint64 history_next_number(void);
extern bool history_rolled_back(uint64 number);

#endif
