/*
 * wire.h
 *		The bytes of HBase's native RPC: frames, messages and cell blocks.
 */
#ifndef PHX_WIRE_H
#define PHX_WIRE_H

#include "src/base/row.h"
#include "src/hbase/protobuf.h"
#include "src/hbase/rpc/hbase.pb-c.h"

/* A connection's first bytes: the magic, the version and the way to authenticate. */
#define SIMPLE_PREAMBLE "HBas\0\x50"
#define KERBEROS_PREAMBLE "HBas\0\x51"
#define PREAMBLE_SIZE 6

extern void *wire_take_message(const ProtobufCMessageDescriptor *type, Bytes *frame);

extern void wire_append_greeting(StringInfo out, const char *service, const char *user);
extern void wire_append_request(StringInfo out, const Pb__RequestHeader *header,
								const void *request, Bytes cell_block);
extern void wire_append_cell(StringInfo block, Bytes row_key, const Cell *cell, int64 timestamp);

extern bool wire_has_cells(Bytes block, uint64 ncells);
extern bool wire_take_row(Bytes *block, uint32 ncells, Cell *cells, Row *row);
extern bool wire_could_hold_cells(Bytes block, uint64 ncells);

#endif
