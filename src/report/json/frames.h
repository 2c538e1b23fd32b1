/* What the JSON formats share. */
#pragma once

#include "analysis/paths.h"
#include "stream.h"

/* Of `-f json`. It grows when a member goes or changes its meaning, not when one is added. */
#define JSON_SCHEMA_VERSION 1

/* Members of the open object: the function under `key`, then "file" and "line" where known. */
void json_frame_line(struct json *json, const char *key, const struct profile *profile,
		     struct frame_line line);
