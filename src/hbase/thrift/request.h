/*
 * request.h
 *		Building requests from the generated classes.
 */
#ifndef PHX_THRIFT_REQUEST_H
#define PHX_THRIFT_REQUEST_H

#include "src/hbase/thrift/call.h"
#include "src/hbase/thrift/gen-c_glib/t_requests_types.h"

/* The size at which to start another request: half of what a framed gateway takes. */
#define REQUEST_TARGET_BYTES (1024 * 1024)

/* Gives an optional field of a generated struct a value. */
#define SET_OPTIONAL(object, field, value)                                                         \
	((object)->field = (value), (object)->__isset_##field = TRUE)

extern void *request_arguments(GType type);
extern void *request_append(GPtrArray *list, GType type);
extern GByteArray *request_bytes(Bytes bytes);
extern void request_add_pair(GHashTable *map, const char *name, Bytes value);
extern void request_add_attributes(GHashTable *map, List *attributes);
extern int64 attributes_size(List *attributes);

extern GatewayRequest request_pack_as(ThriftMode mode, MemoryContext context, const char *method,
									  void *arguments);
extern GatewayRequest request_pack(const GatewayCall *call, const char *method, void *arguments);

#endif
