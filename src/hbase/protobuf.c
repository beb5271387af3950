/*
 * protobuf.c
 *		Packing and unpacking protobuf messages.  Builds without the server.
 */
#include "postgres.h"

#include "src/hbase/protobuf.h"

/* Cells travel outside the messages, which are therefore small.  Unpacking inflates them. */
#define MAX_MESSAGE_BYTES (8 * 1024 * 1024)
#define MAX_UNPACKED_BYTES (32 * 1024 * 1024)

/* About what palloc adds to a small chunk. */
#define CHUNK_OVERHEAD 24

static void *
allocate(void *allocated, size_t size)
{
	*(size_t *) allocated += size + CHUNK_OVERHEAD;
	return *(size_t *) allocated > MAX_UNPACKED_BYTES ? NULL : palloc(size);
}

static void
leave_to_context(void *unused, void *pointer)
{
}

Bytes
protobuf_pack(const void *message)
{
	uint8 *packed = palloc(protobuf_c_message_get_packed_size(message));

	return bytes_make(packed, protobuf_c_message_pack(message, packed));
}

/* The message, in the current memory context, or NULL if the bytes are not one. */
void *
protobuf_unpack(const ProtobufCMessageDescriptor *type, Bytes bytes)
{
	size_t allocated = 0;
	ProtobufCAllocator allocator = {allocate, leave_to_context, &allocated};

	if (bytes.len > MAX_MESSAGE_BYTES)
		return NULL;
	return protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data);
}

/* A message as HBase keeps it in a cell or a znode: behind a magic word, and maybe a preface. */
void *
protobuf_unpack_stored(const ProtobufCMessageDescriptor *type, Bytes bytes)
{
	if (bytes.len >= 5 && bytes.data[0] == 0xFF)
	{
		uint64 preface = 5 + read_big_endian(bytes.data + 1, 4);

		bytes = bytes_slice(bytes, (int) Min(preface, (uint64) bytes.len), bytes.len);
	}
	if (!bytes_has_prefix(bytes, bytes_of_string("PBUF")))
		return NULL;
	return protobuf_unpack(type, bytes_slice(bytes, 4, bytes.len));
}
