/*
 * page_settings.h
 *		Making a paging session mean the same on every connection.
 *
 * The functions that change settings return a level, for page_settings_restore.
 */
#ifndef PHX_PAGE_SETTINGS_H
#define PHX_PAGE_SETTINGS_H

#include "nodes/pg_list.h"

extern List *page_settings_capture(void);
extern int page_settings_adopt(List *captured);
extern int page_settings_write_exactly(void);
extern int page_settings_avoid_sorts(void);
extern void page_settings_restore(int level);

#endif
