/* `wallprof dump --core FILE`. */
#include "commands.h"

#include "base/containers.h"
#include "diagnostic.h"
#include "output.h"
#include "runtime/runtime.h"
#include "sampler/locator.h"
#include "symbolize/symbolize.h"
#include "target/core.h"

#include <inttypes.h>
#include <string.h>

static void describe_file(struct profile *profile, const struct core *core, const char *path)
{
	profile->header = (struct profile_header){
		.start_unix_ns = core->written_unix_ns,
		.rounds = 1,
		.version = profile_intern(profile, WALLPROF_VERSION),
		.is_dump = true,
	};
	if (core->signal)
		profile_note(profile, "from a core file: thread %d got signal %d (%s)",
			     core->threads->tid, core->signal, strsignal(core->signal));
	else
		profile_note(profile,
			     "from a core file, which has no names of threads or descriptors");
	if (core->size < core->full_size) {
		AUTO_FREE char *cut = xasprintf("is cut short, at %" PRIu64 " of %" PRIu64
						" bytes: stacks that lay beyond are truncated",
						core->size, core->full_size);

		diagnostic("%s %s", path, cut);
		profile_note(profile, "the core file %s", cut);
	}
}

static struct place locate_thread(struct locator *locator, const struct core_thread *thread)
{
	struct snapshot snapshot = {
		.memory = &locator->target->memory,
		.arch = locator->target->arch,
		.source = SNAPSHOT_HELD,
		.tid = thread->tid,
		.registers = thread->registers,
		.syscall = thread->syscall,
	};

	locator_walk(locator, &snapshot);
	if (thread->syscall.number < 0)
		return (struct place){ .stack = locator_stack(locator), .state = STATE_RUNNING };
	return locator_place(locator, &snapshot, STATE_SLEEPING);
}

static void add_threads(struct profile *profile, struct core *core, const struct options *options)
{
	string_id name = profile_intern(profile, core->name);
	process_id process = profile_add_process(
		profile, (struct profile_process){ .pid = core->target.pid,
						   .parent_pid = core->parent_pid,
						   .name = name });
	struct unwinder *unwinder = unwinder_create(options->backend);
	struct locator locator;

	locator_init(&locator, &core->target, profile, unwinder,
		     (struct locator_options){ .lines = options->report.lines });
	array_for_each(thread, core->threads) {
		struct span span = { .place = locate_thread(&locator, thread), .samples = 1 };
		string_id own_name = runtimes_thread_name(locator.runtimes, thread->tid);

		profile_add_span(
			profile,
			profile_add_thread(profile, process, thread->tid, own_name ?: name), span);
	}
	locator_deinit(&locator);
	unwinder_destroy(unwinder);
}

static bool dump_core(const struct options *options, struct outputs *outputs)
{
	struct profile profile;
	struct error error;
	bool ok = false;

	profile_init(&profile);

	struct binary_set *binaries = binary_set_create(&profile, &options->debug);
	struct core *core = core_open(options->core, binaries, &error);
	if (core) {
		describe_file(&profile, core, options->core);
		add_threads(&profile, core, options);
		symbolize_profile(&profile, binaries, options->report.lines);
		ok = outputs_write(outputs, &profile);
		core_close(core);
	} else {
		diagnostic("%s", error.message);
	}
	binary_set_destroy(binaries);
	profile_deinit(&profile);
	return ok;
}

int command_core(const struct options *options)
{
	struct error error;
	struct outputs *outputs = outputs_open(options, &error);

	if (!outputs) {
		diagnostic("%s", error.message);
		return EXIT_NO_PROFILE;
	}

	bool ok = dump_core(options, outputs);
	outputs_close(outputs);
	return ok ? EXIT_SUCCESS : EXIT_NO_PROFILE;
}
