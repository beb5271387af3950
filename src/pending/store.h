/*
 * store.h
 *		The versions of one table's rows, by key, in bounded memory.
 */
#ifndef PHX_STORE_H
#define PHX_STORE_H

#include "src/pending/run.h"

typedef struct Store Store;
typedef struct StoreCursor StoreCursor;

extern Store *store_create(void);
extern int64 store_memory(const Store *store);
extern void store_add(Store *store, Bytes key, Bytes content, CommandId command);
extern void store_spill(Store *store);
extern bool store_find(Store *store, Bytes key, Bytes *content);

extern StoreCursor *store_cursor(Store *store, CommandId before);
extern const Version *store_cursor_seek(StoreCursor *cursor, Bytes from);

#endif
