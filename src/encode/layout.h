/*
 * layout.h
 *		How a table's rows are laid out in HBase.
 *
 * Names and SQL text are in the database's encoding; what goes to HBase is Bytes.
 */
#ifndef PHX_LAYOUT_H
#define PHX_LAYOUT_H

#include "src/base/row.h"
#include "src/encode/stored_type.h"

#define NOT_IN_KEY (-1)
#define NOT_PACKED (-1)

#define LOCAL_INDEX_FAMILY_PREFIX "L#"

/* Of the families that hold our own records, and that no query shows. */
#define HIDDEN_FAMILY_PREFIX "_phx_"

/* In a group, a row's cell that counts its children. */
#define COUNTERS_QUALIFIER HIDDEN_FAMILY_PREFIX "n"

/* A child's qualifiers are numbers.  Its columns follow these two. */
#define COLUMN_NUMBER_BYTES 2
#define NUMBER_OF_MARKER 0
#define NUMBER_OF_COUNTERS 1

/* What a column outside the key shows. */
typedef enum ColumnRole
{
	ROLE_VALUE,
	ROLE_OBJECT, /* the cells whose qualifiers start with its own; its type is their values' */
	ROLE_TIME,	 /* of its cell */

	/* Where each cell is a row. */
	ROLE_ROW_KEY, /* as a whole, if the key's parts are columns too */
	ROLE_FAMILY,
	ROLE_QUALIFIER,
	ROLE_CELL_TIME,
	ROLE_CELL_VALUE,
} ColumnRole;

typedef struct LayoutColumn
{
	char *name;
	char *family_name; /* NULL for a key column */
	StoredType type;
	Oid declared_type; /* in a plain table's definition */
	int32 declared_typmod;
	bool descending;
	bool not_null;
	char *default_sql; /* in Phoenix's dialect, or NULL */

	int key_position;

	/* The cell that holds any other column, and its slot if it shares the cell. */
	Bytes family;
	Bytes qualifier;
	int packed_slot;
	ColumnRole role;
	Oid value_type; /* of ROLE_OBJECT */

	const struct LayoutColumn *source; /* in an index, the table's column that it copies */

	/* For a key part of a co-located index; see docs/formats.md. */
	bool is_recoded;	/* it has another type than its source, whose bytes do not sort */
	bool is_escaped;	/* its width varies, and it may hold any bytes */
	bool has_null_flag; /* its width is fixed, and a byte before it tells whether it is there */
} LayoutColumn;

typedef struct Layout
{
	char *schema_name; /* NULL if there is none */
	char *table_name;
	char *full_name;
	char *hbase_table;
	bool is_system;

	LayoutColumn *columns;
	int ncolumns;

	LayoutColumn **key;
	int key_length;
	int base_key_length; /* without the parts that views have added */
	int salt_buckets;
	bool multi_tenant; /* the first key column names the tenant */

	/* Descending parts of varying width end in 00, not FF, and so are out of order. */
	bool ascending_separators;

	/* Row keys may go on after the last part, so a whole key is still only a prefix. */
	bool keys_may_go_on;

	/* In place of Phoenix's rules, the separator, which may be empty, stands between all parts. */
	bool is_delimited;
	Bytes key_separator;

	/* The cell that every row has.  The family is empty unless Phoenix or we created the table. */
	Bytes empty_family;
	Bytes empty_qualifier;
	char *default_family_name;
	int encoding_scheme; /* how qualifiers are numbered, as the catalog has it */

	/* What only writing needs. */
	const char *why_read_only; /* a sentence, or NULL */
	bool immutable;
	bool store_nulls;
	bool skip_wal;
	LayoutColumn *row_timestamp; /* the key part that is also each cell's time, or NULL */

	/* For a table that options describe, and not Phoenix's catalog. */
	bool is_plain;
	bool maps_all_cells; /* as far as the planner's sample has shown */
	bool has_hidden_families;
	bool by_cell;	   /* each cell is a row */
	Bytes only_family; /* if not empty, then only in this family */
	int versions;	   /* how many of each cell */

	/* For the root of a table group.  Each child, at any depth, comes after its parent. */
	struct Layout **members;
	int nmembers;
	int last_member_id;

	/* For a child.  Its row keys are made up; see member_key.h. */
	const struct Layout *root;
	const struct Layout *parent;
	const struct Layout
		*tail;	   /* of its qualifiers: the key's parts after the root's, and a number */
	int member_id; /* 0 for any other table */
	bool cascades;
	bool is_unfinished; /* it is being created or dropped */

	char *view_sql; /* a view's statement in Phoenix's dialect, or NULL */
} Layout;

static inline bool
column_is_key(const LayoutColumn *column)
{
	return column->key_position != NOT_IN_KEY;
}

/* Between a value's bytes as stored and in ascending form, either way. */
static inline Bytes
column_flip(const LayoutColumn *column, Bytes value)
{
	return column->descending && value.len > 0 ? bytes_inverted(value) : value;
}

static inline bool
layout_has_empty_cell(const Layout *layout)
{
	return layout->empty_family.len > 0;
}

/* Phoenix wrote the rows, so they keep its constraints, and only its coprocessor expires them. */
static inline bool
layout_is_native(const Layout *layout)
{
	return layout_has_empty_cell(layout) && !layout->is_plain;
}

static inline const Layout *
layout_root(const Layout *layout)
{
	return layout->root ? layout->root : layout;
}

static inline bool
layout_is_grouped(const Layout *layout)
{
	return layout->root || layout->nmembers > 0;
}

/* The layout whose rules shape this part of the key. */
static inline const Layout *
layout_of_part(const Layout *layout, int position)
{
	return layout->root && position < layout->root->key_length ? layout->root : layout;
}

/* For messages, before "table". */
static inline const char *
layout_system_name(const Layout *layout)
{
	return layout->is_plain ? "HBase" : "Phoenix";
}

static inline bool
family_is_hidden(Bytes family)
{
	return bytes_has_prefix(family, bytes_of_string(HIDDEN_FAMILY_PREFIX));
}

/* Whether it names one cell, and shows its value. */
static inline bool
column_is_cell(const LayoutColumn *column)
{
	return !column_is_key(column) && column->role == ROLE_VALUE;
}

extern const LayoutColumn *layout_column_of_role(const Layout *layout, ColumnRole role);
extern bool layout_is_marker(const Layout *layout, const Cell *cell);
extern Cell layout_counters_cell(const Layout *layout);
extern bool layout_is_counters(const Layout *layout, const Cell *cell);
extern bool layout_has_family(const Layout *layout, Bytes family);
extern const Layout *layout_ancestor(const Layout *layout, int member_id);
extern const Layout *layout_find_member(const Layout *layout, int member_id);
extern const LayoutColumn *layout_find_column(const Layout *layout, const char *family_name,
											  const char *name, bool *ambiguous);
extern int layout_key_position(const Layout *layout, const LayoutColumn *column);
extern bool layout_sees_row(const Layout *layout, const Row *row);
extern Row row_without_hidden(Row row);
extern bool columns_mapped_alike(const LayoutColumn *a, const LayoutColumn *b);
extern bool keys_built_alike(const Layout *a, const Layout *b);
extern bool layout_extends(const Layout *layout, const Layout *older);
extern char *layout_local_name(const char *name);

#endif
