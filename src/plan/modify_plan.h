/*
 * modify_plan.h
 *		The planner's side of a write or a row lock.
 */
#ifndef PHX_MODIFY_PLAN_H
#define PHX_MODIFY_PLAN_H

#include "foreign/fdwapi.h"

/* The items of an UPDATE's SET list that COMMIT can work out anew. */
typedef struct Additions
{
	List *added;	 /* attribute numbers */
	Bitmapset *seen; /* what the statement reads otherwise, as pull_varattnos has it */
} Additions;

extern Additions find_additions(PlannerInfo *root, RelOptInfo *rel, Oid relid);

extern int modify_plan_commands(Relation relation);
extern void modify_plan_identity(PlannerInfo *root, Index varno, RangeTblEntry *entry,
								 Relation relation);
extern List *modify_plan_create(PlannerInfo *root, ModifyTable *plan, Index varno, int index);
extern RowMarkType modify_plan_row_mark(RangeTblEntry *entry, LockClauseStrength strength);

#endif
