#include "interface.h"

uint64_t runtime_export(const struct runtime_image *image, const char *name)
{
	struct symbol symbol;

	if (!binary_find_export(image->binary, name, &symbol))
		return 0;
	return image->bias + symbol.file_vaddr;
}

frame_id runtime_frame(const struct runtime_host *host, enum frame_kind kind,
		       struct frame_line line)
{
	if (!host->lines)
		line = (struct frame_line){ .function = line.function };
	return profile_intern_named(host->profile, kind, line);
}

frame_id runtime_unknown_frame(const struct runtime_host *host, enum frame_kind kind)
{
	const char *name = kind == FRAME_JAVA	  ? "[java]"
			   : kind == FRAME_PYTHON ? "[python]"
			   : kind == FRAME_JS	  ? "[js]"
						  : "[native]";
	struct frame_line line = { .function = profile_intern(host->profile, name) };

	return profile_intern_named(host->profile, kind, line);
}
