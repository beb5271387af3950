/*
 * cell_object.h
 *		The cells under a prefix of qualifiers, as one jsonb object.
 */
#ifndef PHX_CELL_OBJECT_H
#define PHX_CELL_OBJECT_H

#include "src/encode/row_decoder.h"

extern bool object_value_type_is_valid(Oid type);
extern Row object_cells(const Layout *layout, const LayoutColumn *column, const Row *row);
extern Datum object_decode(const Field *field, Row cells, const Cell **current, bool *isnull);
extern Row object_encode(const Field *field, Datum object, const Row *old);

#endif
