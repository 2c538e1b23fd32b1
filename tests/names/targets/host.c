/*
 * host STEP...: carries out each step in turn.
 *   LIBRARY          loads it, runs its plugin_run and unloads it
 *   load=LIBRARY     loads it and keeps it; `run` runs it
 *   memfd=LIBRARY    the same from a memfd, which stays open; `close` closes it
 *   sh=COMMAND       runs a command
 *   chroot=FOLDER    changes its root
 *   mappings=N       makes N small mappings
 *   map=FILE         maps a file as code, says where, and waits
 *   pause            says "ready", and waits
 *   exec PROGRAM...  becomes another program
 */
#include "target.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

static void *library;
static int memfd;

static const char *value_of(const char *step, const char *key)
{
	return strncmp(step, key, strlen(key)) ? NULL : step + strlen(key);
}

static void load(const char *path)
{
	CHECK((library = dlopen(path, RTLD_NOW)));
}

static void load_from_memfd(const char *path)
{
	char link[32];

	CHECK((memfd = memfd_create("plugin", 0)) >= 0);
	CHECK(sendfile(memfd, open(path, O_RDONLY), NULL, 1 << 30) > 0);
	snprintf(link, sizeof link, "/proc/self/fd/%d", memfd);
	load(link);
}

static FRAME void run_plugin(void)
{
	void (*run)(void) = (void (*)(void))dlsym(library, "plugin_run");

	CHECK(run);
	run();
	NO_TAIL_CALL();
}

static void make_mappings(long count)
{
	for (long i = 0; i < count; i++)
		CHECK(mmap(NULL, 4096, i % 2 ? PROT_READ : PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void pause_here(void)
{
	ready();
	await_input();
}

static void map_as_code(const char *path)
{
	void *start = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(path, O_RDONLY), 0);

	CHECK(start != MAP_FAILED);
	printf("%p\n", start);
	pause_here();
}

static void take_step(const char *step)
{
	const char *value;

	if ((value = value_of(step, "load="))) {
		load(value);
	} else if ((value = value_of(step, "memfd="))) {
		load_from_memfd(value);
	} else if ((value = value_of(step, "sh="))) {
		CHECK(system(value) == 0);
	} else if ((value = value_of(step, "chroot="))) {
		CHECK(chroot(value) == 0);
	} else if ((value = value_of(step, "mappings="))) {
		make_mappings(atol(value));
	} else if ((value = value_of(step, "map="))) {
		map_as_code(value);
	} else if (strcmp(step, "close") == 0) {
		close(memfd);
	} else if (strcmp(step, "pause") == 0) {
		pause_here();
	} else if (strcmp(step, "run") == 0) {
		run_plugin();
	} else {
		load(step);
		run_plugin();
		CHECK(dlclose(library) == 0);
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "exec") == 0)
			CHECK(execv(argv[i + 1], argv + i + 1) == 0);
		take_step(argv[i]);
	}
}
