/*
 * member_plan.h
 *		What HBase can be spared in reading a child of a table group.
 */
#ifndef PHX_MEMBER_PLAN_H
#define PHX_MEMBER_PLAN_H

#include "src/encode/row_decoder.h"
#include "src/hbase/query.h"
#include "src/pushdown/key_plan.h"

extern void qualifiers_add_member(KeyRanges *qualifiers, const Layout *layout, const KeySet *keys);
extern void qualifiers_finish(KeyRanges *qualifiers);
extern bool counters_have_fields(const Layout *layout, List *fields, List *attributes);

#endif
