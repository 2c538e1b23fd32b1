/* What both pages share. A page is a fixed text around one JSON object: `Data` in types.d.ts. */
#pragma once

#include "../json/stream.h"
#include "report/report.h"

/* Between these, write the object's members. */
void document_begin(struct json *json, const char *title, const struct report_options *options,
		    FILE *out);
void document_end(struct json *json);

/* Writes `names` and `fullNames` from an stb_ds vector. */
void document_names(struct json *json, char *const *names, const struct report_options *options);

/* Writes an array with `value`, an expression of `item`, for each item of an stb_ds vector. */
#define JSON_COLUMN(json, key, item, vector, value)    \
	do {                                           \
		json_begin_array(json, key);           \
		array_for_each(item, vector)           \
			json_count(json, NULL, value); \
		json_end_array(json);                  \
	} while (0)
