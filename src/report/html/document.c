#include "document.h"

#include "analysis/words.h"
#include "base/containers.h"

#include <string.h>

/* Made by embed.py. */
extern const unsigned char html_page_head[], html_page_tail[];

void document_begin(struct json *json, const char *title, const struct report_options *options,
		    FILE *out)
{
	fputs((const char *)html_page_head, out);
	json_init(json, out, JSON_IN_HTML);
	json_begin_object(json, NULL);
	json_string(json, "title", title);
	json_bool(json, "invert", options->invert);
}

void document_end(struct json *json)
{
	FILE *out = json->out;

	json_end_object(json);
	json_deinit(json);
	fputs((const char *)html_page_tail, out);
}

void document_names(struct json *json, char *const *names, const struct report_options *options)
{
	AUTO_ARRAY const char **full_names = NULL;

	json_begin_array(json, "names");
	array_for_each(name, names) {
		AUTO_FREE char *shown = options->full_names ? xstrdup(*name) : name_shorten(*name);

		json_string(json, NULL, shown);
		arrput(full_names, strcmp(shown, *name) == 0 ? "" : *name);
	}
	json_end_array(json);

	json_begin_array(json, "fullNames");
	array_for_each(name, full_names)
		json_string(json, NULL, *name);
	json_end_array(json);
}
