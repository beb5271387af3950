/*
 * cell_scan.h
 *		Asking for just the wanted cells, where each cell is a row.
 */
#ifndef PHX_CELL_SCAN_H
#define PHX_CELL_SCAN_H

#include "src/catalog/remote_table.h"
#include "src/scan/read_plan.h"

extern void cell_scan_narrow(RemoteTable *table, ReadPlan *plan);
extern KeyRanges cell_scan_find_rows(const RemoteTable *table, const ReadPlan *plan,
									 const KeyRanges *ranges, ReadCounts *counts);

#endif
