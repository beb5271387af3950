/*
 * writer.h
 *		Sending mutations to many regions at once.
 */
#ifndef PHX_WRITER_H
#define PHX_WRITER_H

#include "src/hbase/client.h"
#include "src/hbase/mutation.h"

typedef struct Writer Writer;
typedef bool (*WritePermit)(void *argument);

extern Writer *writer_create(HBaseClient *client, const char *table, int max_requests);
extern void writer_send_until_applied(Writer *writer, Mutation **mutations, int count);
extern void writer_send(Writer *writer, Mutation **mutations, int count);
extern void writer_send_while(Writer *writer, Mutation **mutations, int count, WritePermit permit,
							  void *argument);
extern void writer_try(Writer *writer, Mutation **mutations, int count);
extern Mutation **mutations_in_order(List *mutations);
extern void writer_await_replies(Writer *writer);
extern void writer_await_lost_requests(Writer *writer);

#endif
