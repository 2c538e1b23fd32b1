/* Short-lived threads come and go, while a steady one enters epoll_wait every millisecond. */
#include "target.h"

#include "target_threads.h"

#include <sys/epoll.h>

enum { BATCH = 8 };

static long eintr;

static FRAME void *short_lived(void *unused)
{
	usleep(200);
	return unused;
}

static FRAME void *steady(void *unused)
{
	struct epoll_event event;

	for (int poller = epoll_create1(0); !done;) {
		for (long long until = now_ns() + 50000; now_ns() < until;)
			;
		eintr += epoll_wait(poller, &event, 1, 1) < 0;
	}
	return unused;
}

static FRAME void *churn(void *unused)
{
	while (!done) {
		pthread_t batch[BATCH];

		for (int i = 0; i < BATCH; i++)
			CHECK(pthread_create(&batch[i], NULL, short_lived, NULL) == 0);
		for (int i = 0; i < BATCH; i++)
			pthread_join(batch[i], NULL);
	}
	return unused;
}

int main(void)
{
	pthread_t steady_thread = start_thread_named("steady", steady, NULL);
	pthread_t churn_thread = start_thread_named("churn", churn, NULL);

	run_until_input_ends();
	pthread_join(steady_thread, NULL);
	pthread_join(churn_thread, NULL);
	printf("eintr=%ld\n", eintr);
	return 0;
}
