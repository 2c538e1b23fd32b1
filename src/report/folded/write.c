#include "report/diff.h"
#include "report/formats.h"

#include "../words.h"
#include "analysis/tree.h"
#include "analysis/words.h"
#include "base/containers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The frames down to a node of a tree that is visited in preorder. */
struct line {
	char *text;
	size_t *ends; /* Of each frame. */
};

struct named_threads {
	char *key;
	thread_id *value;
};

static void line_deinit(struct line *line)
{
	arrfree(line->text);
	arrfree(line->ends);
}

/* The format has no escapes: `;` parts frames, and a number after a space is a count. */
static void line_set_frame(struct line *line, size_t depth, const char *name)
{
	arrsetlen(line->ends, depth);
	arrsetlen(line->text, depth ? line->ends[depth - 1] : 0);
	if (depth)
		arrput(line->text, ';');
	if (!*name)
		name = "[unnamed]";

	const char *space = strrchr(name, ' ');
	bool looks_counted = space && !space[1 + strspn(space + 1, "0123456789.")];
	for (const char *at = name; *at; at++)
		arrput(line->text, (char)(*at == ';'			 ? ':'
					  : at == space && looks_counted ? '_'
									 : *at));
	arrput(line->ends, arrlenu(line->text));
}

static void write_tree(struct paths *paths, const struct named_threads *group, bool invert,
		       FILE *out)
{
	AUTO_ARRAY struct call_node *nodes =
		call_tree_build(paths, group->value, arrlenu(group->value),
				(struct tree_shape){ .invert = invert });
	CLEANUP(line_deinit) struct line line = { 0 };

	array_for_each(node, nodes) {
		const struct label *label = &paths->labels[node->label];
		AUTO_FREE char *name = frame_line_text(paths->profile, label->key, paths->lines);

		if (label->kind == FRAME_KERNEL)
			name = reconcat(name, name, KERNEL_SUFFIX, NULL);
		line_set_frame(&line, node->depth, node->depth ? name : group->key);
		if (!node->self)
			continue;
		fwrite(line.text, 1, arrlenu(line.text), out);
		fprintf(out, " %" PRIu64 "\n", node->self);
	}
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct named_threads *)a)->key,
		      ((const struct named_threads *)b)->key);
}

void report_write_folded(const struct profile *profile, const struct report_options *options,
			 FILE *out)
{
	struct named_threads *groups = NULL;
	struct profile view;
	struct paths paths;

	filter_view_init(&view, profile, &options->filter);
	paths_init(&paths, &view, options->lines);
	sh_new_arena(groups);
	for (thread_id id = 0; id < arrlenu(view.threads); id++) {
		AUTO_FREE char *name = group_name(&view, id, options->group);
		thread_id *threads = shget(groups, name);

		arrput(threads, id);
		shput(groups, name, threads);
	}

	/* This spoils the map for lookups, of which there are no more. */
	qsort(groups, shlenu(groups), sizeof(*groups), by_name);
	for (ptrdiff_t i = 0; i < shlen(groups); i++) {
		write_tree(&paths, &groups[i], options->invert, out);
		arrfree(groups[i].value);
	}
	shfree(groups);
	paths_deinit(&paths);
	filter_view_deinit(&view);
}

void diff_write_folded(const struct diff *diff, const struct report_options *options, FILE *out)
{
	/* Readers want whole numbers. */
	const double counts_per_unit = 1000;
	CLEANUP(line_deinit) struct line line = { 0 };

	(void)options;
	array_for_each(node, diff->nodes) {
		long long old = llround(node->self[DIFF_OLD] * counts_per_unit);
		long long new = llround(node->self[DIFF_NEW] * counts_per_unit);

		line_set_frame(&line, node->depth, node->name);
		if (!old && !new)
			continue;
		fwrite(line.text, 1, arrlenu(line.text), out);
		fprintf(out, " %lld %lld\n", old, new);
	}
}
