#include "report/diff.h"

#include "../words.h"
#include "analysis/heading.h"
#include "analysis/tree.h"
#include "analysis/words.h"
#include "base/containers.h"

#include <math.h>
#include <string.h>

enum { PLACE_COLUMNS = 72 }; /* With the figures before it, a line of 100. */

/* A node, before the tree is put in order. Parents come before their children. */
struct branch {
	struct branch_key {
		uint64_t parent;
		const char *name; /* Interned. */
	} key;
	struct diff_node node;
	uint32_t first_child, next_sibling;
};

struct place_entry {
	const char *key;
	struct diff_place value;
};

/* Threads that share a tree, and whose samples weigh the same. */
struct batch {
	struct batch_key {
		const char *name; /* Interned. */
		const struct profile_header *header;
	} key;
	thread_id *value;
};

struct builder {
	struct diff *diff;
	const struct report_options *options;
	struct branch *branches;
	struct place_entry *places;
	enum diff_side side; /* The one that is being added. */
	struct paths paths;
};

/* Takes over `text`. */
static const char *intern(struct diff *diff, char *text)
{
	if (shgeti(diff->names, text) < 0)
		shputs(diff->names, (struct string_entry){ text });

	const char *interned = shgetp(diff->names, text)->key;
	free(text);
	return interned;
}

static uint32_t branch_under(struct builder *builder, uint32_t parent, const char *name)
{
	struct branch branch = { { parent, name },
				 .node = { name,
					   .depth = builder->branches[parent].node.depth + 1 } };
	ptrdiff_t known = hmgeti(builder->branches, branch.key);

	if (known >= 0)
		return (uint32_t)known;
	hmputs(builder->branches, branch);
	return (uint32_t)hmlen(builder->branches) - 1;
}

/* Threads seldom keep their names and ids from one run to the next, so by default they merge. */
static bool shows_groups(const struct report_options *options)
{
	return options->group == GROUP_THREAD || options->group == GROUP_POOL;
}

static void add_tree(struct builder *builder, const struct batch *batch, double weight)
{
	struct paths *paths = &builder->paths;
	struct tree_shape shape = { .invert = builder->options->invert };
	AUTO_ARRAY struct call_node *nodes =
		call_tree_build(paths, batch->value, arrlenu(batch->value), shape);
	AUTO_FREE uint32_t *branches = XCNEWVEC(uint32_t, arrlenu(nodes));
	bool grouped = shows_groups(builder->options);

	/* A line of folded text with one name has no stack, and would have no name here either. */
	uint32_t own = grouped || nodes[0].self ? branch_under(builder, 0, batch->key.name) : 0;
	builder->branches[own].node.self[builder->side] += (double)nodes[0].self * weight;
	branches[0] = grouped ? own : 0;
	for (size_t i = 1; i < arrlenu(nodes); i++) {
		char *name = frame_line_text(paths->profile, paths->labels[nodes[i].label].key,
					     paths->lines);

		branches[i] = branch_under(builder, branches[nodes[i].parent],
					   intern(builder->diff, name));
		builder->branches[branches[i]].node.self[builder->side] +=
			(double)nodes[i].self * weight;
	}
}

static void add_places(struct builder *builder, const struct batch *batch, double weight)
{
	AUTO_ARRAY struct path_samples *sampled =
		paths_sampled(&builder->paths, batch->value, arrlenu(batch->value));

	array_for_each(item, sampled) {
		const char *where =
			item->path ? intern(builder->diff,
					    path_text(&builder->paths, item->path, PLACE_COLUMNS))
				   : batch->key.name;
		struct diff_place place = hmget(builder->places, where);

		place.where = where;
		place.weight[builder->side] += (double)item->samples * weight;
		hmput(builder->places, where, place);
	}
}

static double count_samples(const struct profile *profile)
{
	uint64_t samples = 0;

	array_for_each(thread, profile->threads)
		samples += thread_samples(thread);
	return (double)samples;
}

static struct batch *make_batches(struct builder *builder, const struct profile *view)
{
	enum report_group grouping = builder->options->group;
	struct batch *batches = NULL;

	for (thread_id id = 0; id < arrlenu(view->threads); id++) {
		if (!arrlen(view->threads[id].spans))
			continue;

		struct batch_key key = { intern(builder->diff, group_name(view, id, grouping)),
					 profile_header_of(view, id) };
		thread_id *threads = hmget(batches, key);

		arrput(threads, id);
		hmput(batches, key, threads);
	}
	return batches;
}

