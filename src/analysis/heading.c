#include "analysis/heading.h"

#include "analysis/words.h"
#include "base/clock.h"
#include "base/containers.h"

#include <inttypes.h>
#include <string.h>

/* The processes that have samples, in order. */
static process_id *sampled_processes(const struct profile *profile)
{
	AUTO_FREE bool *sampled = xcalloc(arrlenu(profile->processes), sizeof(*sampled));
	process_id *processes = NULL;

	array_for_each(thread, profile->threads)
		if (arrlen(thread->spans))
			sampled[thread->process] = true;
	for (process_id id = 0; id < arrlenu(profile->processes); id++)
		if (sampled[id])
			arrput(processes, id);
	return processes;
}

char *profile_title(const struct profile *profile)
{
	AUTO_ARRAY process_id *processes = sampled_processes(profile);

	if (!processes)
		return xstrdup("no samples");

	const struct profile_process *first = &profile->processes[processes[0]];
	const char *title = profile_string(profile, first->title);
	const char *name =
		strchr(title, ' ') && *title != '/' ? title : profile_string(profile, first->name);
	AUTO_FREE char *text = first->pid ? xasprintf("%s, pid %d", name, first->pid)
					  : xstrdup(*name ? name : "profile");
	size_t others = arrlenu(processes) - 1;
	const char *bound = "";

	/* Processes that have ended may have been folded into one. */
	array_for_each(thread, profile->threads)
		bound = thread->folded ? "at least " : bound;
	if (profile->recordings)
		return xasprintf("%s, and more: %td recordings", text, arrlen(profile->recordings));
	if (others)
		return xasprintf("%s, and %s%zu more process%s", text, bound, others,
				 plural(others, "es"));
	return TAKE(text);
}

static char *rate_fact(const struct profile_header *header)
{
	AUTO_FREE char *duration = duration_text(header->duration_ns);
	AUTO_FREE char *text = xasprintf("%s, %" PRIu64 " round%s", duration, header->rounds,
					 plural(header->rounds, "s"));

	if (header->rounds < 2 || !header->duration_ns)
		return TAKE(text);

	double achieved = (double)header->rounds * NS_PER_S / (double)header->duration_ns;
	double asked = header->interval_ns ? (double)NS_PER_S / (double)header->interval_ns : 0;
	/* Jitter and a late start account for less than a tenth. */
	if (achieved < 0.9 * asked)
		return xasprintf("%s at %.*f Hz (asked for %.*f)", text, achieved < 10, achieved,
				 asked < 10, asked);
	return xasprintf("%s at %.*f Hz", text, achieved < 10, achieved);
}

static char *threads_fact(const struct profile *profile)
{
	uint64_t count = 0, samples = 0;
	double averages[STATE_COUNT] = { 0 };

	for (thread_id id = 0; id < arrlenu(profile->threads); id++) {
		const struct profile_thread *thread = &profile->threads[id];

		if (!arrlen(thread->spans))
			continue;

		double rounds = (double)MAX(profile_header_of(profile, id)->rounds, 1);
		count += MAX(thread->folded, 1);
		array_for_each(span, thread->spans) {
			averages[span->place.state] += span->samples / rounds;
			samples += span->samples;
		}
	}

	AUTO_FREE char *text = xasprintf("%" PRIu64 " thread%s", count, plural(count, "s"));
	int decimals = !profile->header.is_dump;
	if (profile->header.is_imported)
		return xasprintf("%s, %" PRIu64 " sample%s", text, samples, plural(samples, "s"));
	if (averages[STATE_RUNNABLE] < 0.05)
		return xasprintf("%s, %.*f on CPU", text, decimals, averages[STATE_RUNNING]);
	return xasprintf("%s, %.*f on CPU, %.*f waiting for one", text, decimals,
			 averages[STATE_RUNNING], decimals, averages[STATE_RUNNABLE]);
}

static char *cost_fact(const struct profile_header *header)
{
	AUTO_FREE char *pause = duration_text(header->longest_pause_ns);

	if (!header->stops)
		return xstrdup("cost to the target: no thread was stopped");
	return xasprintf("cost to the target: %" PRIu64 " thread%s stopped, %" PRIu64
			 " time%s, longest pause %s",
			 header->stopped_threads, plural(header->stopped_threads, "s"),
			 header->stops, plural(header->stops, "s"), pause);
}

char **profile_facts(const struct profile *profile)
{
	const struct profile_header *header = &profile->header;
	char **facts = NULL;

	if (header->start_unix_ns)
		arrput(facts, date_text(header->start_unix_ns, DATE_PLAIN));
	if (!header->is_imported)
		arrput(facts, header->is_dump ? xstrdup("one dump") : rate_fact(header));
	arrput(facts, threads_fact(profile));
	if (header->kernel)
		arrput(facts, xasprintf("Linux %s", profile_string(profile, header->kernel)));
	if (header->version)
		arrput(facts, xasprintf("wallprof %s", profile_string(profile, header->version)));
	/* A core file names no kernel, and what it cost to make is not known. */
	if (!header->is_imported && (header->kernel || !header->is_dump))
		arrput(facts, cost_fact(header));
	return facts;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_missing_symbols(char ***caveats, const struct profile *profile)
{
	AUTO_ARRAY char **lines = NULL;

	array_for_each(binary, profile->binaries) {
		const char *name = lbasename(profile_string(profile, binary->path));
		const char *build_id = profile_string(profile, binary->build_id);

		if (binary->lacks_symbols)
			arrput(lines, xasprintf("%s lacks symbols (%s%s)", name,
						*build_id ? "build ID " : "no build ID", build_id));
	}
	array_sort(lines, by_text);
	array_for_each(line, lines) {
		if (*caveats && !strcmp(*line, arrlast(*caveats)))
			free(*line);
		else
			arrput(*caveats, *line);
	}
}

char **profile_caveats(const struct profile *profile)
{
	char **caveats = NULL;
	uint64_t children = 0;

	array_for_each(process, profile->processes)
		children += process->unsampled_children;
	if (children)
		arrput(caveats, xasprintf("%" PRIu64 " child process%s not sampled: add --children",
					  children, children == 1 ? " was" : "es were"));
	array_for_each(note, profile->notes)
		arrput(caveats, xstrdup(profile_string(profile, *note)));
	add_missing_symbols(&caveats, profile);
	return caveats;
}
