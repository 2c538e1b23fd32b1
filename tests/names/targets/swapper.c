/* swapper LIBRARY LIBRARY: loads each in turn, for ever, from a caller of its own. */
#include "target.h"

#include <dlfcn.h>

static inline __attribute__((always_inline)) void use(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	CHECK(library);
	((void (*)(void))dlsym(library, "plugin_run"))();
	CHECK(dlclose(library) == 0);
}

static FRAME void use_first(const char *path)
{
	use(path);
}

static FRAME void use_other(const char *path)
{
	use(path);
}

int main(int argc, char **argv)
{
	CHECK(argc == 3);
	ready();
	CHECK(freopen("/dev/null", "w", stdout));
	for (alarm(LIFETIME_S);;) {
		use_first(argv[1]);
		use_other(argv[2]);
	}
}
