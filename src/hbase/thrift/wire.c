/*
 * wire.c
 *		Reading Thrift's binary and compact protocols in place.  Builds without the server.
 *
 * No reply is shown to the Thrift library, which crashes on a negative length or a repeated field,
 * and makes four objects of each cell.  Each function here checks a length before it uses it.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "src/hbase/thrift/wire.h"

#define BINARY_PROTOCOL 0x80
#define COMPACT_PROTOCOL 0x82
#define PROTOCOL_VERSION 1
#define MESSAGE_REPLY 2
#define MESSAGE_EXCEPTION 3

/* No length or count can be right that is above the limit on a whole reply. */
#define MAX_SIZE (256 << 20)

static void
give_up(WireCursor *cursor, WireState state)
{
	if (cursor->state == WIRE_OK)
		cursor->state = state;
	cursor->at = cursor->end;
}

void
wire_reject(WireCursor *cursor)
{
	give_up(cursor, WIRE_MALFORMED);
}

static inline Bytes
take_bytes(WireCursor *cursor, int length)
{
	if (unlikely(length > cursor->end - cursor->at))
	{
		give_up(cursor, WIRE_CUT_SHORT);
		return NO_BYTES;
	}
	cursor->at += length;
	return bytes_make(cursor->at - length, length);
}

static inline uint64
take_fixed(WireCursor *cursor, int width)
{
	Bytes bytes = take_bytes(cursor, width);
	uint64 value = 0;

	if (unlikely(bytes.len == 0))
		return 0;
	memcpy(&value, bytes.data, width);
	return pg_ntoh64(value) >> (64 - 8 * width);
}

static inline uint64
take_varint(WireCursor *cursor)
{
	uint64 value = 0;

	for (int shift = 0; shift < 64; shift += 7)
	{
		uint64 byte = take_fixed(cursor, 1);

		value |= (byte & 0x7F) << shift;
		if (byte < 0x80)
			return value;
	}
	wire_reject(cursor);
	return 0;
}

static inline int64
take_zigzag(WireCursor *cursor)
{
	uint64 value = take_varint(cursor);

	return (int64) ((value >> 1) ^ -(value & 1));
}

static inline int
take_count(WireCursor *cursor)
{
	uint64 count = cursor->compact ? take_varint(cursor) : take_fixed(cursor, 4);

	if (likely(count <= MAX_SIZE))
		return (int) count;
	wire_reject(cursor);
	return 0;
}

/* WIRE_STOP if there is no such type. */
static inline WireType
compact_type(uint64 nibble)
{
	static const WireType types[16] = {WIRE_STOP, WIRE_TRUE, WIRE_FALSE,  WIRE_BYTE,   WIRE_I16,
									   WIRE_I32,  WIRE_I64,	 WIRE_DOUBLE, WIRE_BINARY, WIRE_LIST,
									   WIRE_SET,  WIRE_MAP,	 WIRE_STRUCT};

	return types[nibble & 0x0F];
}

/* In a container, each truth value has a byte of its own. */
static WireType
compact_element_type(uint64 nibble)
{
	return compact_type(nibble) >= WIRE_TRUE ? WIRE_BOOL : compact_type(nibble);
}

static inline WireType
take_type(WireCursor *cursor)
{
	uint64 type = take_fixed(cursor, 1);

	if (likely(type <= WIRE_LIST))
		return (WireType) type;
	wire_reject(cursor);
	return WIRE_STOP;
}

static inline bool
next_field(WireCursor *cursor, WireField *field)
{
	uint64 header;

	if (!cursor->compact)
	{
		if ((field->type = take_type(cursor)) == WIRE_STOP)
			return false;
		field->id = (int16) take_fixed(cursor, 2);
		return true;
	}
	if ((header = take_fixed(cursor, 1)) == 0)
		return false;
	field->type = compact_type(header);
	field->id = (int16) (header >> 4 ? field->id + (int64) (header >> 4) : take_zigzag(cursor));
	return true;
}

/* Returns false at the end of the struct.  Otherwise the field's value must be taken next. */
bool
wire_next_field(WireCursor *cursor, WireField *field)
{
	return next_field(cursor, field);
}

static inline int64
take_number(WireCursor *cursor, WireType type)
{
	switch (type)
	{
		case WIRE_TRUE:
		case WIRE_FALSE:
			return type == WIRE_TRUE;
		case WIRE_BOOL:
			return take_fixed(cursor, 1) == 1;
		case WIRE_BYTE:
			return (int8) take_fixed(cursor, 1);
		case WIRE_I16:
			return cursor->compact ? take_zigzag(cursor) : (int16) take_fixed(cursor, 2);
		case WIRE_I32:
			return cursor->compact ? take_zigzag(cursor) : (int32) take_fixed(cursor, 4);
		case WIRE_I64:
			return cursor->compact ? take_zigzag(cursor) : (int64) take_fixed(cursor, 8);
		default:
			wire_reject(cursor);
			return 0;
	}
}

/* An integer of any width, or a truth value. */
int64
wire_number(WireCursor *cursor, WireType type)
{
	return take_number(cursor, type);
}

Bytes
wire_binary(WireCursor *cursor, WireType type)
{
	if (type != WIRE_BINARY)
		wire_reject(cursor);
	return take_bytes(cursor, take_count(cursor));
}

