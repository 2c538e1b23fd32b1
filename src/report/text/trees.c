/* Below the first screen: each group of threads, with its tree or, in a dump, its stack. */
#include "page.h"

#include "analysis/tree.h"
#include "analysis/words.h"
#include "base/containers.h"

#include <inttypes.h>
#include <string.h>

static void write_tree(const struct page *page, struct paths *paths, const thread_id *threads,
		       size_t count)
{
	struct tree_shape shape = { page->options->invert, page->options->threshold_percent };
	AUTO_ARRAY struct call_node *nodes = call_tree_build(paths, threads, count, shape);
	AUTO_FREE char *head = xmalloc(arrlenu(nodes) + sizeof("+ 100.00% "));

	for (uint32_t i = 1; i < arrlenu(nodes); i++) {
		char *own = head + nodes[i].depth - 1;

		sprintf(own, "+ %.2f%% ",
			100 * (double)nodes[i].samples / (double)nodes[0].samples);
		page_frame(page, paths->profile, head, paths->labels[nodes[i].label].key);
		*own = call_node_has_later_sibling(nodes, i) ? '|' : ' ';
	}
}

static void write_stack(const struct page *page, struct paths *paths, thread_id thread)
{
	stack_id stack = paths->profile->threads[thread].spans[0].place.stack;
	unsigned number = 0;

	for (path_id at = paths_of_stack(paths, stack); at; at = path_caller(paths, at)) {
		char head[32];

		sprintf(head, "  #%-2u ", number++);
		page_frame(page, paths->profile, head, path_label(paths, at)->key);
	}
}

static void put_ids(FILE *out, const struct profile *profile, const thread_id *ids, size_t count,
		    bool brief)
{
	for (size_t i = 0; i < count; i++) {
		const struct profile_thread *thread = &profile->threads[ids[i]];
		pid_t last = thread->tid;

		fputs(i ? " " : "", out);
		if (thread->folded) {
			fprintf(out, "%u that ended", thread->folded);
			continue;
		}
		for (; brief && i + 1 < count && profile->threads[ids[i + 1]].tid == last + 1; i++)
			last++;
		fprintf(out, "%d", thread->tid);
		if (last != thread->tid)
			fprintf(out, "-%d", last);
	}
}

static char *list_name(const struct profile *profile, thread_id thread, bool brief)
{
	return brief ? pool_name(thread_title(profile, thread))
		     : xstrdup(thread_title(profile, thread));
}

/*
 * "a-1 (7), b (8 9)". In a pipe that is one line, in which any name or id can be found. At a
 * limited width, a long list reads "a-* (7-206)".
 */
static char *list_threads(const struct page *page, const struct profile *profile,
			  const thread_id *threads)
{
	enum { MAX_IN_FULL = 16 };
	size_t count = arrlenu(threads), size;
	bool brief = page->options->max_width && count > MAX_IN_FULL;
	char *list = NULL;
	FILE *out = open_memstream(&list, &size);

	for (size_t first = 0, end; first < count; first = end) {
		AUTO_FREE char *name = list_name(profile, threads[first], brief);

		for (end = first + 1; end < count; end++) {
			AUTO_FREE char *next = list_name(profile, threads[end], brief);

			if (strcmp(name, next) != 0)
				break;
		}
		fprintf(out, "%s%s (", first ? ", " : "",
			end - first > 1 ? name : thread_title(profile, threads[first]));
		put_ids(out, profile, threads + first, end - first, brief);
		fputc(')', out);
	}
	fclose(out);
	return list;
}

static void write_members(const struct page *page, const struct profile *profile,
			  const struct thread_group *group)
{
	const struct profile_thread *first = &profile->threads[group->threads[0]];
	const struct profile_process *process = &profile->processes[first->process];

	if (arrlen(group->threads) > 1) {
		AUTO_FREE char *list = list_threads(page, profile, group->threads);
		const char *how = page->options->group != GROUP_IDENTICAL ? "merged"
				  : profile->header.is_dump		  ? "with this stack"
									  : "with this tree";

		page_remark(page, "%td threads %s: %s", arrlen(group->threads), how, list);
	} else if (first->folded) {
		page_remark(page, "%u threads that ended, merged", first->folded);
	} else if (arrlen(profile->processes) > 1 && process->pid) {
		page_remark(page, "in process %d: %s", process->pid,
			    profile_string(profile, process->title ?: process->name));
	}
}

static void write_states(const struct page *page, const struct thread_group *group)
{
	double percent = 100 / (double)MAX(group->samples, 1);
	uint64_t running = group->states[STATE_RUNNING], runnable = group->states[STATE_RUNNABLE];
	bool still = thread_group_never_moved(group) && group->samples > arrlenu(group->threads);

	page_remark(page, "running %.1f%%, waiting for a CPU %.1f%%, blocked %.1f%%%s",
		    percent * (double)running, percent * (double)runnable,
		    percent * (double)(group->samples - running - runnable),
		    still ? "; never moved" : "");
}

