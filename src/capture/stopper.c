#include "stopper.h"

#include "base/clock.h"
#include "base/containers.h"
#include "calls.h"
#include "target/proc_files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/uio.h>
#include <sys/wait.h>

/* A walk that takes longer can keep only what was copied as the thread stopped. */
#define LONGEST_HOLD_NS (3 * NS_PER_MS)

/* A thread that waits for a CPU stops within this, even in a throttled cgroup. */
#define LONGEST_FAREWELL_NS (500 * NS_PER_MS)

/* The kernel's own code for "run the call again, unless a signal handler runs". */
enum { ERESTARTNOHAND = 514 };

enum { READ_END, WRITE_END };

struct message {
	struct stop *stop;
	uint64_t news;
};

struct stopper {
	pthread_t thread;
	int requests[2]; /* Carries stops; NULL only wakes the thread. */
	bool running;
	int news[2];

	/* The thread's own. */
	int signal_fd, schedstat_fd;
	struct stop **seized;
	volatile sig_atomic_t interrupted; /* By SIGCHLD, during the last attach. */
	uint64_t wait_ns; /* How long it had waited for a CPU when it last went to sleep. */
};

/* The request to halt: an address that is no stop's. */
#define HALT(stopper) ((struct stop *)(stopper))

void stop_destroy(struct stop *stop)
{
	free(stop->stack);
	windows_deinit(&stop->far);
	free(stop);
}

static sigset_t child_signal(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	return signals;
}

static void tell(struct stopper *stopper, struct stop *stop, enum stop_news news)
{
	struct message message = { stop, news };

	/* The pipe has room for two messages for each of STOPPER_CAPACITY stops. */
	if (write(stopper->news[WRITE_END], &message, sizeof message) != sizeof message)
		abort();
}

static void answer(struct stopper *stopper, struct stop *stop, enum capture_outcome outcome)
{
	stop->outcome = outcome;
	tell(stopper, stop, STOP_ANSWERED);
}

static void give_up(struct stopper *stopper, struct stop *stop, enum capture_outcome outcome)
{
	if (stop->outcome == CAPTURE_PENDING)
		answer(stopper, stop, outcome);
	tell(stopper, stop, STOP_OVER);
}

