/*
 * spool.h
 *		Records that are appended and read back, in memory while they are few.
 */
#ifndef PHX_SPOOL_H
#define PHX_SPOOL_H

#include "src/base/bytes.h"

typedef struct Spool Spool;

extern Spool *spool_create(void);
extern int64 spool_size(const Spool *spool);
extern int64 spool_append(Spool *spool, Bytes record);
extern void spool_finish(Spool *spool);
extern void spool_stay_in_memory(Spool *spool);
extern Bytes spool_read(Spool *spool, int64 *position);

#endif
