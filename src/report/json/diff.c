/* `wallprof diff -f json`. The tree is a flat list, since JSON readers limit nesting. */
#include "report/diff.h"

#include "base/containers.h"
#include "frames.h"

static void write_weights(struct json *json, const double weights[DIFF_SIDES])
{
	json_real(json, "old", weights[DIFF_OLD]);
	json_real(json, "new", weights[DIFF_NEW]);
	json_real(json, "change", diff_change(weights));
}

void diff_write_json(const struct diff *diff, const struct report_options *options, FILE *out)
{
	struct json json;

	(void)options;
	json_init(&json, out, JSON_COMPACT);
	json_begin_object(&json, NULL);
	json_count(&json, "schema", JSON_SCHEMA_VERSION);
	json_string(&json, "unit", diff->in_percent ? "percent" : "threads");
	json_begin_array(&json, "places");
	array_for_each(place, diff->places) {
		json_begin_object(&json, NULL);
		json_string(&json, "where", place->where);
		write_weights(&json, place->weight);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_begin_array(&json, "tree");
	array_for_each(node, diff->nodes) {
		json_begin_object(&json, NULL);
		json_string(&json, "name", node->name);
		json_count(&json, "depth", node->depth);
		write_weights(&json, node->total);
		json_begin_object(&json, "self");
		write_weights(&json, node->self);
		json_end_object(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	json_deinit(&json);
}
