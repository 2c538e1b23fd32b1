#include "script.h"

#include "base/containers.h"

#include <string.h>

static uint32_t unit_at(const void *units, size_t index, size_t width)
{
	const uint8_t *bytes = (const uint8_t *)units + index * width;
	uint32_t unit = 0;

	while (width--)
		unit = unit << 8 | bytes[width];
	return unit;
}

static char *put_utf8(char *out, uint32_t code)
{
	static const uint8_t lead[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(lead[following] | code >> (6 * following));
	while (following--)
		*out++ = (char)(0x80 | (code >> (6 * following) & 0x3f));
	return out;
}

string_id script_intern_chars(struct profile *profile, const void *units, size_t count,
			      size_t width)
{
	AUTO_FREE char *text = xmalloc(4 * count + 1);
	char *out = text;

	for (size_t i = 0; i < count; i++) {
		uint32_t code = unit_at(units, i, width);

		if (code >> 10 == 0xd800 >> 10 && i + 1 < count &&
		    unit_at(units, i + 1, width) >> 10 == 0xdc00 >> 10)
			code = 0x10000 +
			       ((code & 0x3ff) << 10 | (unit_at(units, ++i, width) & 0x3ff));
		out = put_utf8(out, code);
	}
	return profile_intern_bytes(profile, text, (size_t)(out - text));
}

/* A path's last part, with its folder where every package has a file of that name. */
static const char *short_path(const char *path)
{
	const char *name = lbasename(path);

	if (name == path || (strcmp(name, "__init__.py") != 0 && strcmp(name, "index.js") != 0))
		return strncmp(path, "node:", strlen("node:")) ? name : path;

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
