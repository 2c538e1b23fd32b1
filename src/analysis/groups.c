#include "analysis/groups.h"

#include "analysis/tree.h"
#include "base/containers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct group_index {
	char *key;
	size_t value;
};

static int by_thread(const void *a, const void *b, void *context)
{
	const struct profile *profile = context;
	thread_id i = *(const thread_id *)a, j = *(const thread_id *)b;
	const struct profile_thread *x = &profile->threads[i], *y = &profile->threads[j];
	int order = COMPARE(profile->processes[x->process].pid, profile->processes[y->process].pid);

	if (!order && x->name != y->name)
		order = strverscmp(profile_string(profile, x->name),
				   profile_string(profile, y->name));
	return order ?: COMPARE(x->tid, y->tid) ?: COMPARE(i, j);
}

void threads_sort(const struct profile *profile, thread_id *threads)
{
	array_sort_with(threads, by_thread, profile);
}

thread_id *threads_sampled(const struct profile *profile)
{
	thread_id *threads = NULL;

	for (thread_id thread = 0; thread < arrlenu(profile->threads); thread++)
		if (arrlen(profile->threads[thread].spans))
			arrput(threads, thread);
	threads_sort(profile, threads);
	return threads;
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static int by_path(const void *a, const void *b)
{
	return COMPARE(((const struct path_samples *)a)->path,
		       ((const struct path_samples *)b)->path);
}

/* Equal for threads with the same shares, though one may have started later. */
static char *tree_signature(struct paths *paths, thread_id thread)
{
	enum { ITEM_SIZE = sizeof("ffffffff:ffffffffffffffff ") };
	AUTO_ARRAY struct path_samples *items = paths_sampled(paths, &thread, 1);
	char *signature = xmalloc((arrlenu(items) + 1) * ITEM_SIZE), *out = signature;
	uint64_t divisor = 0;

	array_sort(items, by_path);
	array_for_each(item, items)
		divisor = greatest_common_divisor(item->samples, divisor);
	*out = '\0';
	array_for_each(item, items)
		out += sprintf(out, "%x:%" PRIx64 " ", item->path, item->samples / MAX(divisor, 1));
	return signature;
}

static char *group_key(struct paths *paths, thread_id thread, enum report_group grouping)
{
	const struct profile *profile = paths->profile;

	switch (grouping) {
	case GROUP_IDENTICAL:
		return tree_signature(paths, thread);
	case GROUP_THREAD:
		return xasprintf("%u", thread);
	case GROUP_POOL:
		return pool_name(profile_string(profile, profile->threads[thread].name));
	default:
		return xstrdup("all");
	}
}

static void group_add(struct thread_group *group, const struct profile *profile, thread_id thread)
{
	arrput(group->threads, thread);
	array_for_each(span, profile->threads[thread].spans) {
		group->samples += span->samples;
		group->states[span->place.state] += span->samples;
		group->moves += span->moves;
	}
}

static int by_group(const void *a, const void *b, void *profile)
{
	const struct thread_group *x = a, *y = b;

	int order = COMPARE(thread_group_never_moved(x), thread_group_never_moved(y));

	/* Among threads that stand still, the few are of more interest than the many. */
	if (!order && thread_group_never_moved(x))
		order = COMPARE(arrlen(x->threads), arrlen(y->threads));
	return order ?: by_thread(x->threads, y->threads, profile);
}

struct thread_group *thread_groups_create(struct paths *paths, enum report_group grouping)
{
	const struct profile *profile = paths->profile;
	AUTO_ARRAY thread_id *threads = threads_sampled(profile);
	struct thread_group *groups = NULL;
	struct group_index *index = NULL;

	sh_new_arena(index);
	array_for_each(thread, threads) {
		AUTO_FREE char *key = group_key(paths, *thread, grouping);
		const char *name = profile_string(profile, profile->threads[*thread].name);

		if (shgeti(index, key) < 0) {
			shput(index, key, arrlenu(groups));
			arrput(groups, (struct thread_group){ 0 });
			arrlast(groups).name = xstrdup(grouping == GROUP_ALL ? key : name);
		}

		struct thread_group *group = &groups[shget(index, key)];
		if (grouping == GROUP_POOL && strcmp(group->name, name) != 0) {
			free(group->name);
			group->name = xstrdup(key);
		}
		group_add(group, profile, *thread);
	}
	shfree(index);
	array_sort_with(groups, by_group, profile);
	return groups;
}

void thread_groups_destroy(struct thread_group *groups)
{
	array_for_each(group, groups) {
		arrfree(group->threads);
		free(group->name);
	}
	arrfree(groups);
}
