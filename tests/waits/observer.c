#include "observer.h"

#include "base/clock.h"
#include "base/containers.h"
#include "target/proc_files.h"
#include "wait/wait.h"

#include <elf.h>
#include <poll.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

struct observer *observer_create(pid_t pid)
{
	struct observer *observer = XCNEW(struct observer);
	struct error error;

	profile_init(&observer->profile);
	observer->binaries = binary_set_create(&observer->profile, &observer->debug);
	observer->unwinder = unwinder_create(BACKEND_LIBDW);
	assert_non_null(observer->process = process_open(pid));
	assert_int_equal(process_load_image(observer->process, observer->binaries, &error),
			 IMAGE_LOADED);
	locator_init(&observer->locator, &observer->process->target, &observer->profile,
		     observer->unwinder, (struct locator_options){ 0 });
	observer_advance(observer, 1000000);
	return observer;
}

void observer_destroy(struct observer *observer)
{
	locator_deinit(&observer->locator);
	process_close(observer->process);
	unwinder_destroy(observer->unwinder);
	binary_set_destroy(observer->binaries);
	profile_deinit(&observer->profile);
	free(observer);
}

void observer_advance(struct observer *observer, uint64_t ms)
{
	observer->now_ns += ms * NS_PER_MS;
	wait_probe_begin_round(observer->locator.waits, observer->now_ns);
}

pid_t thread_named(struct observer *observer, const char *name)
{
	AUTO_ARRAY pid_t *tids = NULL;
	struct task_stat stat;

	process_list_threads(observer->process, &tids);
	array_for_each(tid, tids)
		if (process_read_stat(observer->process, *tid, &stat) && !strcmp(stat.name, name))
			return *tid;
	FAIL("no thread is called %s", name);
}

static struct seen seen_of(const struct profile *profile, pid_t tid, wait_id id)
{
	struct wait wait = profile->waits[id].key;

	return (struct seen){ tid, wait, profile_string(profile, wait.syscall),
			      profile_string(profile, wait.object),
			      profile_string(profile, wait.owner_name) };
}

/* By a stop, as the sampler does. Returns once the thread sleeps again. */
static void read_registers(struct snapshot *snapshot, const struct target *target)
{
	pid_t tid = snapshot->tid;
	uint64_t regset[64];
	struct iovec vector = { regset, sizeof regset };
	struct syscall unused;

	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL))
		return;
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	assert_int_equal(waitpid(tid, NULL, __WALL), tid);
	assert_int_equal(ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &vector), 0);
	snapshot->arch->from_regset(regset, vector.iov_len, &snapshot->registers, &unused);
	ptrace(PTRACE_DETACH, tid, NULL, NULL);
	for (bool runs = true; runs; poll(NULL, 0, 1)) {
		AUTO_FREE char *line = proc_read(target->proc_fd, "task/%d/syscall", tid);

		runs = line && !strcmp(line, "running\n");
	}
}

bool try_look(struct observer *observer, pid_t tid, struct seen *seen)
{
	struct target *target = &observer->process->target;
	struct snapshot snapshot = { .memory = &target->memory, .arch = target->arch, .tid = tid };
	AUTO_FREE char *line = proc_read(target->proc_fd, "task/%d/syscall", tid);
	uint64_t sp, pc;

	if (!line || !proc_parse_syscall(line, &snapshot.syscall, &sp, &pc) ||
	    snapshot.syscall.number < 0)
		return false;
	target->arch->from_syscall(&snapshot.syscall, sp, pc, &snapshot.registers);
	if (locator_walk(&observer->locator, &snapshot) == UNWIND_NEEDS_REGISTER &&
	    target->arch->has_link_register &&
	    !strcmp(target->arch->syscall_name(snapshot.syscall.number), "futex")) {
		read_registers(&snapshot, target);
		locator_walk(&observer->locator, &snapshot);
	}
	*seen = seen_of(&observer->profile, tid,
			locator_place(&observer->locator, &snapshot, STATE_SLEEPING).wait);
	return true;
}

struct seen look(struct observer *observer, const char *name)
{
	pid_t tid = name ? thread_named(observer, name) : observer->process->target.pid;
	struct seen seen;

	while (!try_look(observer, tid, &seen))
		poll(NULL, 0, 1);
	return seen;
}

struct seen look_again(struct observer *observer, struct seen before)
{
	wait_id id = profile_intern_wait(&observer->profile, &before.wait);

	if (locator_watches(&observer->locator, before.tid, id))
		id = locator_refresh_wait(&observer->locator, before.tid, &(struct syscall){ 0 },
					  id);
	return seen_of(&observer->profile, before.tid, id);
}

const char *built(const char *compiler, const char *target)
{
#ifndef __x86_64__
	if (strstr(compiler, "-m32"))
		skip();
#endif
	const char *path = text("%s/%s", run_ok("printf %%s $(mktemp -d -p $PWD)"), target);

	run_ok("%s -O2 -pthread -I$SOURCE/tests/support $SOURCE/tests/waits/targets/%s.c -o %s",
	       compiler, target, path);
	return path;
}