/* The request waited in the pipe, and a thread that has gone to sleep meanwhile must be left be. */
static bool is_as_expected(const struct stop *stop)
{
	char path[64], text[SYSCALL_TEXT_SIZE] = "";

	if (!*stop->expected)
		return true;
	snprintf(path, sizeof path, "/proc/%d/task/%d/syscall", stop->pid, stop->tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return read(fd, text, sizeof text - 1) > 0 && !strcmp(text, stop->expected);
}

struct thread_memory {
	struct memory memory;
	pid_t tid;
};

static size_t read_thread(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	return remote_read(((struct thread_memory *)memory)->tid, address, buffer, size);
}

/* Reads the registers, and undoes the EINTR of a call that the stop itself interrupted. */
static bool read_registers(struct stop *stop, bool may_mend)
{
	const struct arch *arch = stop->arch;
	uint64_t regset[64];
	struct iovec vector = { regset, sizeof regset };

	if (ptrace(PTRACE_GETREGSET, stop->tid, NT_PRSTATUS, &vector) < 0 ||
	    !arch->from_regset(regset, vector.iov_len, &stop->registers, &stop->syscall))
		return false;

	struct thread_memory code = { { read_thread }, stop->tid };
	if (arch->syscall_from_code &&
	    !arch->syscall_from_code(&code.memory, &stop->registers, &stop->syscall))
		return true;

	uint64_t result = stop->registers.value[arch->result_register];
	stop->syscall_result = arch->word_size == 4 ? (int32_t)result : (int64_t)result;
	if (!may_mend || stop->syscall_result != -EINTR || !call_may_be_rerun(arch, &stop->syscall))
		return true;
	if (calls_can_be_mended(arch)) {
		int64_t restart = -ERESTARTNOHAND;

		memcpy((char *)regset + arch->regset_result_offset, &restart, arch->word_size);
		ptrace(PTRACE_SETREGSET, stop->tid, NT_PRSTATUS, &vector);
	} else {
		stop->left_eintr = true;
	}
	return true;
}

/* Copies a thread that has just stopped, with `status` as waitid gave it. */
static enum capture_outcome copy_thread(struct stop *stop, int status)
{
	bool is_trap = status >> 8 == PTRACE_EVENT_STOP;
	bool is_job_control = is_trap && (status & 0xff) != SIGTRAP;

	/* Any other stop is a signal on its way, which must be passed on. */
	stop->signal = is_trap ? 0 : status;
	if (!read_registers(stop, !is_job_control))
		return CAPTURE_MISSED;

	uint64_t sp = stop->registers.value[stop->arch->sp_register];
	if (stop->stack_end > sp)
		stop->stack_size = MIN(stop->stack_size, stop->stack_end - sp);
	stop->stack_size = remote_read(stop->tid, sp, stop->stack, stop->stack_size);
	windows_fill(&stop->far, &(struct thread_memory){ { read_thread }, stop->tid }.memory);
	return CAPTURE_READY;
}

static uint64_t own_wait_ns(const struct stopper *stopper)
{
	char text[128] = "";
	struct schedstat own;

	return pread(stopper->schedstat_fd, text, sizeof text - 1, 0) > 0 &&
			       proc_parse_schedstat(text, &own)
		       ? own.wait_ns
		       : 0;
}

/* False if the thread was killed meanwhile: then it is still ours, to be reaped. */
static bool detach(struct stopper *stopper, struct stop *stop, enum capture_outcome outcome)
{
	uint64_t now_ns = monotonic_ns();

	if (ptrace(PTRACE_DETACH, stop->tid, NULL, (void *)(intptr_t)stop->signal) < 0) {
		stop->stopped_at_ns = 0;
		return false;
	}
	/* It also stood still for as long as we waited for a CPU before we could notice. */
	stop->pause_ns = now_ns - stop->stopped_at_ns + own_wait_ns(stopper) - stopper->wait_ns;
	give_up(stopper, stop, outcome);
	return true;
}

/* A traced thread that has ended lingers, and holds up an exec or an exit, until it is reaped. */
static void reap(const struct stop *stop)
{
	siginfo_t info;
	struct task_stat stat;

	/* The program that we started is the session's to reap, with its status. */
	AUTO_FREE char *text = proc_read(AT_FDCWD, "/proc/%d/stat", stop->tid);
	if (stop->tid == stop->pid && text && proc_parse_stat(text, &stat) &&
	    stat.parent_pid == getpid())
		return;
	waitid(P_PID, (id_t)stop->tid, &info, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
}

/* WNOWAIT leaves a reported signal with the thread, so it is not lost if we are killed now. */
static bool peek(pid_t tid, siginfo_t *info)
{
	return waitid(tid ? P_PID : P_ALL, (id_t)tid, info,
		      WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD) == 0;
}

/* Takes a seized thread as far as it can go now. Returns whether we are done with it. */
static bool advance(struct stopper *stopper, struct stop *stop)
{
	siginfo_t info = { 0 };

	if (stop->stopped_at_ns) {
		if (monotonic_ns() - stop->stopped_at_ns >= LONGEST_HOLD_NS)
			stop->held = false;
		return !stop->held && detach(stopper, stop, CAPTURE_READY);
	}
	/* A thread that calls exec takes over the main thread's id. */
	if (!peek(stop->tid, &info)) {
		if (stop->tid == stop->pid || !peek(stop->pid, &info)) {
			give_up(stopper, stop, CAPTURE_MISSED);
			return true;
		}
		stop->tid = stop->pid;
	}
	if (!info.si_pid)
		return false;
	if (info.si_code != CLD_TRAPPED) {
		reap(stop);
		give_up(stopper, stop, CAPTURE_MISSED);
		return true;
	}

	stop->stopped_at_ns = monotonic_ns();
	enum capture_outcome outcome = copy_thread(stop, info.si_status);
	if (!stop->hold || outcome != CAPTURE_READY)
		return detach(stopper, stop, outcome);
	stop->held = true;
	answer(stopper, stop, outcome);
	return false;
}

/*
 * Serves the threads that have stopped, without asking after each of the others. False if something
 * is left that needs the long way: a hold, an exit or an exec.
 */
static bool advance_stopped(struct stopper *stopper)
{
	for (;;) {
		siginfo_t info = { 0 };
		ptrdiff_t i = arrlen(stopper->seized);

		if (!i)
			return true;
		if (!peek(0, &info))
			return false;
		if (!info.si_pid)
			return true;
		while (i-- && stopper->seized[i]->tid != info.si_pid)
			;
		if (i < 0 || !advance(stopper, stopper->seized[i]))
			return false;
		arrdelswap(stopper->seized, i);
	}
}

static void advance_all(struct stopper *stopper)
{
	struct signalfd_siginfo signal;

	/* However many threads have stopped, one signal is pending. */
	if (read(stopper->signal_fd, &signal, sizeof signal) > 0 && advance_stopped(stopper))
		return;
	for (ptrdiff_t i = arrlen(stopper->seized); i--;)
		if (advance(stopper, stopper->seized[i]))
			arrdelswap(stopper->seized, i);
}

/* A signal handler takes no argument of ours. */
static _Thread_local struct stopper *attaching;

static void advance_while_attaching(int signal)
{
	int saved = errno;

	(void)signal;
	advance_all(attaching);
	attaching->interrupted = true;
	errno = saved;
}

/*
 * PTRACE_SEIZE waits for an exec to finish, and an exec waits until we have reaped the threads that
 * we seized before. The kernel restarts the call after a signal, so only a handler can serve those.
 * It interrupts nothing but this function. Returns 0 or an errno.
 */
static int attach(struct stopper *stopper, pid_t tid)
{
	bool others = arrlen(stopper->seized);
	sigset_t signals = child_signal();

	attaching = stopper;
	stopper->interrupted = false;
	if (others)
		pthread_sigmask(SIG_UNBLOCK, &signals, NULL);

	int failure = ptrace(PTRACE_SEIZE, tid, NULL, NULL) < 0 ? errno : 0;
	if (!failure)
		ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	if (others)
		pthread_sigmask(SIG_BLOCK, &signals, NULL);
	return failure;
}

static void seize(struct stopper *stopper, struct stop *stop)
{
	stop->stack = xmalloc(stop->stack_size);

	int failure = is_as_expected(stop) ? attach(stopper, stop->tid) : ESRCH;
	if (failure) {
		struct task_stat stat;
		/* One that has just exited is refused like one that has another tracer. */
		bool refused = failure != ESRCH && proc_living_task(stop->pid, stop->tid, &stat);

		give_up(stopper, stop, refused ? CAPTURE_REFUSED : CAPTURE_MISSED);
		return;
	}
	arrput(stopper->seized, stop);
	/* The handler may have taken this thread's signal too. */
	if (stopper->interrupted)
		advance_all(stopper);
}

static uint64_t next_deadline_ns(const struct stopper *stopper, uint64_t deadline_ns)
{
	array_for_each(stop, stopper->seized)
		if ((*stop)->stopped_at_ns)
			deadline_ns = MIN(deadline_ns, (*stop)->stopped_at_ns + LONGEST_HOLD_NS);
	return deadline_ns;
}

static void *serve(void *context)
{
	struct stopper *stopper = context;
	struct pollfd fds[] = { { stopper->signal_fd, POLLIN, 0 },
				{ stopper->requests[READ_END], POLLIN, 0 } };
	uint64_t end_ns = UINT64_MAX;

	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = advance_while_attaching }, NULL);
	/* Where it is permitted, this keeps a pause short however busy the machine is. */
	pthread_setschedparam(pthread_self(), SCHED_FIFO,
			      &(struct sched_param){ .sched_priority = 1 });
	stopper->schedstat_fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	while (end_ns == UINT64_MAX || (arrlen(stopper->seized) && monotonic_ns() < end_ns)) {
		uint64_t deadline_ns = next_deadline_ns(stopper, end_ns);
		struct timespec timeout = time_until(deadline_ns);
		struct stop *stop = NULL;

		stopper->wait_ns = own_wait_ns(stopper);
		ppoll(fds, ARRAY_SIZE(fds), deadline_ns == UINT64_MAX ? NULL : &timeout, NULL);

		/* One request at a time, and only once every stopped thread has been served. */
		bool asked = fds[1].revents && !fds[0].revents &&
			     read(fds[1].fd, &stop, sizeof stop) == sizeof stop;
		if (asked && stop == HALT(stopper))
			end_ns = monotonic_ns() + LONGEST_FAREWELL_NS;
		else if (asked && stop)
			seize(stopper, stop);
		else
			advance_all(stopper);
	}
	/* These never stopped. The kernel detaches them as this thread ends. */
	array_for_each(stop, stopper->seized)
		give_up(stopper, *stop, CAPTURE_MISSED);
	arrfree(stopper->seized);
	signal(SIGCHLD, SIG_DFL);
	close_pointee(&stopper->schedstat_fd);
	return NULL;
}