static void add_side(struct builder *builder, enum diff_side side)
{
	const struct profile *profile = builder->diff->sides[side];
	double samples = count_samples(profile);
	struct profile view;

	builder->side = side;
	filter_view_init(&view, profile, &builder->options->filter);
	paths_init(&builder->paths, &view, builder->options->lines);

	struct batch *batches = make_batches(builder, &view);
	for (ptrdiff_t i = 0; i < hmlen(batches); i++) {
		struct batch *batch = &batches[i];
		double weight = builder->diff->in_percent ? 100 / samples
							  : 1 / (double)batch->key.header->rounds;

		add_tree(builder, batch, weight);
		add_places(builder, batch, weight);
		arrfree(batch->value);
	}
	hmfree(batches);
	paths_deinit(&builder->paths);
	filter_view_deinit(&view);
}

static void add_up(struct branch *branches)
{
	for (uint32_t i = (uint32_t)hmlen(branches); i--;) {
		struct diff_node *node = &branches[i].node;
		struct branch *parent = &branches[branches[i].key.parent];

		node->churn += fabs(diff_change(node->self));
		for (enum diff_side side = 0; side < DIFF_SIDES; side++)
			node->total[side] += node->self[side];
		if (!i)
			break;
		parent->node.churn += node->churn;
		for (enum diff_side side = 0; side < DIFF_SIDES; side++)
			parent->node.total[side] += node->total[side];
		branches[i].next_sibling = parent->first_child;
		parent->first_child = i;
	}
}

static int by_rising_churn(const void *a, const void *b)
{
	const struct diff_node *x = &(*(struct branch *const *)a)->node;
	const struct diff_node *y = &(*(struct branch *const *)b)->node;

	return COMPARE(x->churn, y->churn)
		       ?: COMPARE(x->total[DIFF_NEW], y->total[DIFF_NEW]) ?: strcmp(y->name, x->name);
}

static struct diff_node *put_in_order(struct branch *branches)
{
	AUTO_ARRAY struct branch **pending = NULL;
	struct diff_node *nodes = NULL;

	arrput(pending, branches);
	while (arrlen(pending)) {
		const struct branch *branch = arrpop(pending);
		size_t first = arrlenu(pending);

		arrput(nodes, branch->node);
		for (uint32_t child = branch->first_child; child;
		     child = branches[child].next_sibling)
			arrput(pending, &branches[child]);
		qsort(pending + first, arrlenu(pending) - first, sizeof(*pending), by_rising_churn);
		for (size_t i = first + 1; i < arrlenu(pending); i++)
			pending[i]->node.has_later_sibling = true;
	}
	return nodes;
}

static int by_falling_change(const void *a, const void *b)
{
	const struct diff_place *x = a, *y = b;

	return COMPARE(diff_change(y->weight), diff_change(x->weight))
		       ?: strcmp(x->where, y->where);
}

static bool counts_rounds(const struct profile *profile)
{
	array_for_each(header, profile->recordings)
		if (!header->rounds)
			return false;
	return profile->header.rounds;
}

void diff_init(struct diff *diff, const struct profile *old, const struct profile *new,
	       const struct report_options *options)
{
	struct builder builder = { .diff = diff, .options = options };

	*diff = (struct diff){ { old, new },
			       .in_percent = !counts_rounds(old) || !counts_rounds(new) };
	sh_new_arena(diff->names);
	hmputs(builder.branches, (struct branch){ .node.name = "all" });
	add_side(&builder, DIFF_OLD);
	add_side(&builder, DIFF_NEW);
	add_up(builder.branches);
	diff->nodes = put_in_order(builder.branches);
	for (ptrdiff_t i = 0; i < hmlen(builder.places); i++)
		arrput(diff->places, builder.places[i].value);
	array_sort(diff->places, by_falling_change);
	hmfree(builder.branches);
	hmfree(builder.places);
}

void diff_deinit(struct diff *diff)
{
	arrfree(diff->nodes);
	arrfree(diff->places);
	shfree(diff->names);
}

char *diff_side_text(const struct diff *diff, enum diff_side side)
{
	AUTO_FREE char *title = profile_title(diff->sides[side]);
	char *text = concat(side == DIFF_OLD ? "old: " : "new: ", title, NULL);
	char **facts = profile_facts(diff->sides[side]);

	array_for_each(fact, facts)
		text = reconcat(text, text, " | ", *fact, NULL);
	texts_destroy(facts);
	return text;
}
