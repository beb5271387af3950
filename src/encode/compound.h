/*
 * compound.h
 *		Values that hold other values: Phoenix's arrays, and the packed cells of immutable tables.
 */
#ifndef PHX_COMPOUND_H
#define PHX_COMPOUND_H

#include "src/base/bytes.h"

/* A view of a compound value's parts. */
typedef struct Compound
{
	Bytes data;
	int count;
	const uint8 *offsets;
	int offset_width;
	int element_width; /* of an array that needs no offsets */
} Compound;

typedef struct PackedSlot
{
	bool present; /* if not, the column's DEFAULT applies */
	Bytes value;
} PackedSlot;

/* Those that return bool return false for malformed bytes.  An empty value is NULL. */
extern bool array_open(Bytes bytes, int element_width, Compound *array);
extern bool array_element(const Compound *array, int index, Bytes *element);
extern void array_encode(const Bytes *elements, int count, bool fixed_width, bool descending,
						 StringInfo out);

extern bool packed_open(Bytes bytes, Compound *cell);
extern bool packed_slot(const Compound *cell, int index, PackedSlot *slot);
extern void packed_encode(const PackedSlot *slots, int count, StringInfo out);

#endif
