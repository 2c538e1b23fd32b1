#include "peek.h"

#include "base/containers.h"
#include "bpf_code.h"
#include "kernel_types.h"
#include "perf_copy.h"

#include <sys/mman.h>
#include <sys/syscall.h>

/* A copy is all or nothing, so a stack is copied in pieces that cannot span two pages. */
enum { PIECE = 4096, STACK_ROOM = (PERF_STACK_SIZE / PIECE + 2) * PIECE };

enum { MOST_KERNEL_WORDS = 64 }; /* More than any CPU's table asks for. */

/* Memory that we share with the kernel: what to peek at, and what the last peek found. */
struct sight {
	struct task_address subject;
	uint64_t wants_all; /* Else only the activity and `on_cpu`. */

	struct schedstat activity;
	uint8_t on_cpu;
	uint32_t flags, state, cpu, kernel_tid;
	uint64_t queued_ns;   /* When it began to wait for a CPU; */
	uint64_t our_turn_ns; /* when the caller got its own. */
	uint64_t registers[MOST_KERNEL_WORDS];
	uint8_t stack[STACK_ROOM]; /* From the start of sp's piece. */
};

struct peeker {
	int finder_fd, reader_fd;
	struct sight *sight;
};

enum fact {
	TASK_ITERATOR,
	TASK_TID,
	TASK_FLAGS,
	TASK_STATE,
	TASK_ON_CPU,
	TASK_THREAD_INFO,
	TASK_SCHED_INFO,
	TASK_ENTITY,
	ENTITY_CPU_TIME,
	INFO_CPU,
	SCHED_WAIT,
	SCHED_SLICES,
	SCHED_QUEUED,
	SCHED_ARRIVAL,
	FACT_COUNT,
};

_Static_assert((int)FACT_COUNT <= KERNEL_MOST_QUESTIONS, "they are asked in one pass");

static bool learn_facts(uint32_t facts[FACT_COUNT])
{
	static const struct kernel_question questions[FACT_COUNT] = {
		[TASK_ITERATOR] = { "bpf_iter_task", NULL },
		[TASK_TID] = { "task_struct", "pid" },
		[TASK_FLAGS] = { "task_struct", "flags" },
		[TASK_STATE] = { "task_struct", "__state" },
		[TASK_ON_CPU] = { "task_struct", "on_cpu" },
		[TASK_THREAD_INFO] = { "task_struct", "thread_info" },
		[TASK_SCHED_INFO] = { "task_struct", "sched_info" },
		[TASK_ENTITY] = { "task_struct", "se" },
		[ENTITY_CPU_TIME] = { "sched_entity", "sum_exec_runtime" },
		[INFO_CPU] = { "thread_info", "cpu" },
		[SCHED_WAIT] = { "sched_info", "run_delay" },
		[SCHED_SLICES] = { "sched_info", "pcount" },
		[SCHED_QUEUED] = { "sched_info", "last_queued" },
		[SCHED_ARRIVAL] = { "sched_info", "last_arrival" },
	};
	FILE *btf = fopen("/sys/kernel/btf/vmlinux", "re");
	bool learnt = btf && kernel_types_ask(btf, questions, FACT_COUNT, facts);

	if (btf)
		fclose(btf);
	return learnt;
}

/* The kernel refuses a request with anything but zero in what it does not use. */
#define REQUEST(name)        \
	union bpf_attr name; \
	memset(&(name), 0, sizeof(name))

static int bpf(enum bpf_cmd command, union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof *request);
}

/* With `iterator`, the program is run for each thread that it visits. */
static int load(const struct bpf_insn *code, uint32_t count, uint32_t iterator)
{
	REQUEST(request);

	request.prog_type = iterator ? BPF_PROG_TYPE_TRACING : BPF_PROG_TYPE_RAW_TRACEPOINT;
	request.expected_attach_type = iterator ? BPF_TRACE_ITER : 0;
	request.attach_btf_id = iterator;
	request.insns = (uintptr_t)code;
	request.insn_cnt = count;
	/* The helpers that read memory are only for programs that may be used under the GPL. */
	request.license = (uintptr_t) "Dual MIT/GPL";
	strcpy(request.prog_name, "wallprof");
	return bpf(BPF_PROG_LOAD, &request);
}

#define ON_STACK(field) \
	((int)offsetof(struct task_address, field) - (int)sizeof(struct task_address))

/* Prints a thread's `struct task_address`. Its argument points at the iterator, then the thread. */
static int load_finder(const uint32_t facts[FACT_COUNT])
{
	const struct bpf_insn code[] = {
		LOAD(R6, R1, 0),
		LOAD(R1, R1, sizeof(uint64_t)),
		SKIP_IF(R1, JNE, 0, 2),
		SET(R0, 0),
		RETURN,

		STORE(FP, ON_STACK(task), R1),
		LOAD_32(R0, R1, facts[TASK_TID]),
		STORE(FP, ON_STACK(kernel_tid), R0),
		CALL(task_pt_regs),
		STORE(FP, ON_STACK(registers), R0),

		LOAD(R1, R6, 0),
		MOVE(R2, FP),
		ADD(R2, ON_STACK(task)),
		SET(R3, sizeof(struct task_address)),
		CALL(seq_write),
		SET(R0, 0),
		RETURN,
	};

	return load(code, ARRAY_SIZE(code), facts[TASK_ITERATOR]);
}

