#include "probe.h"

#include "base/containers.h"

#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

void probe_open(struct probe *probe, pid_t pid)
{
	static const struct debug_search nowhere_else;
	struct error error = { "it has gone" };

	profile_init(&probe->profile);
	probe->binaries = binary_set_create(&probe->profile, &nowhere_else);
	probe->unwinder = unwinder_create(BACKEND_LIBDW);
	probe->process = process_open(pid);
	if (!probe->process ||
	    process_load_image(probe->process, probe->binaries, &error) != IMAGE_LOADED)
		errx(1, "cannot read process %d: %s", pid, error.message);
}

void probe_close(struct probe *probe)
{
	unwinder_destroy(probe->unwinder);
	process_close(probe->process);
	binary_set_destroy(probe->binaries);
	profile_deinit(&probe->profile);
}

/* Passes on any signal that comes first. */
static bool await_stop(pid_t tid, int resume)
{
	int status;

	while (waitpid(tid, &status, __WALL) == tid && WIFSTOPPED(status)) {
		if (status >> 16 == PTRACE_EVENT_STOP || WSTOPSIG(status) == SIGTRAP)
			return true;
		ptrace(resume, tid, NULL, (void *)(intptr_t)WSTOPSIG(status));
		if (resume == PTRACE_CONT)
			ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	}
	return false;
}

bool probe_hold(pid_t tid)
{
	return !ptrace(PTRACE_SEIZE, tid, NULL, NULL) &&
	       !ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) && await_stop(tid, PTRACE_CONT);
}

void probe_step(pid_t tid)
{
	if (ptrace(PTRACE_SINGLESTEP, tid, NULL, NULL) || !await_stop(tid, PTRACE_SINGLESTEP))
		errx(1, "cannot step thread %d", tid);
}

void probe_release(pid_t tid)
{
	ptrace(PTRACE_DETACH, tid, NULL, NULL);
}

struct snapshot probe_snapshot(struct probe *probe, pid_t tid)
{
	struct target *target = &probe->process->target;
	struct snapshot snapshot = {
		.memory = &target->memory,
		.arch = target->arch,
		.source = SNAPSHOT_HELD,
		.tid = tid,
	};
	uint64_t regset[64];
	struct iovec buffer = { regset, sizeof(regset) };

	if (ptrace(PTRACE_GETREGSET, tid, (void *)NT_PRSTATUS, &buffer) ||
	    !target->arch->from_regset(regset, buffer.iov_len, &snapshot.registers,
				       &snapshot.syscall))
		errx(1, "cannot read the registers of thread %d", tid);
	if (target->arch->syscall_from_code)
		target->arch->syscall_from_code(snapshot.memory, &snapshot.registers,
						&snapshot.syscall);
	return snapshot;
}

struct snapshot probe_as_blocked(const struct snapshot *held)
{
	struct snapshot blocked = *held;

	blocked.source = SNAPSHOT_BLOCKED;
	held->arch->from_syscall(&held->syscall, held->registers.value[held->arch->sp_register],
				 held->registers.pc, &blocked.registers);
	return blocked;
}

void probe_walk(struct probe *probe, const struct snapshot *snapshot, struct backtrace *trace)
{
	unwinder_walk(probe->unwinder, probe->process->target.space, snapshot, NULL, trace);
}

bool backtrace_agrees(const struct backtrace *part, const struct backtrace *whole)
{
	size_t count = arrlenu(part->frames), whole_count = arrlenu(whole->frames);

	if (count > whole_count || (part->end == UNWIND_COMPLETE && count < whole_count))
		return false;
	for (size_t i = 0; i < count; i++)
		if (part->frames[i].pc != whole->frames[i].pc ||
		    part->frames[i].sp != whole->frames[i].sp)
			return false;
	return true;
}

void backtrace_print(const struct backtrace *trace)
{
	array_for_each(frame, trace->frames) {
		struct symbol symbol = { .name = "" };

		if (frame->binary)
			binary_function_at(frame->binary, frame->file_vaddr, &symbol);
		fprintf(stderr, "  pc %" PRIx64 " sp %" PRIx64 " %s+0x%" PRIx64 " %s\n", frame->pc,
			frame->sp, frame->binary ? binary_path(frame->binary) : "",
			frame->file_vaddr, symbol.name);
	}
	fprintf(stderr, "  %s\n", unwind_end_reason(trace->end));
}