struct stopper *stopper_create(void)
{
	struct stopper *stopper = XCNEW(struct stopper);
	sigset_t signals = child_signal();

	*stopper = (struct stopper){
		.requests = { -1, -1 },
		.news = { -1, -1 },
		.signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC),
	};
	if (stopper->signal_fd < 0 || pipe2(stopper->requests, O_CLOEXEC) < 0 ||
	    pipe2(stopper->news, O_CLOEXEC) < 0 ||
	    fcntl(stopper->news[READ_END], F_SETFL, O_NONBLOCK) < 0) {
		stopper_destroy(stopper);
		return NULL;
	}
	return stopper;
}

bool stopper_start(struct stopper *stopper)
{
	if (!stopper->running)
		stopper->running = pthread_create(&stopper->thread, NULL, serve, stopper) == 0;
	return stopper->running;
}

void stopper_halt(struct stopper *stopper)
{
	if (!stopper->running)
		return;
	stopper_submit(stopper, HALT(stopper));
	pthread_join(stopper->thread, NULL);
	stopper->running = false;
}

void stopper_destroy(struct stopper *stopper)
{
	for (int end = READ_END; end <= WRITE_END; end++) {
		close_pointee(&stopper->requests[end]);
		close_pointee(&stopper->news[end]);
	}
	close_pointee(&stopper->signal_fd);
	free(stopper);
}

void stopper_submit(struct stopper *stopper, struct stop *stop)
{
	if (write(stopper->requests[WRITE_END], &stop, sizeof stop) != sizeof stop)
		abort();
}

bool stopper_let_go(struct stopper *stopper, struct stop *stop)
{
	bool was_held = atomic_exchange(&stop->held, false);

	if (was_held)
		stopper_submit(stopper, NULL);
	return was_held;
}

int stopper_fd(const struct stopper *stopper)
{
	return stopper->news[READ_END];
}

enum stop_news stopper_next(struct stopper *stopper, struct stop **stop)
{
	struct message message;

	if (read(stopper->news[READ_END], &message, sizeof message) != sizeof message)
		return STOP_NO_NEWS;
	*stop = message.stop;
	return (enum stop_news)message.news;
}
