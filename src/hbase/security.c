/*
 * security.c
 *		What Kerberos and TLS have in common.
 */
#include "postgres.h"

#include <sys/stat.h>
#include <unistd.h>

#include "src/hbase/security.h"

/* NULL if there is no reason.  The libraries would wait forever for a pipe, and misname the rest.
 */
const char *
why_file_is_unusable(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || access(path, R_OK) != 0)
		return strerror(errno);
	return S_ISREG(status.st_mode) ? NULL : "it is not a regular file";
}
