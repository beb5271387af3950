/*
 * member_rows.h
 *		Reading given rows of a group's members, and none of their siblings.
 */
#ifndef PHX_MEMBER_ROWS_H
#define PHX_MEMBER_ROWS_H

#include "src/encode/member_key.h"
#include "src/write/target.h"

typedef struct MemberRow
{
	const Layout *layout;
	MemberPlace place;
	Row stored; /* with the member's own key and qualifiers; a root's has its stamp */
} MemberRow;

extern int member_rows_compare(const void *a, const void *b);
extern void member_rows_read(Target *target, MemberRow **rows, int count, bool with_stamps);
extern Row member_cell_names(const Layout *layout);

#endif
