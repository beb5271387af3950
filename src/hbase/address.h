/*
 * address.h
 *		Lists of hosts, as people type them.
 */
#ifndef PHX_ADDRESS_H
#define PHX_ADDRESS_H

#define MAX_HOST_LENGTH 255

/* The most that we take from a cluster's own list. */
#define MAX_LISTED_SERVERS 10000

typedef struct Address
{
	char host[MAX_HOST_LENGTH + 1];
	int port;
} Address;

typedef struct AddressList
{
	Address *items;
	int count;
} AddressList;

/* These return NULL, or a sentence that says what is wrong. */
extern const char *address_parse(const char *text, Address *address);
extern const char *address_list_parse(const char *text, int default_port, AddressList *list);
extern const char *quorum_parse(const char *text, AddressList *list, char **znode_parent);

extern char *address_to_string(const Address *address);

static inline bool
address_equal(const Address *a, const Address *b)
{
	return a->port == b->port && strcmp(a->host, b->host) == 0;
}

#endif
