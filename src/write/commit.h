/*
 * commit.h
 *		Sending or dropping a transaction's writes when it ends.
 */
#ifndef PHX_COMMIT_H
#define PHX_COMMIT_H

extern void commit_init(void);

#endif
