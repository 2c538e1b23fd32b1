/*
 * A tree is laid out from its root, with a stack of branches yet to be visited. A branch covers a
 * range of items, and the two directions differ only in how a range is split among its children.
 */
#include "analysis/tree.h"

#include "base/containers.h"

struct branch {
	struct call_node node;
	size_t first, count; /* Its items. */
};

struct link {
	uint32_t first_callee, next_sibling; /* Indices of items; 0 for none. */
};

struct builder {
	struct paths *paths;
	/*
	 * Forwards, every path in the tree with its total; a branch has one.
	 * Inverted, the sampled paths; each loses its innermost function at each level.
	 */
	struct path_samples *items;
	struct link *links; /* Forwards, for each item. */
	struct branch *pending;
};

/* The item for a path, which is added if need be. Its slot holds its index, plus one. */
static struct path_samples *item_for(struct paths *paths, struct path_samples **items, path_id path)
{
	if (!paths->slots[path]) {
		arrput(*items, ((struct path_samples){ path, 0 }));
		paths->slots[path] = (uint32_t)arrlen(*items);
	}
	return &(*items)[paths->slots[path] - 1];
}

static void release_slots(struct paths *paths, const struct path_samples *items)
{
	array_for_each(item, items)
		paths->slots[item->path] = 0;
}

struct path_samples *paths_sampled(struct paths *paths, const thread_id *threads, size_t count)
{
	struct path_samples *items = NULL;

	for (size_t i = 0; i < count; i++)
		array_for_each(span, paths->profile->threads[threads[i]].spans)
			item_for(paths, &items, paths_of_stack(paths, span->place.stack))
				->samples += span->samples;
	release_slots(paths, items);
	return items;
}

/* Links each item to its caller's, and adds up their samples. Callers come first. */
static void link_callees(struct builder *builder)
{
	const struct paths *paths = builder->paths;

	builder->links = xcalloc(arrlenu(builder->items), sizeof(*builder->links));
	for (uint32_t i = (uint32_t)arrlen(builder->items); i-- > 1;) {
		uint32_t caller = paths->slots[path_caller(paths, builder->items[i].path)] - 1;

		builder->items[caller].samples += builder->items[i].samples;
		builder->links[i].next_sibling = builder->links[caller].first_callee;
		builder->links[caller].first_callee = i;
	}
}

/* Replaces the sampled paths with all those that lead to them, from the root on. */
static void add_callers(struct builder *builder)
{
	struct paths *paths = builder->paths;
	AUTO_ARRAY struct path_samples *sampled = TAKE(builder->items);
	AUTO_ARRAY path_id *missing = NULL;

	item_for(paths, &builder->items, 0);
	array_for_each(item, sampled) {
		for (path_id at = item->path; !paths->slots[at]; at = path_caller(paths, at))
			arrput(missing, at);
		while (arrlen(missing))
			item_for(paths, &builder->items, arrpop(missing));
		item_for(paths, &builder->items, item->path)->samples = item->samples;
	}
	link_callees(builder);
	release_slots(paths, builder->items);
}

static label_id item_label(const struct paths *paths, const struct path_samples *item)
{
	return paths->entries[item->path].key.label;
}

static void push_callees(struct builder *builder, const struct branch *branch)
{
	const struct link *links = builder->links;

	for (uint32_t at = links[branch->first].first_callee; at; at = links[at].next_sibling) {
		const struct path_samples *item = &builder->items[at];
		struct call_node node = { item_label(builder->paths, item),
					  .samples = item->samples };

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
	struct builder builder = { paths, .items = paths_sampled(paths, threads, count) };
	struct branch root = { .count = arrlenu(builder.items) };
	struct call_node *nodes = NULL;

	for (size_t i = 0; i < root.count; i++)
		root.node.samples += builder.items[i].samples;
	if (!shape.invert)
		add_callers(&builder);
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
	free(builder.links);
	return nodes;
}
