/* What the JSON formats share. */
#pragma once

#include "analysis/paths.h"
#include "stream.h"

/* Of `-f json`. It grows when a member goes or changes its meaning, not when one is added. */
#define JSON_SCHEMA_VERSION 1

/* Replaces the vector `*labels` with a path's, root first. */
void path_labels(const struct paths *paths, path_id path, label_id **labels);

/* Members of the open object: the function under `key`, then "file" and "line" where known. */
void json_frame_line(struct json *json, const char *key, const struct profile *profile,
		     struct frame_line line);

/* A string member, unless `text` is empty. */
void json_string_if_any(struct json *json, const char *key, const char *text);
