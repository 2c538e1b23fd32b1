#include "binary/demangle.h"

#include "base/alloc.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

char *demangle(const char *symbol)
{
	AUTO_FREE char *name = xstrndup(symbol, strcspn(symbol, "@"));
	char *plain = cplus_demangle(name, DMGL_PARAMS | DMGL_AUTO);

	return plain ? plain : TAKE(name);
}
