/*
 * references.h
 *		Checking, as a statement ends, that each child in a table group has its parent.
 */
#ifndef PHX_REFERENCES_H
#define PHX_REFERENCES_H

#include "src/write/target.h"

/* The rows that a statement has added to one member, or removed from it. */
typedef struct References References;

typedef enum Cascade
{
	CASCADE_BY_RULE,
	CASCADE_ALWAYS,
	CASCADE_NEVER,
} Cascade;

extern References *references_create(Target *target);
extern void references_note(References *references, const PendingRow *row);
extern void references_check(References *references, CommandId command, Cascade cascade);

extern void report_missing_parent(const Layout *child, Bytes key);
extern void report_remaining_child(const Layout *child, Bytes key);

#endif