/* Fills a field of the sight, at R7, from the kernel's memory. What cannot be read is zero. */
#define SEE_BYTES(field, size, base, offset)                                                 \
	MOVE(R1, R7), ADD(R1, offsetof(struct sight, field)), SET(R2, size), MOVE(R3, base), \
		ADD(R3, offset), CALL(probe_read_kernel)
#define SEE(field, base, offset) SEE_BYTES(field, sizeof((struct sight *)0)->field, base, offset)
enum { SEE_LENGTH = 6 };

/*
 * Fills the sight for its subject. If it has interrupted that very thread it
 * copies the stack too, and returns how many bytes; else -1.
 */
static int load_reader(const uint32_t facts[FACT_COUNT], const struct arch *arch, int map_fd)
{
	const struct bpf_insn code[] = {
		SET_TO_MAP(R7, map_fd),
		LOAD(R6, R7, offsetof(struct sight, subject.task)),
		LOAD(R8, R7, offsetof(struct sight, wants_all)),
		/* First, since one that leaves its CPU after this has changed its activity by then.
		 */
		SKIP_IF(R8, JNE, 0, SEE_LENGTH),
		SEE(on_cpu, R6, facts[TASK_ON_CPU]),
		SEE(activity.slices, R6, facts[TASK_SCHED_INFO] + facts[SCHED_SLICES]),
		SEE(activity.wait_ns, R6, facts[TASK_SCHED_INFO] + facts[SCHED_WAIT]),
		SEE(activity.cpu_ns, R6, facts[TASK_ENTITY] + facts[ENTITY_CPU_TIME]),
		SKIP_IF(R8, JNE, 0, SEE_LENGTH + 1),
		SEE(kernel_tid, R6, facts[TASK_TID]),
		RETURN,

		LOAD(R8, R7, offsetof(struct sight, subject.registers)),
		CALL(get_current_task),
		MOVE(R9, R0),
		/* In this order: off its CPU and then runnable, it stays so until it runs. */
		SEE(on_cpu, R6, facts[TASK_ON_CPU]),
		SEE(state, R6, facts[TASK_STATE]),
		SEE(flags, R6, facts[TASK_FLAGS]),
		SEE(cpu, R6, facts[TASK_THREAD_INFO] + facts[INFO_CPU]),
		SEE(queued_ns, R6, facts[TASK_SCHED_INFO] + facts[SCHED_QUEUED]),
		SEE(our_turn_ns, R9, facts[TASK_SCHED_INFO] + facts[SCHED_ARRIVAL]),
		SEE_BYTES(registers, arch->kernel_words * sizeof(uint64_t), R8, 0),
		SEE(kernel_tid, R6, facts[TASK_TID]),
		SKIP_IF_SAME(R6, R9, 2),
		SET(R0, -1),
		RETURN,

		LOAD(R9, R7,
		     offsetof(struct sight, registers) + arch->kernel_sp_word * sizeof(uint64_t)),
		AND(R9, -PIECE),
		ADD(R7, offsetof(struct sight, stack)),
		SET(R8, 0),

		/* One piece, until one cannot be read or there is no more room. */
		MOVE(R1, R7),
		ADD_REGISTER(R1, R8),
		SET(R2, PIECE),
		MOVE(R3, R9),
		ADD_REGISTER(R3, R8),
		CALL(probe_read_user),
		SKIP_IF(R0, JNE, 0, 2),
		ADD(R8, PIECE),
		SKIP_IF(R8, JLT, STACK_ROOM, -9),

		MOVE(R0, R8),
		RETURN,
	};

	return load(code, ARRAY_SIZE(code), 0);
}

struct peeker *peeker_create(const struct arch *arch)
{
	uint32_t facts[FACT_COUNT];
	REQUEST(request);

	request.map_type = BPF_MAP_TYPE_ARRAY;
	request.map_flags = BPF_F_MMAPABLE;
	request.key_size = sizeof(uint32_t);
	request.value_size = sizeof(struct sight);
	request.max_entries = 1;

	AUTO_CLOSE int map_fd = bpf(BPF_MAP_CREATE, &request);
	if (map_fd < 0 || !learn_facts(facts))
		return NULL;

	struct peeker *peeker = XCNEW(struct peeker);
	struct task_address own;

	peeker->finder_fd = load_finder(facts);
	peeker->reader_fd = load_reader(facts, arch, map_fd);
	peeker->sight =
		mmap(NULL, sizeof(struct sight), PROT_READ | PROT_WRITE, MAP_SHARED, map_fd, 0);
	if (peeker->reader_fd >= 0 && peeker->sight != MAP_FAILED &&
	    peek_find(peeker, gettid(), &own))
		return peeker;
	peeker_destroy(peeker);
	return NULL;
}

