/*
 * wire.h
 *		The bytes of HBase's native RPC: frames, messages and cell blocks.
 */
#ifndef PHX_WIRE_H
#define PHX_WIRE_H

#include "src/base/row.h"
#include "src/hbase/rpc/hbase.pb-c.h"

/* Servers cut their replies at about 100 MB. */
#define MAX_FRAME_MEGABYTES 256

static inline ProtobufCBinaryData
to_binary(Bytes bytes)
{
	return (ProtobufCBinaryData){bytes.len, (uint8 *) bytes.data};
}

static inline Bytes
from_binary(ProtobufCBinaryData binary)
{
	return bytes_make(binary.data, binary.len);
}

extern Bytes wire_pack(const void *message);
extern void *wire_unpack(const ProtobufCMessageDescriptor *type, Bytes bytes);
extern void *wire_unpack_stored(const ProtobufCMessageDescriptor *type, Bytes bytes);
extern void *wire_take_message(const ProtobufCMessageDescriptor *type, Bytes *frame);

extern void wire_append_greeting(StringInfo out, const char *service, const char *user);
extern void wire_append_request(StringInfo out, const Pb__RequestHeader *header,
								const void *request, Bytes cell_block);
extern void wire_append_cell(StringInfo block, Bytes row_key, const Cell *cell, int64 timestamp);

extern bool wire_take_row(Bytes *block, uint32 ncells, Cell *cells, Row *row);
extern bool wire_could_hold_cells(Bytes block, uint64 ncells);

#endif
