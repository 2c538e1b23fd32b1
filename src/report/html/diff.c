/* The page that compares two profiles. Each node has one place for each side. */
#include "report/diff.h"

#include "base/containers.h"
#include "document.h"

/* Of the places that grew most, and again of those that shrank most: more than anyone reads. */
enum { MOVERS = 50 };

struct name_number {
	const char *key;
	uint32_t value;
};

static void write_nodes(struct json *json, const struct diff *diff,
			const struct report_options *options)
{
	struct name_number *numbers = NULL;
	AUTO_ARRAY char **names = NULL;

	array_for_each(node, diff->nodes) {
		if (shgeti(numbers, node->name) >= 0)
			continue;
		shput(numbers, node->name, (uint32_t)arrlen(names));
		arrput(names, (char *)node->name);
	}
	document_names(json, names, options);
	JSON_COLUMN(json, "nodeDepths", node, diff->nodes, node->depth);
	JSON_COLUMN(json, "nodeNames", node, diff->nodes, shget(numbers, node->name));
	shfree(numbers);
}

static void write_places(struct json *json, const struct diff *diff)
{
	AUTO_ARRAY struct {
		size_t node;
		enum diff_side side;
	} *places = NULL;

	for (size_t node = 0; node < arrlenu(diff->nodes); node++)
		for (enum diff_side side = 0; side < DIFF_SIDES; side++)
			if (diff->nodes[node].self[side] > 0)
				arrput(places, ((__typeof__(*places)){ node, side }));

	json_begin_array(json, "channels");
	json_string(json, NULL, "old");
	json_string(json, NULL, "new");
	json_end_array(json);
	JSON_COLUMN(json, "placeNodes", place, places, place->node);
	JSON_COLUMN(json, "placeChannels", place, places, place->side);
	json_begin_array(json, "placeWeights");
	array_for_each(place, places)
		json_real(json, NULL, diff->nodes[place->node].self[place->side]);
	json_end_array(json);
}

static void write_movers(struct json *json, const struct diff *diff)
{
	ptrdiff_t count = arrlen(diff->places);

	json_begin_array(json, "movers");
	for (ptrdiff_t i = 0; i < count; i++) {
		const struct diff_place *place = &diff->places[i];

		if (i >= MOVERS && i < count - MOVERS)
			continue;
		json_begin_object(json, NULL);
		json_string(json, "where", place->where);
		json_real(json, "before", place->weight[DIFF_OLD]);
		json_real(json, "after", place->weight[DIFF_NEW]);
		json_end_object(json);
	}
	json_end_array(json);
}

void diff_write_html(const struct diff *diff, const struct report_options *options, FILE *out)
{
	struct json json;
	const char *unit = diff->in_percent ? "points of all samples" : "threads on average";
	AUTO_FREE char *title = xasprintf("What changed, in %s", unit);
	char **sides = NULL;

	for (enum diff_side side = 0; side < DIFF_SIDES; side++)
		arrput(sides, diff_side_text(diff, side));

	document_begin(&json, title, options, out);
	json_string(&json, "unit", unit);
	json_strings_take(&json, "facts", NULL);
	json_strings_take(&json, "notes", sides);
	write_nodes(&json, diff, options);
	write_places(&json, diff);
	write_movers(&json, diff);
	document_end(&json);
}
