/*
 * settings.h
 *		The phx_fdw.* configuration parameters.
 */
#ifndef PHX_SETTINGS_H
#define PHX_SETTINGS_H

extern bool pushdown_enabled;

extern void settings_init(void);

#endif
