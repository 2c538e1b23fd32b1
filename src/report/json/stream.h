/* JSON, written as it is made. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum json_style {
	JSON_COMPACT,
	JSON_IN_HTML, /* Compact, and with no `<`, so that it cannot end a script element. */
};

struct json {
	struct yajl_gen_t *generator;
	FILE *out;
};

/* Between these, write one value. `json_deinit` ends the line. */
void json_init(struct json *json, FILE *out, enum json_style style);
void json_deinit(struct json *json);

/* Each writes a value: a member of the open object, or with a NULL `key` an array's element. */
void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);
void json_string(struct json *json, const char *key, const char *utf8);
void json_integer(struct json *json, const char *key, int64_t value);
void json_count(struct json *json, const char *key, uint64_t value);
void json_real(struct json *json, const char *key, double value); /* To 6 digits. */
void json_bool(struct json *json, const char *key, bool value);

/* A string member, unless `text` is empty. */
void json_string_if_any(struct json *json, const char *key, const char *text);

/* Writes a string and frees it. */
void json_string_take(struct json *json, const char *key, char *text);

/* Writes an stb_ds vector of strings and frees it all. */
void json_strings_take(struct json *json, const char *key, char **texts);
