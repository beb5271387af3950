/*
 * locks.h
 *		Making this PostgreSQL's commits take turns on the rows that they share.
 */
#ifndef PHX_LOCKS_H
#define PHX_LOCKS_H

extern int lock_pending_rows(void);
extern void lock_structure(const char *hbase_table);
extern void await_commits(const char *hbase_table);

#endif
