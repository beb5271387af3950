/*
 * layer.c
 *		Moving bytes through a socket's layers, and at the bottom through its descriptor.
 *
 * Requests stay in the socket's output until every layer is ready.  So nothing leaves unprotected,
 * and a failed handshake is known to have run nothing.
 */
#include "postgres.h"

#include "src/hbase/socket.h"

/* For a closed socket, which keeps the layer until socket_close.  Returns the zeroed state. */
void *
layer_push(Socket *sock, const LayerMethods *methods, Size state_size)
{
	Layer *layer = MemoryContextAllocZero(sock->set->context, state_size);

	layer->methods = methods;
	layer->socket = sock;
	layer->below = sock->layer;
	sock->layer = layer;
	return layer;
}

/* Never throws. */
void
layers_release(Socket *sock)
{
	while (sock->layer)
	{
		Layer *layer = sock->layer;

		sock->layer = layer->below;
		layer->methods->release(layer);
		pfree(layer);
	}
}

const Layer *
layer_find(const Socket *sock, const LayerMethods *methods)
{
	const Layer *layer = sock->layer;

	while (layer && layer->methods != methods)
		layer = layer->below;
	return layer;
}

static int
outcome_of_system_call(const Socket *sock, ssize_t result, Failure *failure)
{
	if (result >= 0)
		return (int) result;
	if (errno == EAGAIN || errno == EINTR)
		return 0;
	return socket_lost(sock, strerror(errno), failure);
}

/* Sends as much as is taken.  With no data, it sends what the layers hold.  Never throws. */
int
layer_send(Socket *sock, Layer *layer, Bytes data, Failure *failure)
{
	int total = 0;
	int sent;

	if (layer == NULL)
		return data.len == 0
				   ? 0
				   : outcome_of_system_call(sock, send(sock->fd, data.data, data.len, MSG_NOSIGNAL),
											failure);
	while ((sent = layer->methods->send(layer, bytes_slice(data, total, data.len), failure)) > 0)
	{
		total += sent;
		sock->has_sent = sock->has_sent || layer == sock->layer;
	}
	return sent == TRANSFER_FAILED ? sent : total;
}

int
layer_receive(Socket *sock, Layer *layer, uint8 *buffer, int size, Failure *failure)
{
	ssize_t received;

	if (layer)
		return layer->methods->receive(layer, buffer, size, failure);
	received = recv(sock->fd, buffer, size, 0);
	return received == 0 ? socket_lost(sock, "the server closed it", failure)
						 : outcome_of_system_call(sock, received, failure);
}

/* Whether room in the descriptor would be of any use. */
bool
layer_wants_to_write(const Layer *layer, bool has_data)
{
	for (; layer; layer = layer->below)
		has_data = layer->has_output || (has_data && layer->is_ready);
	return has_data;
}

bool
layer_has_input(const Layer *layer)
{
	while (layer && !layer->has_input)
		layer = layer->below;
	return layer != NULL;
}

bool
layer_is_shaking_hands(const Layer *layer)
{
	return layer && !layer->is_ready;
}
