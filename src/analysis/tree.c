/*
 * A tree is laid out from its root, with a stack of branches yet to be visited. A branch covers a
 * range of items, and the two directions differ only in how a range is split among its children.
 */
#include "analysis/tree.h"

#include "sort.h"

struct branch {
	struct call_node node;
	size_t first, count; /* Its items. */
};

struct builder {
	struct paths *paths;
	/*
	 * Forwards, every path in the tree with its total, by caller; a branch has one.
	 * Inverted, the sampled paths; each loses its innermost function at each level.
	 */
	struct path_samples *items;
	struct branch *pending;
};

struct tally {
	path_id key;
	uint64_t value;
};

static void tally_add(struct tally **tallies, path_id path, uint64_t samples)
{
	struct tally *known = hmgetp_null(*tallies, path);

	if (known)
		known->value += samples;
	else
		hmput(*tallies, path, samples);
}

static int by_path(const void *a, const void *b)
{
	return COMPARE(((const struct path_samples *)a)->path,
		       ((const struct path_samples *)b)->path);
}

/* Consumes the map. */
static struct path_samples *sorted_tallies(struct tally *tallies)
{
	struct path_samples *items = NULL;

	for (ptrdiff_t i = 0; i < hmlen(tallies); i++)
		arrput(items, ((struct path_samples){ tallies[i].key, tallies[i].value }));
	hmfree(tallies);
	array_sort(items, by_path);
	return items;
}

static struct tally *tally_threads(struct paths *paths, const thread_id *threads, size_t count)
{
	struct tally *tallies = NULL;

	for (size_t i = 0; i < count; i++)
		array_for_each(span, paths->profile->threads[threads[i]].spans)
			tally_add(&tallies, paths_of_stack(paths, span->place.stack),
				  span->samples);
	return tallies;
}

struct path_samples *paths_sampled(struct paths *paths, const thread_id *threads, size_t count)
{
	return sorted_tallies(tally_threads(paths, threads, count));
}

static int by_caller(const void *a, const void *b, void *paths)
{
	return COMPARE(path_caller(paths, ((const struct path_samples *)a)->path),
		       path_caller(paths, ((const struct path_samples *)b)->path))
		       ?: by_path(a, b);
}

/* The items of a forward tree. The first is the root. */
static struct path_samples *path_totals(struct paths *paths, const thread_id *threads, size_t count)
{
	struct tally *tallies = tally_threads(paths, threads, count);

	tally_add(&tallies, 0, 0);
	for (ptrdiff_t i = 0; i < hmlen(tallies); i++)
		tally_add(&tallies, path_caller(paths, tallies[i].key), 0);

	struct path_samples *items = sorted_tallies(tallies);
	for (size_t i = arrlenu(items); i-- > 1;) {
		struct path_samples wanted = { .path = path_caller(paths, items[i].path) };
		struct path_samples *caller = bsearch(&wanted, items, i, sizeof(*items), by_path);

		caller->samples += items[i].samples;
	}
	array_sort_with(items, by_caller, paths);
	return items;
}

static label_id item_label(const struct paths *paths, const struct path_samples *item)
{
	return paths->entries[item->path].key.label;
}

static void push_callees(struct builder *builder, const struct branch *branch)
{
	const struct paths *paths = builder->paths;
	const struct path_samples *items = builder->items;
	path_id path = items[branch->first].path;
	size_t at = 1, count = arrlenu(items);

	for (size_t end = count; at < end;) {
		size_t middle = (at + end) / 2;

		if (path_caller(paths, items[middle].path) < path)
			at = middle + 1;
		else
			end = middle;
	}
	for (; at < count && path_caller(paths, items[at].path) == path; at++) {
		struct call_node node = { item_label(paths, &items[at]),
					  .samples = items[at].samples };

		arrput(builder->pending, ((struct branch){ node, at, 1 }));
	}
}

static int by_label(const void *a, const void *b, void *paths)
{
	return COMPARE(item_label(paths, a), item_label(paths, b));
}

static void push_callers(struct builder *builder, const struct branch *branch)
{
	struct paths *paths = builder->paths;
	struct path_samples *items = builder->items + branch->first;
	bool sorted = true;

	for (size_t i = 0; i < branch->count; i++) {
		if (branch->node.depth)
			items[i].path = path_caller(paths, items[i].path);
		sorted = sorted && (!i || by_label(&items[i - 1], &items[i], paths) <= 0);
	}
	if (!sorted)
		qsort_r(items, branch->count, sizeof(*items), by_label, paths);

	for (size_t i = 0; i < branch->count;) {
		struct branch child = { { .label = item_label(paths, &items[i]) },
					.first = branch->first + i };

		for (; i < branch->count && item_label(paths, &items[i]) == child.node.label; i++) {
			child.node.samples += items[i].samples;
			child.count++;
		}
		if (child.node.label)
			arrput(builder->pending, child);
	}
}

/* The last branch is visited first. */
static int by_rising_share(const void *a, const void *b, void *paths)
{
	const struct call_node *x = &((const struct branch *)a)->node;
	const struct call_node *y = &((const struct branch *)b)->node;

	return COMPARE(x->samples, y->samples) ?: paths_compare_labels(paths, y->label, x->label);
}

/* Queues a branch's children, and returns its node. */
static struct call_node visit(struct builder *builder, struct branch branch, uint32_t index,
			      bool invert)
{
	size_t first = arrlenu(builder->pending);

	(invert ? push_callers : push_callees)(builder, &branch);

	struct branch *children = builder->pending + first;
	size_t count = arrlenu(builder->pending) - first;
	if (count > 1)
		qsort_r(children, count, sizeof(*children), by_rising_share, builder->paths);
	branch.node.self = branch.node.samples;
	for (size_t i = 0; i < count; i++) {
		children[i].node.parent = index;
		children[i].node.depth = branch.node.depth + 1;
		branch.node.self -= children[i].node.samples;
	}
	return branch.node;
}

struct call_node *call_tree_build(struct paths *paths, const thread_id *threads, size_t count,
				  struct tree_shape shape)
{
	struct builder builder = {
		.paths = paths,
		.items = (shape.invert ? paths_sampled : path_totals)(paths, threads, count),
	};
	struct branch root = { .count = shape.invert ? arrlenu(builder.items) : 1 };
	struct call_node *nodes = NULL;

	for (size_t i = 0; i < root.count; i++)
		root.node.samples += builder.items[i].samples;
	arrput(builder.pending, root);
	while (arrlen(builder.pending)) {
		struct branch branch = arrpop(builder.pending);
		size_t queued = arrlenu(builder.pending);
		struct call_node node =
			visit(&builder, branch, (uint32_t)arrlen(nodes), shape.invert);

		if (node.depth && 100 * (double)node.samples <
					  shape.threshold_percent * (double)root.node.samples)
			arrsetlen(builder.pending, queued);
		node.end = (uint32_t)arrlen(nodes) + 1;
		arrput(nodes, node);
	}
	for (size_t i = arrlenu(nodes); i-- > 1;)
		nodes[nodes[i].parent].end = MAX(nodes[nodes[i].parent].end, nodes[i].end);
	arrfree(builder.pending);
	arrfree(builder.items);
	return nodes;
}
