#include "script.h"

#include "base/containers.h"
#include "base/text.h"

#include <string.h>

static uint32_t unit_at(const void *units, size_t index, size_t width)
{
	const uint8_t *bytes = (const uint8_t *)units + index * width;
	uint32_t unit = 0;

	while (width--)
		unit = unit << 8 | bytes[width];
	return unit;
}

string_id script_intern_chars(struct profile *profile, const void *units, size_t count,
			      size_t width)
{
	AUTO_FREE char *text = xmalloc(UTF8_MAX_SIZE * count + 1);
	char *out = text;

	for (size_t i = 0; i < count; i++) {
		uint32_t code = unit_at(units, i, width);
		uint32_t pair = i + 1 < count ? utf16_join(code, unit_at(units, i + 1, width)) : 0;

		out = utf8_put(out, pair ?: code);
		i += pair != 0;
	}
	return profile_intern_bytes(profile, text, (size_t)(out - text));
}

/* A path's last part, with its folder where every package has a file of that name. */
static const char *short_path(const char *path)
{
	const char *name = lbasename(path);

	if (name == path || (strcmp(name, "__init__.py") != 0 && strcmp(name, "index.js") != 0))
		return starts_with(path, "node:") ? path : name;

	const char *slash = memrchr(path, '/', (size_t)(name - 1 - path));
	return slash ? slash + 1 : path;
}

frame_id script_frame(const struct runtime_host *host, enum frame_kind kind, struct frame_line line,
		      bool anonymous)
{
	if (line.file && (anonymous || !host->lines)) {
		const char *function = profile_string(host->profile, line.function);
		const char *file = short_path(profile_string(host->profile, line.file));
		AUTO_FREE char *label = anonymous && line.line
						? xasprintf("%s (%s:%u)", function, file, line.line)
						: concat(function, " (", file, ")", NULL);

		line.function = profile_intern(host->profile, label);
	}
	return runtime_frame(host, kind, line);
}
