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

typedef enum MemberExtent
{
	ONLY_MEMBERS,
	WITH_STAMPS,
	WITH_WHOLE_ROOTS, /* and stamps; even cells that no column has */
} MemberExtent;

extern int member_rows_compare(const void *a, const void *b);
extern void member_rows_read(Target *target, MemberRow **rows, int count, MemberExtent extent);
extern Row member_cell_names(const Layout *layout);

#endif
