/*
 * address.c
 *		Parsing "host[:port],..." and ZooKeeper quorums.  Builds without the server.
 */
#include "postgres.h"

#include <ctype.h>

#include "src/base/bytes.h"
#include "src/hbase/address.h"

#define DEFAULT_ZOOKEEPER_PORT 2181
#define DEFAULT_ZNODE_PARENT "/hbase"

static char *
trimmed_copy(const char *text, size_t len)
{
	while (len > 0 && isspace((unsigned char) text[0]))
		text++, len--;
	while (len > 0 && isspace((unsigned char) text[len - 1]))
		len--;
	return pnstrdup(text, len);
}

static const char *
parse_port(const char *text, int *port)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end != '\0' || value < 1 || value > 65535)
		return psprintf("\"%s\" is not a port number.", text);
	*port = (int) value;
	return NULL;
}

/* Parses "host", "host:port" or "[IPv6 address]:port".  A missing port comes out as 0. */
const char *
address_parse(const char *text, Address *address)
{
	bool bracketed = text[0] == '[';
	const char *start = bracketed ? text + 1 : text;
	size_t len = strcspn(start, bracketed ? "]" : ":");
	const char *rest = start + len;
	const char *host = trimmed_copy(start, len);

	if (bracketed && *rest++ != ']')
		return psprintf("\"%s\" lacks its closing bracket.", text);
	if (!bracketed && strchr(text, ':') != strrchr(text, ':'))
		return psprintf("\"%s\" has several colons; an IPv6 address needs brackets.", text);
	if (host[0] == '\0' || strlen(host) > MAX_HOST_LENGTH || (*rest != '\0' && *rest != ':'))
		return psprintf("\"%s\" is not of the form host or host:port.", text);
	for (const char *c = host; *c; c++)
	{
		if (!isalnum((unsigned char) *c) && !strchr(".-_:%", *c))
			return psprintf("\"%s\" is not a host name; separate hosts with commas.", host);
	}
	strlcpy(address->host, host, sizeof(address->host));
	address->port = 0;
	return *rest == ':' ? parse_port(rest + 1, &address->port) : NULL;
}

static const char *
parse_hosts(const char *text, AddressList *list)
{
	int capacity = 1;

	for (const char *c = text; *c; c++)
		capacity += *c == ',';
	if (capacity > 1000)
		return "There are more than 1000 hosts.";
	list->items = palloc(capacity * sizeof(Address));
	list->count = 0;
	while (*text)
	{
		size_t len = strcspn(text, ",");
		char *item = trimmed_copy(text, len);
		const char *problem = *item ? address_parse(item, &list->items[list->count++]) : NULL;

		if (problem)
			return problem;
		text += len + (text[len] == ',');
	}
	return list->count > 0 ? NULL : "No host is named.";
}

static void
fill_ports(AddressList *list, int port)
{
	for (int i = 0; i < list->count; i++)
	{
		if (list->items[i].port == 0)
			list->items[i].port = port;
	}
}

const char *
address_list_parse(const char *text, int default_port, AddressList *list)
{
	const char *problem = parse_hosts(text, list);

	if (!problem)
		fill_ports(list, default_port);
	return problem;
}

/* Phoenix's URLs escape the colon before each host's own port, and may end in properties. */
static char *
strip_jdbc_syntax(char *url)
{
	static const char *const schemes[] = {"jdbc:phoenix:", "jdbc:phoenix+zk:"};
	char *to = url;
	const char *from = url;

	for (int i = 0; i < lengthof(schemes); i++)
	{
		if (pg_strncasecmp(url, schemes[i], strlen(schemes[i])) == 0)
			from = url + strlen(schemes[i]);
	}
	if (from == url)
		return url;
	for (; *from && *from != ';'; from++)
	{
		if (*from != '\\')
			*to++ = *from;
	}
	*to = '\0';
	return url;
}

static void
strip_end(char *text, const char *characters)
{
	size_t len = strlen(text);

	while (len > 0 && strchr(characters, text[len - 1]))
		text[--len] = '\0';
}

/* Accepts "zk1,zk2:2181", "zk1:2181,zk2:2181/hbase" and "jdbc:phoenix:zk1,zk2:2181:/hbase". */
const char *
quorum_parse(const char *text, AddressList *list, char **znode_parent)
{
	char *hosts = strip_jdbc_syntax(trimmed_copy(text, strlen(text)));
	char *path = strchr(hosts, '/');
	const char *problem;

	if (pg_strncasecmp(hosts, "jdbc:", 5) == 0 || pg_strncasecmp(hosts, "thin:", 5) == 0 ||
		strstr(hosts, "://"))
		return "That URL does not name a ZooKeeper quorum.";
	if (path && strchr(path, ':'))
		return "Nothing may follow the parent znode. A principal and a keytab go in the user "
			   "mapping.";

	*znode_parent = pstrdup(path ? path : DEFAULT_ZNODE_PARENT);
	strip_end(*znode_parent, "/" SPACES);
	if (path)
		*path = '\0';
	strip_end(hosts, ":" SPACES);

	if ((problem = parse_hosts(hosts, list)) != NULL)
		return problem;

	/* As in Phoenix, the last host's port serves those that have none. */
	fill_ports(list, list->items[list->count - 1].port);
	fill_ports(list, DEFAULT_ZOOKEEPER_PORT);
	return NULL;
}

char *
address_to_string(const Address *address)
{
	if (strchr(address->host, ':'))
		return psprintf("[%s]:%d", address->host, address->port);
	return psprintf("%s:%d", address->host, address->port);
}
