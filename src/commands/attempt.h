/*
 * attempt.h
 *		Steps that a command can do without.
 */
#ifndef PHX_ATTEMPT_H
#define PHX_ATTEMPT_H

extern ErrorData *catch_error(void (*step)(void *), void *argument);
extern bool attempt(void (*step)(void *), void *argument, const char *consequence);

#endif
