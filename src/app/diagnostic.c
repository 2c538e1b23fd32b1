#include "diagnostic.h"

#include "base/alloc.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void diagnostic(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *message = xvasprintf(format, arguments);
	va_end(arguments);

	AUTO_FREE char *escaped = text_escape(message, strlen(message));
	fprintf(stderr, "wallprof: %s\n", escaped);
}
