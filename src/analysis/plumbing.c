/*
 * These are hints. They choose which frames a summary shows and which waits count as idle; they
 * never change a tree.
 */
#include "plumbing.h"

#include "analysis/words.h"
#include "base/alloc.h"
#include "base/text.h"

#include <string.h>

static bool is_in_libc(const char *binary)
{
	static const char *const names[] = {
		"libc.", "libc-", "libpthread", "ld-", "[vdso]", "linux-vdso", NULL,
	};

	return starts_with_any(binary, names);
}

static bool is_in_runtime(const char *binary)
{
	static const char *const names[] = {
		"libstdc++", "libc++",	"libgcc_s", "libaio.",	 "liburing.", "libjvm.", "libjli.",
		"libjava.",  "libnio.", "libnet.",  "libpython", "python",    NULL,
	};

	return starts_with_any(binary, names);
}

/* For what is inlined into a program, or linked statically. */
static bool is_native_library(const char *name)
{
	static const char *const prefixes[] = {
		"__",	   "_start",	      "_IO_",	   "pthread_", "futex_",
		"lll_",	   "clock_nanosleep", "nanosleep", "std::",    "core::",
		"alloc::", "parking_lot",     "runtime.",  "syscall.", "internal/",
		NULL,
	};

	if (starts_with_any(name, prefixes))
		return true;
	if (!strstr(name, "std::"))
		return false;

	/* A template's name begins with its return type. */
	AUTO_FREE char *bare = name_bare(name);
	return starts_with_any(bare, prefixes);
}

static bool is_java_library(const char *name)
{
	static const char *const prefixes[] = {
		"java.util.concurrent.locks.",
		"java.util.concurrent.ForkJoinPool.unmanagedBlock",
		"java.util.concurrent.ForkJoinPool.managedBlock",
		"java.lang.Thread.",
		"java.lang.Object.",
		"java.io.",
		"java.net.",
		"jdk.internal.",
		"sun.nio.",
		NULL,
	};

	return starts_with_any(name, prefixes);
}

static bool is_python_library(const char *name)
{
	static const char *const endings[] = { "(threading.py)", "(queue.py)", "(selectors.py)",
					       "(socket.py)",	 "(ssl.py)",   NULL };
	const char *file = strrchr(name, '(');

	return file && starts_with_any(file, endings);
}

enum layer layer_of(const struct profile *profile, const struct frame *frame,
		    struct frame_line line)
{
	const char *name = profile_string(profile, line.function);
	const char *binary =
		lbasename(profile_string(profile, profile->binaries[frame->key.binary].path));

	switch (frame->key.kind) {
	case FRAME_KERNEL:
		return LAYER_SYSTEM;
	case FRAME_JAVA:
		return is_java_library(name) ? LAYER_RUNTIME : LAYER_PROGRAM;
	case FRAME_PYTHON:
		return is_python_library(name) ? LAYER_RUNTIME : LAYER_PROGRAM;
	case FRAME_NATIVE:
		if (is_in_libc(binary))
			return LAYER_SYSTEM;
		return is_in_runtime(binary) || is_native_library(name) ? LAYER_RUNTIME
									: LAYER_PROGRAM;
	case FRAME_TRUNCATED:
		return LAYER_RUNTIME;
	default:
		return LAYER_PROGRAM;
	}
}

static bool is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

/* As a word of a snake_case or CamelCase name, so "lock" is not in "block" or "unlock". */
static bool has_word(const char *name, const char *word)
{
	for (const char *at = name; (at = strcasestr(at, word)); at++) {
		bool starts = at == name || !is_lower(*at) || at[-1] == '_' || at[-1] == ':' ||
			      at[-1] == '.';

		if (starts && !is_lower(at[strlen(word)]))
			return true;
	}
	return false;
}

bool name_takes_lock(const char *name)
{
	/* CPython builds its queues and events on locks. */
	if (!strcasestr(name, "lock") || strstr(name, "Py"))
		return false;

	/* A class such as LockSupport or Mutex also serves for waiting on conditions. */
	AUTO_FREE char *bare = name_bare(name);
	const char *method = bare + strlen(bare);
	while (method > bare && method[-1] != ':' && method[-1] != '.')
		method--;
	return has_word(method, "lock");
}

bool name_polls(const char *name)
{
	static const char *const prefixes[] = { "epoll_wait", "epoll_pwait", NULL };

	return starts_with_any(name, prefixes);
}
