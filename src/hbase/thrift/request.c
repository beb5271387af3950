/*
 * request.c
 *		Building requests from the generated classes.
 *
 * The library only writes into memory, and never calls us back, so no error can jump through its
 * frames.  One may be raised between its calls: each object is therefore owned from the start, by
 * its parent or by a memory context.
 */
#include "postgres.h"

#include <thrift/c_glib/protocol/thrift_binary_protocol.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>
#include <thrift/c_glib/transport/thrift_memory_buffer.h>

#include "utils/memutils.h"

#include "src/base/cleanup.h"
#include "src/hbase/thrift/request.h"

/* GLib ends the process if it runs out of memory.  HBase would refuse a longer value anyway. */
#define MAX_VALUE_MEGABYTES 256

#define PAIR_OVERHEAD 8

static void
release_object(void *holder)
{
	g_clear_object((GObject **) holder);
}

/* An object that lasts as long as the current memory context. */
void *
request_arguments(GType type)
{
	GObject **holder = palloc0(sizeof(GObject *));

	on_context_end(release_object, holder);
	return *holder = g_object_new(type, NULL);
}

/* A new object at the end of a list. */
void *
request_append(GPtrArray *list, GType type)
{
	void *object = g_object_new(type, NULL);

	g_ptr_array_add(list, object);
	return object;
}

/* A copy, to be stored in an object at once. */
GByteArray *
request_bytes(Bytes bytes)
{
	if (bytes.len > MAX_VALUE_MEGABYTES << 20)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot send a value of more than %d MB to a Thrift gateway",
					   MAX_VALUE_MEGABYTES));
	return g_byte_array_append(g_byte_array_sized_new(bytes.len), bytes.data, bytes.len);
}

void
request_add_pair(GHashTable *map, const char *name, Bytes value)
{
	GByteArray *copy = request_bytes(value);

	g_hash_table_insert(map, g_strdup(name), copy);
}

/* From a list of QueryAttribute. */
void
request_add_attributes(GHashTable *map, List *attributes)
{
	ListCell *lc;

	foreach(lc, attributes)
		request_add_pair(map, ((const QueryAttribute *) lfirst(lc))->name,
						 ((const QueryAttribute *) lfirst(lc))->value);
}

/* In a request, roughly. */
int64
attributes_size(List *attributes)
{
	int64 size = 0;
	ListCell *lc;

	foreach(lc, attributes)
	{
		const QueryAttribute *attribute = lfirst(lc);

		size += PAIR_OVERHEAD + (int64) strlen(attribute->name) + attribute->value.len;
	}
	return size;
}

/* The bytes are in "context". */
GatewayRequest
request_pack_as(ThriftMode mode, MemoryContext context, const char *method, void *arguments)
{
	/* These leak a little when they are freed, so the backend keeps them. */
	static ThriftMemoryBuffer *buffer;
	static ThriftProtocol *protocols[2];
	GatewayRequest request = {method, mode};
	ThriftProtocol *protocol;
	void *copy = NULL;

	if (buffer == NULL)
	{
		buffer = g_object_new(THRIFT_TYPE_MEMORY_BUFFER, NULL);
		protocols[false] = g_object_new(THRIFT_TYPE_BINARY_PROTOCOL, "transport", buffer, NULL);
		protocols[true] = g_object_new(THRIFT_TYPE_COMPACT_PROTOCOL, "transport", buffer, NULL);
	}
	protocol = protocols[mode.compact];
	if (thrift_protocol_write_message_begin(protocol, method, T_CALL, 0, NULL) >= 0 &&
		thrift_struct_write(arguments, protocol, NULL) >= 0 && AllocSizeIsValid(buffer->buf->len))
		copy = MemoryContextAllocExtended(context, buffer->buf->len, MCXT_ALLOC_NO_OOM);
	if (copy)
		request.bytes =
			bytes_make(memcpy(copy, buffer->buf->data, buffer->buf->len), buffer->buf->len);
	g_byte_array_unref(buffer->buf);
	buffer->buf = g_byte_array_new();
	if (copy == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errdetail("Failed on a request to a Thrift gateway."));
	return request;
}

/* It lasts as long as the call. */
GatewayRequest
request_pack(const GatewayCall *call, const char *method, void *arguments)
{
	return request_pack_as(call->base.client->config.thrift_mode, call->context, method, arguments);
}
