/* The input is a symbol, and goes the way of a name: demangled, escaped and shortened. */
#include "fuzz.h"

#include "analysis/words.h"
#include "base/text.h"
#include "binary/demangle.h"

static void check_safe(char *text)
{
	assert(text_is_safe(text, strlen(text)));
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *symbol = feed_text((struct feed){ data, size });
	AUTO_FREE char *demangled = demangle(symbol);
	AUTO_FREE char *name = text_escape(demangled, strlen(demangled));

	check_safe(text_escape((const char *)data, size));
	check_safe(name_shorten(name));
	check_safe(name_bare(name));
	check_safe(pool_name(name));
	check_safe(xstrndup(name, text_prefix_size(name, text_columns(name) / 2)));
	return 0;
}
