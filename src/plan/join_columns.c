/*
 * join_columns.c
 *		The columns of a join that we run as a scan.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"

#include "src/plan/join_columns.h"

static Node *
find_column(List *expressions, const Node *wanted)
{
	ListCell *lc;

	foreach(lc, expressions)
	{
		Node *node = lfirst(lc);

		if (IsA(node, Var) && IsA(wanted, Var) &&
			((Var *) node)->varno == ((Var *) wanted)->varno &&
			((Var *) node)->varattno == ((Var *) wanted)->varattno)
			return node;
		if (IsA(node, PlaceHolderVar) && IsA(wanted, PlaceHolderVar) &&
			((PlaceHolderVar *) node)->phid == ((PlaceHolderVar *) wanted)->phid)
			return node;
	}
	return NULL;
}

/*
 * A column is marked above an outer join as one that it may set to NULL, and below not.  The scan
 * tuple has only one entry for both, so all references must be spelled alike.
 */
Node *
spelled_as_output(Node *node, void *context)
{
	const JoinColumns *columns = context;
	Node *input = node ? find_column(columns->inputs, node) : NULL;

	if (input)
		return copyObject(find_column(columns->output, node) ? find_column(columns->output, node)
															 : input);
	return expression_tree_mutator(node, spelled_as_output, context);
}
