/*
 * write.h
 *		Mutations through a gateway.
 */
#ifndef PHX_THRIFT_WRITE_H
#define PHX_THRIFT_WRITE_H

#include "src/hbase/thrift/request.h"

/* In mutation.c. */
extern void fill_put(TPut *put, const Mutation *mutation);
extern void fill_delete(TDelete *deletion, const Mutation *mutation, CellKind kind);
extern void fill_row_changes(TRowChanges *row, const Mutation *mutation);
extern void fill_guard(TGuardedRowCall *arguments, const Mutation *mutation);
extern Bytes trial_filter(const Mutation *mutation);
extern void fill_trial(TGet *get, const Mutation *mutation, Bytes filter);

/* Parts of the Transport. */
extern Call *gateway_mutate(HBaseClient *client, const Region *region, const char *table,
							Mutation **mutations, int count, int timeout);
extern void gateway_curtail(Call *base);
extern void gateway_read_outcomes(Call *call, Mutation **mutations, int count);

#endif