/* Its fields come next. */
void
wire_struct(WireCursor *cursor, WireType type)
{
	if (type != WIRE_STRUCT)
		wire_reject(cursor);
}

static WireLevel
take_list_header(WireCursor *cursor)
{
	WireType type;
	uint64 header;

	if (!cursor->compact)
	{
		type = take_type(cursor);
		return (WireLevel){take_count(cursor), {type, type}};
	}
	header = take_fixed(cursor, 1);
	type = compact_element_type(header);
	return (WireLevel){header >> 4 == 0x0F ? take_count(cursor) : (int) (header >> 4),
					   {type, type}};
}

static WireLevel
take_map_header(WireCursor *cursor)
{
	WireLevel level;
	uint64 types;

	if (!cursor->compact)
	{
		level.types[0] = take_type(cursor);
		level.types[1] = take_type(cursor);
		level.left = 2 * (int64) take_count(cursor);
		return level;
	}
	level.left = 2 * (int64) take_count(cursor);
	types = level.left > 0 ? take_fixed(cursor, 1) : 0;
	level.types[0] = compact_element_type(types >> 4);
	level.types[1] = compact_element_type(types);
	return level;
}

static int
count_values(WireCursor *cursor, WireLevel level, WireType type)
{
	if (level.left > cursor->end - cursor->at ||
		(level.left > 0 && (level.types[0] != type || level.types[1] != type)))
		wire_reject(cursor);
	return cursor->state == WIRE_OK ? (int) level.left : 0;
}

/* The number of elements that come next.  It is at most that of the bytes that are left. */
int
wire_list(WireCursor *cursor, WireType type, WireType element)
{
	if (type != WIRE_LIST)
		wire_reject(cursor);
	return count_values(cursor, take_list_header(cursor), element);
}

/* The same for pairs of binary values. */
int
wire_binary_map(WireCursor *cursor, WireType type)
{
	if (type != WIRE_MAP)
		wire_reject(cursor);
	return count_values(cursor, take_map_header(cursor), WIRE_BINARY) / 2;
}

/* Passes over a value, or enters it if it has parts. */
static inline void
walk_value(WireCursor *cursor, WireWalk *walk, WireType type)
{
	WireLevel level = {-1};

	if (type == WIRE_BINARY || type == WIRE_DOUBLE)
		take_bytes(cursor, type == WIRE_BINARY ? take_count(cursor) : (int) sizeof(double));
	else if (type < WIRE_STRUCT || type > WIRE_LIST)
		take_number(cursor, type);
	else
	{
		if (type != WIRE_STRUCT)
			level = type == WIRE_MAP ? take_map_header(cursor) : take_list_header(cursor);
		if (walk->depth == MAX_NESTING)
			wire_reject(cursor);
		if (cursor->state == WIRE_OK)
			walk->levels[walk->depth++] = level;
	}
}

/* Goes to the end of all levels.  If it cannot, returns where the step began that failed. */
static const uint8 *
walk_levels(WireCursor *cursor, WireWalk *walk)
{
	while (walk->depth > 0)
	{
		WireLevel *level = &walk->levels[walk->depth - 1];
		WireField field = {0, level->types[level->left & 1]};
		const uint8 *step = cursor->at;
		bool has_value = level->left < 0 ? next_field(cursor, &field) : level->left > 0;

		if (has_value)
			walk_value(cursor, walk, field.type);
		if (cursor->state != WIRE_OK)
			return step;
		if (has_value)
			level->left--;
		else
			walk->depth--;
	}
	return cursor->at;
}

void
wire_skip(WireCursor *cursor, WireType type)
{
	WireWalk walk;

	walk.depth = 0;
	walk_value(cursor, &walk, type);
	walk_levels(cursor, &walk);
}

/* Takes a reply's header, and returns the name of its method.  A struct's fields come next. */
Bytes
wire_message(WireCursor *cursor, bool *is_exception)
{
	uint64 version;
	uint64 kind;
	Bytes method;

	if (take_fixed(cursor, 1) != (cursor->compact ? COMPACT_PROTOCOL : BINARY_PROTOCOL))
		wire_reject(cursor);
	version = take_fixed(cursor, 1);
	kind = cursor->compact ? version >> 5 : take_fixed(cursor, 2);
	if ((version & 0x1F) != PROTOCOL_VERSION ||
		(kind != MESSAGE_REPLY && kind != MESSAGE_EXCEPTION))
		wire_reject(cursor);
	*is_exception = kind == MESSAGE_EXCEPTION;

	/* The sequence number stands before the name in one protocol, and after it in the other. */
	if (cursor->compact)
		take_varint(cursor);
	method = wire_binary(cursor, WIRE_BINARY);
	if (!cursor->compact)
		take_fixed(cursor, 4);
	return method;
}

/*
 * For a reply that does not announce its length.  If "so_far" holds all of it, sets walk->length.
 * If it is cut short, call again with more: the walk goes on where it stopped.
 */
WireState
wire_find_end(WireWalk *walk, Bytes so_far, bool compact)
{
	WireCursor cursor = wire_cursor(so_far, compact);
	bool is_exception;

	cursor.at += walk->length;
	if (walk->length == 0)
	{
		wire_message(&cursor, &is_exception);
		walk_value(&cursor, walk, WIRE_STRUCT);
	}
	if (cursor.state == WIRE_OK)
		walk->length = (int) (walk_levels(&cursor, walk) - so_far.data);
	return cursor.state;
}
