#include "frames.h"

#include "base/containers.h"

void path_labels(const struct paths *paths, path_id path, label_id **labels)
{
	arrsetlen(*labels, paths->entries[path].depth);
	for (; path; path = path_caller(paths, path))
		(*labels)[paths->entries[path].depth - 1] = paths->entries[path].key.label;
}

void json_frame_line(struct json *json, const char *key, const struct profile *profile,
		     struct frame_line line)
{
	json_string(json, key, profile_string(profile, line.function));
	json_string_if_any(json, "file", profile_string(profile, line.file));
	if (line.line)
		json_count(json, "line", line.line);
}

void json_string_if_any(struct json *json, const char *key, const char *text)
{
	if (*text)
		json_string(json, key, text);
}
