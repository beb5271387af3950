/*
 * layer.h
 *		TLS or SASL, between a socket's buffers and its descriptor.
 */
#ifndef PHX_LAYER_H
#define PHX_LAYER_H

#include "src/hbase/failure.h"

/* What a transfer returns in place of a count of bytes, when it has set its Failure. */
#define TRANSFER_FAILED (-1)

typedef struct Layer Layer;
struct Socket;

/* A transfer returns 0 if it must wait.  Until the layer is ready, it works on the handshake. */
typedef struct LayerMethods
{
	int (*send)(Layer *layer, Bytes data, Failure *failure); /* never throws */
	int (*receive)(Layer *layer, uint8 *buffer, int size, Failure *failure);
	void (*release)(Layer *layer); /* never throws */
} LayerMethods;

/* An implementation embeds this at the start of its own state.  It serves one connection. */
struct Layer
{
	const LayerMethods *methods;
	struct Socket *socket;
	Layer *below; /* NULL for the descriptor */
	bool is_ready;
	bool has_output;			   /* that waits for room below */
	bool has_input;				   /* of which the descriptor will not tell */
	char summary[128];			   /* what the handshake agreed on */
	const char *hint_if_dismissed; /* for a server that hangs up after the handshake; or NULL */
};

extern void *layer_push(struct Socket *sock, const LayerMethods *methods, Size state_size);
extern void layers_release(struct Socket *sock);
extern const Layer *layer_find(const struct Socket *sock, const LayerMethods *methods);

/* These take the layer to go through, which may be NULL. */
extern int layer_send(struct Socket *sock, Layer *layer, Bytes data, Failure *failure);
extern int layer_receive(struct Socket *sock, Layer *layer, uint8 *buffer, int size,
						 Failure *failure);
extern bool layer_wants_to_write(const Layer *layer, bool has_data);
extern bool layer_has_input(const Layer *layer);
extern bool layer_is_shaking_hands(const Layer *layer);

#endif
