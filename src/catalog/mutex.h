/*
 * mutex.h
 *		The cells by which Phoenix's clients take turns to number and name columns.
 */
#ifndef PHX_MUTEX_H
#define PHX_MUTEX_H

#include "src/catalog/entry.h"

extern bool phoenix_mutexes_take(const Catalog *catalog, List *keys);
extern void phoenix_mutexes_release(const Catalog *catalog, List *keys);

#endif
