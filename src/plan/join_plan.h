/*
 * join_plan.h
 *		The planner's side of the batched key join.
 */
#ifndef PHX_JOIN_PLAN_H
#define PHX_JOIN_PLAN_H

extern void join_plan_init(void);

#endif
