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
extern int writer_wait_ms;
extern int page_timeout_ms;

extern void settings_init(void);
extern bool reading_the_past(void);
extern int64 session_as_of(void);
extern void refuse_write_to_the_past(const char *table_name);

#endif
