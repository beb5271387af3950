/*
 * settings.h
 *		The phx_fdw.* configuration parameters.
 */
#ifndef PHX_SETTINGS_H
#define PHX_SETTINGS_H

/* What INSERT does with a key that exists. */
typedef enum ConflictRule
{
	CONFLICT_AS_TABLE,
	CONFLICT_ERROR,
	CONFLICT_UPDATE,
	CONFLICT_SKIP, /* ON CONFLICT DO NOTHING */
} ConflictRule;

extern bool pushdown_enabled;
extern bool batched_joins_enabled;
extern bool full_scans_allowed;
extern int session_conflict_rule;

extern void settings_init(void);

#endif
