/*
 * shares KIND: threads named "worker" divide their time between part_one and part_two. When its
 * input ends, it prints the share of part_one as they measured it, in percent.
 */
#include "target.h"

#include "target_threads.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define MS 1000000LL
enum { CHATTERS = 8, CROWD = 32 };

static atomic_llong one_ns, two_ns;
static char buffer[8 << 20];

typedef void activity(long long ns);

static FRAME void spin(long long ns)
{
	for (long long until = now_ns() + ns; now_ns() < until;)
		;
}

/* A fixed amount of work, however long it has to wait for a CPU. */
static FRAME void compute(long long ns)
{
	for (volatile long long left = ns; left > 0; left--)
		;
}

static FRAME void doze(long long ns)
{
	nanosleep(&(struct timespec){ 0, ns }, NULL);
}

static FRAME void await_tick(long long period_ns)
{
	long long tick = (now_ns() / period_ns + 1) * period_ns;

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ tick / 1000000000, tick % 1000000000 }, NULL);
}

static int child_dozes(void *ns)
{
	doze((long)ns);
	return 0;
}

/* The parent of a vfork child sleeps uninterruptibly until the child ends. */
static FRAME void hang(long long ns)
{
	waitpid(clone(child_dozes, buffer + sizeof buffer, CLONE_VM | CLONE_VFORK | SIGCHLD,
		      (void *)(long)ns),
		NULL, 0);
}

/* Reading a file's holes is all kernel time, and no signal cuts it short. */
static FRAME void read_holes(long long size)
{
	static int fd;

	if (!fd)
		CHECK((fd = open(".", O_TMPFILE | O_RDWR, 0600)) > 0 && !ftruncate(fd, size));
	CHECK(pread(fd, buffer, size, 0) == size);
}

static const struct kind {
	const char *name;
	activity *one, *two;
	long long one_amount, two_amount;
	int threads; /* 0: a new thread for each cycle. */
} kinds[] = {
	{ "timer", spin, await_tick, 3 * MS, 10 * MS, 1 },
	{ "uninterruptible", hang, spin, 30 * MS, 20 * MS, 1 },
	{ "kernel", read_holes, spin, sizeof buffer, MS, 1 },
	{ "short-lived", spin, doze, 3 * MS, 7 * MS, 0 },
	{ "fleeting", spin, doze, MS, 2 * MS, 0 },
	{ "chatty", spin, doze, MS / 10, MS / 5, CHATTERS },
	{ "crowd", compute, compute, MS, 3 * MS, CROWD },
}, *kind;

static FRAME void part_one(void)
{
	kind->one(kind->one_amount);
	NO_TAIL_CALL();
}

static FRAME void part_two(void)
{
	kind->two(kind->two_amount);
	NO_TAIL_CALL();
}

static void *cycle(void *unused)
{
	long long start = now_ns();

	part_one();
	long long middle = now_ns();
	part_two();
	one_ns += middle - start;
	two_ns += now_ns() - middle;
	return unused;
}

static void *work(void *unused)
{
	while (!done) {
		if (kind->threads)
			cycle(NULL);
		else
			pthread_join(start_thread_named("worker", cycle, NULL), NULL);
	}
	return unused;
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	for (kind = kinds; strcmp(kind->name, argv[1]) != 0; kind++)
		CHECK(kind < kinds + sizeof kinds / sizeof *kinds - 1);
	for (int i = 0; i < kind->threads || !i; i++)
		start_thread_named("worker", work, NULL);
	run_until_input_ends();
	printf("%.2f\n", 100.0 * (double)one_ns / (double)(one_ns + two_ns));
	fflush(stdout);
	_exit(0);
}
