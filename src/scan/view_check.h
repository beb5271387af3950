/*
 * view_check.h
 *		Whether a row belongs to a Phoenix view.
 */
#ifndef PHX_VIEW_CHECK_H
#define PHX_VIEW_CHECK_H

#include "src/catalog/remote_table.h"
#include "src/pushdown/condition.h"

typedef struct ViewCheck ViewCheck;

extern ViewCheck *view_check_create(const RemoteTable *table);
extern bool view_check_admits(ViewCheck *check, const Row *row);
extern const KeySet *view_check_narrow(ViewCheck *check, const KeySet *keys);
extern Condition *view_check_condition(const ViewCheck *check);

#endif
