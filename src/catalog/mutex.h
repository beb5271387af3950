/*
 * mutex.h
 *		The cells by which Phoenix's clients take turns to number and name columns.
 */
#ifndef PHX_MUTEX_H
#define PHX_MUTEX_H

#include "src/hbase/client.h"

extern bool phoenix_mutexes_take(HBaseClient *client, const char *mutex_table, List *keys);
extern void phoenix_mutexes_release(HBaseClient *client, const char *mutex_table, List *keys);

#endif
