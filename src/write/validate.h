/*
 * validate.h
 *		Whether a pending row may be written over what HBase holds now, and with which changes.
 */
#ifndef PHX_VALIDATE_H
#define PHX_VALIDATE_H

#include "src/write/target.h"

typedef enum RowPlan
{
	PLAN_NOTHING,
	PLAN_CHECKED, /* read, validated and written under a guard */
	PLAN_BLIND,	  /* written unread, and so for good */
} RowPlan;

extern RowPlan plan_of_row(const Target *target, const PendingRow *row);
extern bool validate_row(const Target *target, const PendingRow *row, Row current);
extern void validate_markers(const Target *target, const PendingRow *row, Row raw);
extern Row changes_for_row(const Target *target, const PendingRow *row, Row current, Row stored);
extern void report_concurrent_change(const Target *target, Bytes key, bool deleted);

#endif
