/*
 * driver.c
 *		The procedure phx_fuzz, which hands the backend over to libFuzzer.
 *
 * It does not return: libFuzzer ends the process, and reports in the server's log.
 */
#include "postgres.h"

#include <signal.h>

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "storage/fd.h"
#include "utils/array.h"

#include "src/base/compat.h"
#include "src/encode/conversion.h"
#include "test/fuzz/fuzz.h"

PG_FUNCTION_INFO_V1(phx_fuzz);

extern int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*run)(const uint8 *, size_t));

static const FuzzTarget *const targets[] = {
	&frames_target, &thrift_target,		   &sasl_target,	 &values_target,
	&rows_target,	&index_entries_target, &dialect_target,	 &stored_json_target,
	&texts_target,	&replies_target,	   &read_rows_target};

static const FuzzTarget *chosen;
static List *states;
static char last_error[1024];

/* libFuzzer then saves the input. */
void
fuzz_fail(const char *format, ...)
{
	va_list arguments;

	fputs("phx_fuzz: ", stderr);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fprintf(stderr, "\nThe last error: %s\n", last_error);
	abort();
}

Oid
fuzz_relation(const char *name)
{
	return DatumGetObjectId(DirectFunctionCall1(regclassin, CStringGetDatum(name)));
}

static void
judge_error(MemoryContext context)
{
	ErrorData *error;

	MemoryContextSwitchTo(context);
	error = CopyErrorData();
	FlushErrorState();
	snprintf(last_error, sizeof(last_error), "%s (%s:%d) %s", error->message, error->filename,
			 error->lineno, error->detail ? error->detail : "");
	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INTERNAL_ERROR)
		fuzz_fail("an internal error");
}

static bool
try_run(const FuzzTarget *target, void *state, Bytes input)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	volatile bool succeeded = true;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		target->run(state, input);
	}
	PG_CATCH();
	{
		judge_error(context);
		succeeded = false;
	}
	PG_END_TRY();
	if (succeeded && target->after_commit)
		ReleaseCurrentSubTransaction();
	else
		RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return succeeded;
}

static bool
try_commit(void)
{
	MemoryContext context = CurrentMemoryContext;
	volatile bool succeeded = true;

	PG_TRY();
	{
		SPI_commit();
	}
	PG_CATCH();
	{
		judge_error(context);
		succeeded = false;
	}
	PG_END_TRY();
	return succeeded;
}

/* Says whether there was no error. */
bool
fuzz_try(const FuzzTarget *target, void *state, Bytes input)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fuzz input", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	bool succeeded = try_run(target, state, input);

	if (target->after_commit)
		succeeded = try_commit() && succeeded;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	if (target->after_commit)
		target->after_commit();
	return succeeded;
}

static int
run_input(const uint8 *data, size_t size)
{
	if (size > 0 && data[0] < list_length(states))
		fuzz_try(chosen, list_nth(states, data[0]), bytes_make(data + 1, size - 1));
	return 0;
}

/* A list of Bytes, from an array of text or of bytea. */
static List *
elements_of(ArrayType *array)
{
	List *elements = NIL;
	Datum *values;
	int count;

	deconstruct_array(array, ARR_ELEMTYPE(array), -1, false, TYPALIGN_INT, &values, NULL, &count);
	for (int i = 0; i < count; i++)
		elements = lappend(elements, bytes_boxed(bytes_of_varlena(values[i])));
	return elements;
}

static void
write_seeds(const char *directory, Bytes prefix, List *seeds)
{
	static int serial;
	ListCell *lc;

	foreach(lc, seeds)
	{
		Bytes seed = bytes_joined(prefix, *(Bytes *) lfirst(lc));
		char *path = psprintf("%s/seed-%d", directory, serial++);
		FILE *file = AllocateFile(path, PG_BINARY_W);

		if (file == NULL || fwrite(seed.data, 1, seed.len, file) != seed.len || FreeFile(file) != 0)
			ereport(ERROR, errcode_for_file_access(),
					errmsg("could not write file \"%s\": %m", path));
	}
}

static void
prepare_subjects(List *subjects, const char *directory)
{
	ListCell *lc;

	foreach(lc, subjects)
	{
		char *subject = bytes_to_string(*(Bytes *) lfirst(lc));
		uint8 number = foreach_current_index(lc);
		List *seeds = NIL;

		states = lappend(states, chosen->prepare ? chosen->prepare(subject, &seeds) : subject);
		write_seeds(directory, bytes_make(&number, 1), seeds);
	}
}

static void
hand_over(List *arguments)
{
	int argc = list_length(arguments) + 1;
	char **argv = palloc0((argc + 1) * sizeof(char *));

	argv[0] = "phx_fuzz";
	for (int i = 1; i < argc; i++)
		argv[i] = bytes_to_string(*(Bytes *) list_nth(arguments, i - 1));

	/* libFuzzer handles only those signals that have no handler. */
	(void) signal(SIGALRM, SIG_DFL);
	LLVMFuzzerRunDriver(&argc, &argv, run_input);
}

/* Takes a target, its subjects, seeds, a directory for them, and libFuzzer's arguments. */
Datum
phx_fuzz(PG_FUNCTION_ARGS)
{
	char *name = text_to_cstring(PG_GETARG_TEXT_PP(0));
	char *directory = text_to_cstring(PG_GETARG_TEXT_PP(3));

	for (int i = 0; i < lengthof(targets); i++)
	{
		if (strcmp(targets[i]->name, name) == 0)
			chosen = targets[i];
	}
	if (chosen == NULL)
		elog(ERROR, "there is no fuzz target \"%s\"", name);
	SPI_connect_ext(SPI_OPT_NONATOMIC);
	write_seeds(directory, NO_BYTES, elements_of(PG_GETARG_ARRAYTYPE_P(2)));
	prepare_subjects(elements_of(PG_GETARG_ARRAYTYPE_P(1)), directory);
	hand_over(elements_of(PG_GETARG_ARRAYTYPE_P(4)));
	PG_RETURN_VOID();
}
