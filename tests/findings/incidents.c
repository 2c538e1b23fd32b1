/* Staged incidents: the default report must give the cause in its first 40 lines. */
#include "made_up.h"

#include <signal.h>
#include <string.h>

static const char *screen_of(const char *arguments, pid_t pid)
{
	return first_lines(run_ok("$WALLPROF %s %d", arguments, pid), 40);
}

/* The first row of the first table. */
static const char *top_place(const char *screen)
{
	assert_contains(screen, "waiting for what\n");
	return first_lines(strstr(screen, "waiting for what\n"), 4);
}

TEST(a_deadlock_among_idle_threads)
{
	struct child target = target_start("exec $TARGETS/journal");

	await_blocked(target.pid);
	for (int dump = 0; dump < 2; dump++) {
		const char *screen = screen_of(dump ? "dump" : "-d 0.5", target.pid);

		assert_contains(first_lines(screen, 6), "DEADLOCK  2 threads in a cycle");
		assert_contains(screen, "6 more behind them");
		assert_contains(screen, "journal_rotate > cache_invalidate");
		assert_contains(screen, "wants mutex g_cache, held by pool-1 (");
		assert_contains(screen, "cache_evict > journal_append");
		assert_contains(screen, "wants mutex g_journal, held by pool-0 (");
		assert_contains(screen, "200 x idle-*");
	}
	child_kill(&target);
}

TEST(a_hung_program_that_is_stripped)
{
	struct child target = target_start("strip -o stripped $TARGETS/journal && exec ./stripped");
	const char *build_id = run_ok("readelf -n stripped | awk '/Build ID/ { printf $3 }'");

	await_blocked(target.pid);

	const char *report = run_ok("$WALLPROF -d 0.5 %d", target.pid),
		   *screen = first_lines(report, 40);
	assert_contains(screen, "DEADLOCK  2 threads in a cycle");
	assert_contains(screen, " in stripped+0x");
	assert_contains(screen, text("stripped lacks symbols (build ID %s)", build_id));
	/* The pair, their victims, the idle threads and the main one all differ. */
	assert_int_equal(occurrences(report, "\nThread "), 5);
	child_kill(&target);
}

TEST(a_client_on_a_slow_socket)
{
	struct child target = target_start("exec $TARGETS/slow_peer");
	const char *peer = child_read_line(&target);
	const char *screen = screen_of("-d 1", target.pid);

	assert_contains(top_place(screen), "fetch_price");
	assert_contains(top_place(screen), peer);
	assert_contains(screen, "1 child process was not sampled");
	assert_lacks(screen, "STALL");
	child_kill(&target);
}

TEST(a_healthy_service_has_no_findings)
{
	struct child target = child_start("exec $TARGETS/ordinary");
	const char *report = run_ok("$WALLPROF -d 3 %d", target.pid);

	assert_contains(report, "% update\n");
	assert_lacks(report, "STALL");
	assert_lacks(report, "DEADLOCK");
	assert_lacks(report, "BLOCKED");
	child_kill(&target);
}

TEST(redis_with_a_slow_command)
{
	/* One program is both, by its name. Debian's redis-server package would start a service. */
	run_ok("ln -s /usr/bin/redis-check-rdb redis-server");
	struct child redis =
		child_start("exec ./redis-server --port 0 --unixsocket redis.sock --save '' "
			    "--enable-debug-command yes --logfile redis.log");

	run_ok("until redis-cli -s redis.sock ping; do sleep 0.02; done");

	struct child client =
		child_start("exec redis-cli -s redis.sock -r -1 -i 0.7 debug sleep 0.3");
	const char *screen = screen_of("-d 3.5", redis.pid);
	assert_contains(screen, "STALL  redis-server");
	assert_contains(screen, "left its event loop");
	assert_contains(first_lines(strstr(screen, "STALL"), 3), "debugCommand");
	child_kill(&client);
	child_kill(&redis);
}

static const char *psql(void)
{
	return "psql -XAtq -h $PWD/pg -U test postgres";
}

static struct child start_postgres(void)
{
	const char *folder =
		run_ok("printf %%s \"$(ls -d /usr/lib/postgresql/*/bin | sort -V | tail -1)\"");

	run_ok("%s %s/initdb -N -A trust -U test pg", unprivileged(), folder);

	struct child server =
		child_start("exec %s %s/postgres -D pg -h '' -k $PWD/pg -F 2>postgres.log",
			    unprivileged(), folder);
	run_ok("until %s -c 'create table t as select 1 n'; do sleep 0.05; done", psql());
	return server;
}

/* A connection that has been sent `statements`, once it has run them. */
static struct child connect_and(const char *statements)
{
	struct child client = child_start("exec %s 2>>psql.log", psql());

	fprintf(client.in, "%s select 'done';\n", statements);
	assert_string_equal(child_read_line(&client), "done");
	return client;
}

TEST(postgres_backends_behind_an_idle_transaction)
{
	struct child server = start_postgres(), clients[8];

	clients[0] = connect_and("begin; update t set n = 2;");
	for (size_t i = 1; i < ARRAY_SIZE(clients); i++) {
		clients[i] = connect_and("");
		if (i <= 3)
			fputs("update t set n = 3;\n", clients[i].in);
	}
	run_ok("until [ $(%s -c 'select count(*) from pg_locks where not granted') = 3 ]; do sleep "
	       "0.05; done",
	       psql());

	const char *screen = screen_of("--children -d 1", server.pid);
	assert_contains(top_place(screen), "ProcSleep");
	assert_contains(top_place(screen), "UPDATE waiting");
	assert_contains(screen, "idle in transaction");
	kill(server.pid, SIGQUIT);
	child_finish(&server);
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++)
		child_kill(&clients[i]);
}

TEST(db_bench_with_fsync)
{
	/* The scratch folder may be in memory, where a sync costs nothing. */
	const char *folder = run_ok("printf %%s \"$(mktemp -d $TARGETS/db.XXXXXX)\"");
	struct child bench = child_start(
		"exec db_bench --benchmarks=fillrandom --sync --threads=8 --duration=60 "
		"--compression_type=none --db=%s &>bench.log",
		folder);

	run_ok("until [ -n \"$(find %s -name '*.log' -size +8k)\" ]; do kill -0 %d || exit; sleep "
	       "0.05; done",
	       folder, bench.pid);

	const char *screen = screen_of("-d 2", bench.pid);
	child_kill(&bench);
	run_ok("rm -r %s", folder);
	assert_contains(screen, text("fdatasync %s/", folder));
	assert_contains(screen, "WritableFileWriter::Sync");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_deadlock_among_idle_threads),
		cmocka_unit_test(a_hung_program_that_is_stripped),
		cmocka_unit_test(a_client_on_a_slow_socket),
		cmocka_unit_test(a_healthy_service_has_no_findings),
		cmocka_unit_test(redis_with_a_slow_command),
		cmocka_unit_test(postgres_backends_behind_an_idle_transaction),
		cmocka_unit_test(db_bench_with_fsync),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
