/*
 * group_commit.h
 *		Gathering the pending rows of a group's members by the HBase rows that they share.
 */
#ifndef PHX_GROUP_COMMIT_H
#define PHX_GROUP_COMMIT_H

#include "src/write/batch.h"

typedef struct GroupCommit GroupCommit;

extern GroupCommit *group_commit_create(Target *root);
extern bool group_commit_fill(GroupCommit *commit, Batch *batch);
extern void group_commit_redo(const GroupCommit *commit, List *writes);

#endif