void peeker_destroy(struct peeker *peeker)
{
	if (!peeker)
		return;
	if (peeker->sight != MAP_FAILED)
		munmap(peeker->sight, sizeof(struct sight));
	close_pointee(&peeker->finder_fd);
	close_pointee(&peeker->reader_fd);
	free(peeker);
}

bool peek_find(const struct peeker *peeker, pid_t tid, struct task_address *address)
{
	union bpf_iter_link_info which;
	struct task_address found[2];
	REQUEST(link);
	REQUEST(iterator);

	memset(&which, 0, sizeof which);
	which.task.tid = (uint32_t)tid;
	link.link_create.prog_fd = (uint32_t)peeker->finder_fd;
	link.link_create.attach_type = BPF_TRACE_ITER;
	link.link_create.iter_info = (uintptr_t)&which;
	link.link_create.iter_info_len = sizeof which;

	AUTO_CLOSE int link_fd = bpf(BPF_LINK_CREATE, &link);
	iterator.iter_create.link_fd = (uint32_t)link_fd;
	AUTO_CLOSE int fd = bpf(BPF_ITER_CREATE, &iterator);

	/* Before Linux 6.1 it would ignore `which`, and visit every thread there is. */
	if (fd < 0 || read(fd, found, sizeof found) != sizeof *found)
		return false;
	*address = *found;
	return true;
}

static enum whereabouts whereabouts_of(const struct sight *sight)
{
	/* Of the kernel's task states. The higher bits only qualify these. */
	enum { RUNNING, INTERRUPTIBLE, UNINTERRUPTIBLE, STATE_BITS = 0xff, NO_LOAD = 0x400 };
	enum { FLAG_EXITING = 4 };

	/* Whoever joins it may free or reuse its stack before it has gone. */
	if (sight->flags & FLAG_EXITING)
		return THREAD_ELSEWHERE;
	if (sight->on_cpu)
		return THREAD_ON_CPU;
	/* One switch sets both times, from one reading of its CPU's clock. */
	if (sight->state == RUNNING)
		return sight->queued_ns == sight->our_turn_ns ? THREAD_DISPLACED : THREAD_QUEUED;
	switch (sight->state & (STATE_BITS | NO_LOAD)) {
	case INTERRUPTIBLE:
		return THREAD_SLEEPING;
	case UNINTERRUPTIBLE:
		return THREAD_UNINTERRUPTIBLE;
	default:
		return THREAD_ELSEWHERE;
	}
}

static bool run_reader(const struct peeker *peeker, const struct task_address *address,
		       bool wants_all, union bpf_attr *request)
{
	peeker->sight->subject = *address;
	peeker->sight->wants_all = wants_all;
	request->test.prog_fd = (uint32_t)peeker->reader_fd;
	return !bpf(BPF_PROG_TEST_RUN, request) && peeker->sight->kernel_tid == address->kernel_tid;
}

bool peek_activity(const struct peeker *peeker, const struct task_address *address,
		   struct schedstat *activity, bool *on_cpu)
{
	REQUEST(request);

	if (!run_reader(peeker, address, false, &request))
		return false;
	*activity = peeker->sight->activity;
	*on_cpu = peeker->sight->on_cpu;
	return true;
}

static bool see_all(const struct peeker *peeker, const struct task_address *address,
		    const struct arch *arch, union bpf_attr *request, struct peek *peek)
{
	const struct sight *sight = peeker->sight;

	if (!run_reader(peeker, address, true, request))
		return false;
	peek->activity = sight->activity;
	peek->whereabouts = whereabouts_of(sight);
	peek->cpu = sight->cpu;
	arch->from_kernel(sight->registers, &peek->registers, &peek->syscall);
	if (peek->syscall.number < 0)
		peek->syscall = (struct syscall){ .number = -1 };
	return true;
}

bool peek_at(const struct peeker *peeker, const struct task_address *address,
	     const struct arch *arch, struct peek *peek)
{
	REQUEST(request);

	return see_all(peeker, address, arch, &request, peek);
}

const uint8_t *peek_on_cpu(const struct peeker *peeker, const struct task_address *address,
			   const struct arch *arch, struct peek *peek, size_t *stack_size)
{
	REQUEST(request);

	request.test.flags = BPF_F_TEST_RUN_ON_CPU;
	request.test.cpu = peek->cpu;
	if (!see_all(peeker, address, arch, &request, peek) || request.test.retval > STACK_ROOM ||
	    peek->whereabouts != THREAD_ON_CPU)
		return NULL;

	size_t copied = request.test.retval;
	size_t below_sp = MIN(peek->registers.value[arch->sp_register] % PIECE, copied);
	*stack_size = MIN(copied - below_sp, PERF_STACK_SIZE);
	return peeker->sight->stack + below_sp;
}
