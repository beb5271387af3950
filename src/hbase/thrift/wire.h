/*
 * wire.h
 *		Reading Thrift's binary and compact protocols in place.
 */
#ifndef PHX_THRIFT_WIRE_H
#define PHX_THRIFT_WIRE_H

#include "src/base/bytes.h"

#define MAX_NESTING 16

/* As the binary protocol numbers them. */
typedef enum WireType
{
	WIRE_STOP = 0,
	WIRE_BOOL = 2,
	WIRE_BYTE = 3,
	WIRE_DOUBLE = 4,
	WIRE_I16 = 6,
	WIRE_I32 = 8,
	WIRE_I64 = 10,
	WIRE_BINARY = 11,
	WIRE_STRUCT = 12,
	WIRE_MAP = 13,
	WIRE_SET = 14,
	WIRE_LIST = 15,

	/* The compact protocol puts a field's truth value into its type. */
	WIRE_TRUE,
	WIRE_FALSE,
} WireType;

typedef enum WireState
{
	WIRE_OK,
	WIRE_CUT_SHORT,
	WIRE_MALFORMED,
} WireState;

/* Once its state is not OK, it yields only zeros, empty values and the ends of structs. */
typedef struct WireCursor
{
	const uint8 *at;
	const uint8 *end;
	bool compact;
	WireState state;
} WireCursor;

/* Start each struct with one that is all zeros. */
typedef struct WireField
{
	int id;
	WireType type;
} WireField;

/* A struct or a container whose end has not been reached. */
typedef struct WireLevel
{
	int64 left; /* values, counting a map's keys; negative in a struct */
	WireType types[2];
} WireLevel;

/* How far a message has been checked.  Start with one that is all zeros. */
typedef struct WireWalk
{
	int length;
	int depth;
	WireLevel levels[MAX_NESTING];
} WireWalk;

static inline WireCursor
wire_cursor(Bytes bytes, bool compact)
{
	return (WireCursor){bytes.data, bytes.data + bytes.len, compact, WIRE_OK};
}

extern WireState wire_find_end(WireWalk *walk, Bytes so_far, bool compact);
extern Bytes wire_message(WireCursor *cursor, bool *is_exception);
extern bool wire_next_field(WireCursor *cursor, WireField *field);
extern void wire_reject(WireCursor *cursor);

/* These take a value that has been announced as "type", and reject one of another kind. */
extern int64 wire_number(WireCursor *cursor, WireType type);
extern Bytes wire_binary(WireCursor *cursor, WireType type);
extern void wire_struct(WireCursor *cursor, WireType type);
extern int wire_list(WireCursor *cursor, WireType type, WireType element);
extern int wire_binary_map(WireCursor *cursor, WireType type);
extern void wire_skip(WireCursor *cursor, WireType type);

#endif
