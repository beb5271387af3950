/*
 * group_reader.h
 *		Reading the HBase rows of a table group, and finding its members' rows in them.
 */
#ifndef PHX_GROUP_READER_H
#define PHX_GROUP_READER_H

#include "src/encode/layout.h"
#include "src/hbase/merge.h"

typedef struct GroupReader GroupReader;
typedef struct MemberCursor MemberCursor;

extern GroupReader *group_reader_create(Merge *rows, const HBaseQuery *query, bool streams);
extern bool group_reader_advance(GroupReader *reader);

extern MemberCursor *member_cursor_create(GroupReader *reader, const Layout *layout);
extern void member_cursor_start(MemberCursor *cursor, Bytes tail_prefix);
extern const Row *member_cursor_next(MemberCursor *cursor);

#endif
