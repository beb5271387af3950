/*
 * protobuf.h
 *		Packing and unpacking protobuf messages.
 */
#ifndef PHX_PROTOBUF_H
#define PHX_PROTOBUF_H

#include "src/base/bytes.h"
#include "src/hbase/common.pb-c.h"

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

extern Bytes protobuf_pack(const void *message);
extern void *protobuf_unpack(const ProtobufCMessageDescriptor *type, Bytes bytes);
extern void *protobuf_unpack_stored(const ProtobufCMessageDescriptor *type, Bytes bytes);

#endif
