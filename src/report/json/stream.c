#include "stream.h"

#include "analysis/words.h"
#include "base/alloc.h"
#include "base/containers.h"

#include <math.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static void print(void *out, const char *bytes, size_t size)
{
	fwrite_unlocked(bytes, 1, size, out);
}

static void print_in_html(void *out, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == '<')
			fputs_unlocked("\\u003c", out);
		else
			putc_unlocked(bytes[i], out);
	}
}

void json_init(struct json *json, FILE *out, enum json_style style)
{
	*json = (struct json){ yajl_gen_alloc(NULL), out };
	if (!json->generator)
		xmalloc_failed(0);
	yajl_gen_config(json->generator, yajl_gen_print_callback,
			style == JSON_IN_HTML ? print_in_html : print, out);
}

void json_deinit(struct json *json)
{
	yajl_gen_free(json->generator);
	putc('\n', json->out);
}

static void put_text(struct json *json, const char *text)
{
	yajl_gen_string(json->generator, (const unsigned char *)text, strlen(text));
}

static yajl_gen after_key(struct json *json, const char *key)
{
	if (key)
		put_text(json, key);
	return json->generator;
}

void json_begin_object(struct json *json, const char *key)
{
	yajl_gen_map_open(after_key(json, key));
}

void json_end_object(struct json *json)
{
	yajl_gen_map_close(json->generator);
}

void json_begin_array(struct json *json, const char *key)
{
	yajl_gen_array_open(after_key(json, key));
}

void json_end_array(struct json *json)
{
	yajl_gen_array_close(json->generator);
}

void json_string(struct json *json, const char *key, const char *utf8)
{
	after_key(json, key);
	put_text(json, utf8);
}

void json_integer(struct json *json, const char *key, int64_t value)
{
	yajl_gen_integer(after_key(json, key), value);
}

/* By hand, because timelines are mostly such numbers and printf would take half of their time. */
void json_count(struct json *json, const char *key, uint64_t value)
{
	char digits[20], *end = digits + sizeof digits, *first = end;

	do
		*--first = (char)('0' + value % 10);
	while (value /= 10);
	yajl_gen_number(after_key(json, key), first, (size_t)(end - first));
}

void json_real(struct json *json, const char *key, double value)
{
	char digits[32];
	int size = snprintf(digits, sizeof digits, "%.6g", isfinite(value) ? value : 0);

	yajl_gen_number(after_key(json, key), digits, (size_t)size);
}

void json_bool(struct json *json, const char *key, bool value)
{
	yajl_gen_bool(after_key(json, key), value);
}

void json_string_if_any(struct json *json, const char *key, const char *text)
{
	if (*text)
		json_string(json, key, text);
}

void json_string_take(struct json *json, const char *key, char *text)
{
	json_string(json, key, text);
	free(text);
}

void json_strings_take(struct json *json, const char *key, char **texts)
{
	json_begin_array(json, key);
	array_for_each(text, texts)
		json_string(json, NULL, *text);
	json_end_array(json);
	texts_destroy(texts);
}
