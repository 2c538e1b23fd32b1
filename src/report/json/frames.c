#include "frames.h"

void json_frame_line(struct json *json, const char *key, const struct profile *profile,
		     struct frame_line line)
{
	json_string(json, key, profile_string(profile, line.function));
	json_string_if_any(json, "file", profile_string(profile, line.file));
	if (line.line)
		json_count(json, "line", line.line);
}
