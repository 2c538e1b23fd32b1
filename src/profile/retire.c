/* Folding threads that have ended, so that a target which churns them costs no more with time. */
#include "profile/profile.h"

#include "base/containers.h"

enum {
	MAX_ENDED = 512, /* More separate trees than anyone reads. Then half are folded. */
	MAX_POOLS = 512, /* Names that differ by more than numbers must not pile up either. */
	MAX_EXACT_NAMES = 4096, /* A string is never freed, and this many cost about 250 KB. */
};

struct ended {
	thread_id thread;
	uint64_t samples;
};

struct pool {
	char *key;
	thread_id value; /* The thread that stands for it. */
};

static void free_thread(struct profile *profile, thread_id thread)
{
	arrfree(profile->threads[thread].spans);
	profile->threads[thread] = (struct profile_thread){ 0 };
	arrput(profile->upkeep.free_threads, thread);
}

/* Processes that have ended share their pools with others of the same name. */
static char *pool_key(const struct profile *profile, process_id id, const char *pool)
{
	const struct profile_process *process = &profile->processes[id];
	AUTO_FREE char *program = pool_name(profile_string(profile, process->name));

	return process->ended ? xasprintf("%s\n%s", program, pool) : xasprintf("%u\t%s", id, pool);
}

static void fold(struct profile *profile, struct pool **pools, thread_id id)
{
	struct profile_thread *thread = &profile->threads[id];
	AUTO_FREE char *pool = pool_name(profile_string(profile, thread->name));
	AUTO_FREE char *key = pool_key(profile, thread->process, pool);

	if (!thread->folded && shlen(*pools) >= MAX_POOLS && shgeti(*pools, key) < 0) {
		pool = reconcat(pool, "*", NULL);
		key = reconcat(key, "", NULL);
	}
	thread->folded = MAX(thread->folded, 1);
	if (shgeti(*pools, key) < 0) {
		thread->name = profile_intern(profile, pool);
		shput(*pools, key, id);
		return;
	}

	struct profile_thread *into = &profile->threads[shget(*pools, key)];
	into->folded += thread->folded;
	array_for_each(span, thread->spans)
		arrput(into->spans, *span);
	free_thread(profile, id);
}

static int by_falling_samples(const void *a, const void *b)
{
	const struct ended *x = a, *y = b;

	return COMPARE(y->samples, x->samples) ?: COMPARE(x->thread, y->thread);
}

static int by_time(const void *a, const void *b)
{
	return COMPARE(((const struct span *)a)->first_ns, ((const struct span *)b)->first_ns);
}

static void fold_shortest(struct profile *profile)
{
	AUTO_ARRAY struct ended *ended = NULL;
	struct pool *pools = NULL;

	array_for_each(thread, profile->upkeep.ended_threads)
		arrput(ended,
		       ((struct ended){ *thread, thread_samples(&profile->threads[*thread]) }));
	array_sort(ended, by_falling_samples);

	sh_new_arena(pools);
	for (thread_id thread = 0; thread < arrlenu(profile->threads); thread++)
		if (profile->threads[thread].folded)
			fold(profile, &pools, thread);
	array_clear(profile->upkeep.ended_threads);
	for (size_t i = 0; i < arrlenu(ended); i++) {
		if (i < MAX_ENDED / 2) {
			arrput(profile->upkeep.ended_threads, ended[i].thread);
		} else {
			fold(profile, &pools, ended[i].thread);
			profile->upkeep.folded_threads++;
		}
	}
	for (ptrdiff_t i = 0; i < shlen(pools); i++)
		array_sort(profile->threads[pools[i].value].spans, by_time);
	shfree(pools);
}

static void free_unused_processes(struct profile *profile)
{
	AUTO_FREE bool *used = xcalloc(arrlenu(profile->processes), sizeof(*used));

	array_for_each(thread, profile->threads)
		used[thread->process] |= arrlen(thread->spans) > 0;
	for (process_id id = 0; id < arrlenu(profile->processes); id++) {
		if (profile->processes[id].ended && !used[id]) {
			profile->processes[id] = (struct profile_process){ 0 };
			arrput(profile->upkeep.free_processes, id);
		}
	}
}

void profile_retire_thread(struct profile *profile, thread_id thread)
{
	if (!arrlen(profile->threads[thread].spans)) {
		free_thread(profile, thread);
		return;
	}
	arrput(profile->upkeep.ended_threads, thread);
	if (arrlen(profile->upkeep.ended_threads) > MAX_ENDED)
		fold_shortest(profile);
}

void profile_retire_process(struct profile *profile, process_id process)
{
	profile->processes[process].ended = true;
	if (++profile->upkeep.ended_processes % MAX_ENDED == 0)
		free_unused_processes(profile);
}

string_id profile_intern_thread_name(struct profile *profile, const char *name)
{
	if (profile->upkeep.folded_threads < MAX_EXACT_NAMES || shgeti(profile->strings, name) >= 0)
		return profile_intern(profile, name);

	AUTO_FREE char *pool = pool_name(name);
	return profile_intern(profile, pool);
}
