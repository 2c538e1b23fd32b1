/* late_exec main|thread PROGRAM: sleeps, then has that thread start PROGRAM, a copy of itself. */
#include "target.h"

#include "target_threads.h"

/* Long enough to be taken for an idle thread. */
enum { PHASE_US = 300000 };

static FRAME void first_phase(void)
{
	usleep(PHASE_US);
	NO_TAIL_CALL();
}

static FRAME void second_phase(void)
{
	usleep(PHASE_US);
	NO_TAIL_CALL();
}

static void *sleep_and_exec(void *program)
{
	usleep(PHASE_US);
	execl(program, "late_exec", NULL);
	exit(1);
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		first_phase();
		second_phase();
		return 0;
	}
	if (*argv[1] == 'm')
		sleep_and_exec(argv[2]);
	start_thread_named("other", sleep_and_exec, argv[2]);
	block();
	return 1;
}
