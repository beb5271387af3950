/*
 * key_pattern.h
 *		Testing the later parts of an index's key with none but HBase's own filters.
 */
#ifndef PHX_KEY_PATTERN_H
#define PHX_KEY_PATTERN_H

#include "nodes/pg_list.h"

#include "src/pushdown/key_plan.h"

extern List *key_pattern_parts(const KeyPlan *plan);
extern char *key_pattern(const KeyPlan *plan, List *prefixes);

#endif
