/*
 * properties.h
 *		The properties that users may give an HBase table and its families.
 */
#ifndef PHX_PROPERTIES_H
#define PHX_PROPERTIES_H

#include "utils/jsonb.h"

#include "src/hbase/descriptor.h"

extern List *properties_apply(Jsonb *properties, TableDescriptor *descriptor, bool is_phoenix);
extern void properties_check_marker(const TableDescriptor *descriptor, Bytes marker_family);

#endif
