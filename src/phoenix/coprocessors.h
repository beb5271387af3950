/*
 * coprocessors.h
 *		What the HBase table of a Phoenix table or index must load.
 */
#ifndef PHX_COPROCESSORS_H
#define PHX_COPROCESSORS_H

#include "src/hbase/descriptor.h"

#define DATA_TABLE_PROPERTY "DATA_TABLE_NAME"

extern List *phoenix_table_properties(const char *data_table);
extern bool phoenix_maintains_indexes(const TableDescriptor *descriptor);

#endif
