/*
 * wire_targets.c
 *		Targets for the bytes of both protocols, each in a buffer of its exact size.
 *
 * Rows are copied, since that reads every byte that they point to.
 */
#include "postgres.h"

#include "src/hbase/rpc/wire.h"
#include "src/hbase/socket.h"
#include "src/hbase/thrift/rows.h"
#include "test/fuzz/fuzz.h"

/* Few enough that lengths and headers are often cut in two. */
#define BYTES_PER_ARRIVAL 7
#define MAX_RESULTS 1000

static void
read_frame(Bytes frame)
{
	Pb__ScanResponse *response;

	if (wire_take_message(&pb__response_header__descriptor, &frame) == NULL ||
		(response = wire_take_message(&pb__scan_response__descriptor, &frame)) == NULL)
		return;
	for (size_t i = 0; i < response->n_cell_counts; i++)
	{
		uint32 ncells = response->cell_counts[i];
		Row row;

		if (!wire_could_hold_cells(frame, ncells) ||
			!wire_take_row(&frame, ncells, palloc(ncells * sizeof(Cell)), &row))
			return;
		row_copy(&row);
	}
}

/* A frame that no input could fill takes ASan long to allocate, and shows nothing. */
static Bytes
before_large_frame(Bytes input)
{
	for (uint64 at = 0, length; at + 4 <= input.len; at += 4 + length)
	{
		length = read_big_endian(input.data + at, 4);
		if (length > SOCKET_INPUT_SIZE && length <= MAX_FRAME_MEGABYTES << 20)
			return bytes_slice(input, 0, (int) at);
	}
	return input;
}

static void
run_frames(void *subject, Bytes input)
{
	SocketSet set = {CurrentMemoryContext};
	Socket *sock = palloc(sizeof(Socket));
	Failure failure;
	Bytes frame;

	if (strcmp(subject, "without length") == 0)
	{
		read_frame(input);
		return;
	}
	input = before_large_frame(input);
	socket_init(sock, &set, &(Address){"fuzzer"}, "none", 0);
	for (int at = 0; at < input.len; at += BYTES_PER_ARRIVAL)
	{
		int count = Min(BYTES_PER_ARRIVAL, input.len - at);

		if (sock->input_end + count > SOCKET_INPUT_SIZE)
			return;
		memcpy(sock->input + sock->input_end, input.data + at, count);
		sock->input_end += count;
		do
		{
			if (!socket_take_frame(sock, &frame, &failure))
				return;
			read_frame(frame);
			socket_set_free_frame(&set, frame, true);
		} while (frame.len > 0);
	}
}

/* A message must end at the same place, however it arrives. */
static void
compare_walks(Bytes input, bool compact)
{
	WireWalk whole = {0};
	WireWalk stepwise = {0};
	WireState expected = wire_find_end(&whole, input, compact);
	WireState state = WIRE_CUT_SHORT;

	for (int length = 0; length < input.len && state == WIRE_CUT_SHORT;)
	{
		length = Min(length + BYTES_PER_ARRIVAL, input.len);
		state = wire_find_end(&stepwise, bytes_slice(input, 0, length), compact);
	}
	if (state != expected || (state == WIRE_OK && whole.length != stepwise.length))
		fuzz_fail("a message ends elsewhere when it comes in pieces");
}

static void
run_thrift(void *protocol, Bytes input)
{
	bool compact = strcmp(protocol, "compact") == 0;
	WireCursor cursor = wire_cursor(input, compact);
	WireField field = {0};
	bool is_exception;
	Results results;

	if (input.len == 0)
		return;
	compare_walks(input, compact);
	bytes_copy(wire_message(&cursor, &is_exception));
	wire_next_field(&cursor, &field);
	results = take_results(&cursor, field.type, MAX_RESULTS);
	for (int i = 0; i < results.nrows; i++)
		row_copy(&results.rows[i]);
}

const FuzzTarget frames_target = {"frames", NULL, run_frames};
const FuzzTarget thrift_target = {"thrift", NULL, run_thrift};