struct object_samples {
	char *key;
	uint64_t value;
};

/* A new map of what a group waited for, in the order of first appearance. */
static struct object_samples *objects_of(const struct profile *profile, const thread_id *threads)
{
	struct {
		wait_id key;
		uint64_t value;
	} *waits = NULL;
	struct object_samples *objects = NULL;

	array_for_each(thread, threads) {
		array_for_each(span, profile->threads[*thread].spans) {
			if (!span->place.wait)
				continue;

			uint64_t samples = hmget(waits, span->place.wait) + span->samples;
			hmput(waits, span->place.wait, samples);
		}
	}
	sh_new_arena(objects);
	for (ptrdiff_t i = 0; i < hmlen(waits); i++) {
		AUTO_FREE char *text = wait_text(profile, waits[i].key);
		uint64_t samples = shget(objects, text) + waits[i].value;

		shput(objects, text, samples);
	}
	hmfree(waits);
	return objects;
}

/* A tree says where a thread waits, but not for what. */
static void write_objects(const struct page *page, const struct profile *profile,
			  const struct thread_group *group)
{
	enum { MAX_OBJECTS = 3, MIN_PERCENT = 5 };
	struct object_samples *objects = objects_of(profile, group->threads);

	for (int shown = 0; shown < MAX_OBJECTS && shlen(objects); shown++) {
		struct object_samples *top = objects;

		for (ptrdiff_t i = 1; i < shlen(objects); i++)
			top = objects[i].value > top->value ? &objects[i] : top;

		double percent = 100 * (double)top->value / (double)group->samples;
		if (percent < MIN_PERCENT)
			break;
		page_remark(page, "waiting %.1f%%: %s", percent, top->key);
		top->value = 0;
	}
	shfree(objects);
}

struct doing {
	char *key;
	thread_id *value;
};

/* A new map of the threads that wait for each thing, with the locks that have holders first. */
static struct doing *doings_of(const struct profile *profile, const thread_id *members)
{
	struct doing *doings = NULL;

	sh_new_arena(doings);
	for (int held = 1; held >= 0; held--) {
		array_for_each(thread, members) {
			struct place place = profile->threads[*thread].spans[0].place;

			if (wait_has_holder(profile_wait(profile, place.wait)) != held)
				continue;

			AUTO_FREE char *text = place_text(profile, place);
			thread_id *threads = shget(doings, text);
			arrput(threads, *thread);
			shput(doings, text, threads);
		}
	}
	return doings;
}

/* Threads with one stack may wait for different things. */
static void write_waits(const struct page *page, const struct profile *profile,
			const thread_id *members)
{
	enum { MAX_DOINGS = 16 }; /* Thousands may each have a connection of their own. */
	struct doing *doings = doings_of(profile, members);

	for (ptrdiff_t i = 0; i < MIN(shlen(doings), MAX_DOINGS); i++) {
		AUTO_FREE char *list = list_threads(page, profile, doings[i].value);

		if (shlen(doings) == 1)
			page_remark(page, "%s", doings[i].key);
		else
			page_remark(page, "%s: %s", list, doings[i].key);
	}
	if (shlen(doings) > MAX_DOINGS)
		page_remark(page, "and %td other waits: -f json lists them",
			    shlen(doings) - MAX_DOINGS);
	for (ptrdiff_t i = 0; i < shlen(doings); i++)
		arrfree(doings[i].value);
	shfree(doings);
}

static void write_group(const struct page *page, struct paths *paths,
			const struct thread_group *group)
{
	const struct profile *profile = paths->profile;
	const struct profile_thread *first = &profile->threads[group->threads[0]];
	bool merged = page->options->group == GROUP_POOL || page->options->group == GROUP_ALL;
	size_t drawn = merged ? arrlenu(group->threads) : 1;
	uint64_t samples = 0;

	for (size_t i = 0; i < drawn; i++)
		samples += thread_samples(&profile->threads[group->threads[i]]);

	AUTO_FREE char *heading =
		xasprintf("Thread %d (%s) - %" PRIu64 " samples", first->tid, group->name, samples);
	fputc('\n', page->out);
	page_line(page, 0, TONE_STRONG, "", heading);
	write_members(page, profile, group);
	if (profile->header.is_dump && samples == 1) {
		write_waits(page, profile, group->threads);
		write_stack(page, paths, group->threads[0]);
	} else {
		if (!profile->header.is_imported)
			write_states(page, group);
		write_objects(page, profile, group);
		write_tree(page, paths, group->threads, drawn);
	}
}

void write_groups(const struct page *page, const struct profile *view)
{
	struct paths paths;

	paths_init(&paths, view, page->options->lines);

	struct thread_group *groups = thread_groups_create(&paths, page->options->group);
	array_for_each(group, groups)
		write_group(page, &paths, group);
	thread_groups_destroy(groups);
	paths_deinit(&paths);
}
