/*
 * wire.c
 *		The bytes of HBase's native RPC.  Builds without the server.
 *
 * Nothing that is read here is trusted: each function checks every length before it uses it.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "src/hbase/cell_type.h"
#include "src/hbase/rpc/wire.h"

#define CELL_CODEC "org.apache.hadoop.hbase.codec.KeyValueCodec"

/* A cell's three lengths; then within its key, two more lengths, the timestamp and the type. */
#define CELL_LENGTHS_SIZE 12
#define CELL_KEY_OVERHEAD 12

/* Unpacks the length-prefixed message at the start of *frame, and moves past it. */
void *
wire_take_message(const ProtobufCMessageDescriptor *type, Bytes *frame)
{
	uint64 length = 0;
	int used = 0;
	Bytes message;

	do
	{
		if (used == frame->len || used == 5)
			return NULL;
		length |= (uint64) (frame->data[used] & 0x7F) << (7 * used);
	} while (frame->data[used++] & 0x80);

	if (length > (uint64) (frame->len - used))
		return NULL;
	message = bytes_make(frame->data + used, length);
	*frame = bytes_slice(*frame, used + (int) length, frame->len);
	return protobuf_unpack(type, message);
}

static void
append_packed(StringInfo out, const void *message, size_t size)
{
	enlargeStringInfo(out, (int) size);
	out->len += (int) protobuf_c_message_pack(message, (uint8 *) out->data + out->len);
}

static void
append_delimited(StringInfo out, const void *message, size_t size)
{
	append_size(out, size);
	append_packed(out, message, size);
}

/* It gets no reply, so requests can follow at once.  With no name, Kerberos tells who we are. */
void
wire_append_greeting(StringInfo out, const char *service, const char *user_name)
{
	Pb__ConnectionHeader header = PB__CONNECTION_HEADER__INIT;
	Pb__User user = PB__USER__INIT;
	Pb__Version version = PB__VERSION__INIT;
	size_t size;

	/* A client that names no version is taken for an ancient one, and gets no cell blocks. */
	version.text = "2.4.0";
	version.major = 2;
	version.minor = 4;
	version.url = "phx_fdw";
	version.revision = version.builder = version.date = version.checksum = "";
	user.name = (char *) user_name;
	header.user = user_name ? &user : NULL;
	header.service = (char *) service;
	header.cell_codec = CELL_CODEC;
	header.version = &version;

	size = protobuf_c_message_get_packed_size(&header.base);
	append_big_endian(out, size, 4);
	append_packed(out, &header, size);
}

/* Allocates once and first, so that running out of memory never leaves half a frame. */
void
wire_append_request(StringInfo out, const Pb__RequestHeader *header, const void *request,
					Bytes cell_block)
{
	size_t header_size = protobuf_c_message_get_packed_size(&header->base);
	size_t request_size = protobuf_c_message_get_packed_size(request);
	int start = out->len;
	uint32 length;

	enlargeStringInfo(out, (int) (header_size + request_size + cell_block.len + 16));
	out->len += 4;
	append_delimited(out, header, header_size);
	append_delimited(out, request, request_size);
	append_bytes(out, cell_block);
	length = pg_hton32(out->len - start - 4);
	memcpy(out->data + start, &length, 4);
}

static inline uint8 *
write_number(uint8 *at, uint64 value, int width)
{
	for (int i = width - 1; i >= 0; i--)
		*at++ = (uint8) (value >> (8 * i));
	return at;
}

static inline uint8 *
write_bytes(uint8 *at, Bytes bytes)
{
	if (bytes.len > 0)
		memcpy(at, bytes.data, bytes.len);
	return at + bytes.len;
}

void
wire_append_cell(StringInfo block, Bytes row_key, const Cell *cell, int64 timestamp)
{
	static const uint8 types[] = {TYPE_PUT, TYPE_DELETE_COLUMN, TYPE_DELETE_FAMILY};
	int key_length = CELL_KEY_OVERHEAD + row_key.len + cell->family.len + cell->qualifier.len;
	int size = CELL_LENGTHS_SIZE + key_length + cell->value.len;
	uint8 *at;

	enlargeStringInfo(block, size);
	at = write_number((uint8 *) block->data + block->len, size - 4, 4);
	at = write_number(write_number(at, key_length, 4), cell->value.len, 4);
	at = write_bytes(write_number(at, row_key.len, 2), row_key);
	at = write_bytes(write_number(at, cell->family.len, 1), cell->family);
	at = write_number(write_bytes(at, cell->qualifier), timestamp, 8);
	write_bytes(write_number(at, types[cell->kind], 1), cell->value);
	block->len += size;
}

static inline uint64
read_uint32(const uint8 *data)
{
	uint32 value;

	memcpy(&value, data, sizeof(value));
	return pg_ntoh32(value);
}

static inline bool
take_cell(Bytes *block, Bytes *row_key, Cell *cell)
{
	const uint8 *at = block->data;
	uint64 key_length, value_length, size, row_length, family_length, timestamp;

	if (block->len < CELL_LENGTHS_SIZE + CELL_KEY_OVERHEAD)
		return false;
	key_length = read_uint32(at + 4);
	value_length = read_uint32(at + 8);
	size = CELL_LENGTHS_SIZE + key_length + value_length;
	if (size > (uint64) block->len || read_uint32(at) != size - 4)
		return false;

	at += CELL_LENGTHS_SIZE;
	row_length = read_big_endian(at, 2);
	if (row_length > MAX_ROW_KEY_LENGTH || row_length + CELL_KEY_OVERHEAD > key_length)
		return false;
	family_length = at[2 + row_length];
	if (row_length + family_length + CELL_KEY_OVERHEAD > key_length)
		return false;

	*row_key = bytes_make(at + 2, row_length);
	cell->family = bytes_make(at + 3 + row_length, family_length);
	cell->qualifier = bytes_make(at + 3 + row_length + family_length,
								 key_length - row_length - family_length - CELL_KEY_OVERHEAD);
	memcpy(&timestamp, at + key_length - 9, sizeof(timestamp));
	cell->timestamp = time_of_cell((int64) pg_ntoh64(timestamp));
	cell->kind = kind_of_type(at[key_length - 1]);
	cell->value = bytes_make(at + key_length, value_length);

	*block = bytes_make(block->data + size, block->len - size);
	return true;
}

/* Ask this before making room for cells that a reply merely claims to have. */
bool
wire_could_hold_cells(Bytes block, uint64 ncells)
{
	return ncells <= Min(block.len / (CELL_LENGTHS_SIZE + CELL_KEY_OVERHEAD), MAX_REPLY_CELLS);
}

/* Parses one row's cells at the start of *block into "cells", in place, and moves past them. */
bool
wire_take_row(Bytes *block, uint32 ncells, Cell *cells, Row *row)
{
	*row = (Row){NO_BYTES, cells, (int) ncells};
	for (uint32 i = 0; i < ncells; i++)
	{
		Bytes key;

		if (!take_cell(block, &key, &cells[i]) || (i > 0 && !bytes_equal(key, row->key)))
			return false;
		row->key = key;
	}
	return true;
}

/* Whether the block is just that many sound cells, of whatever rows. */
bool
wire_has_cells(Bytes block, uint64 ncells)
{
	Bytes key;
	Cell cell;

	if (!wire_could_hold_cells(block, ncells))
		return false;
	for (uint64 i = 0; i < ncells; i++)
	{
		if (!take_cell(&block, &key, &cell))
			return false;
	}
	return block.len == 0;
}
