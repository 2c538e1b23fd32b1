/*
 * Mangled names refer back to their own parts, so a few hundred bytes can stand for gigabytes, and
 * libiberty sets no bound on its time or memory. Ordinary names are demangled here with a bound on
 * the output. Those that could get round it are demangled in a child process with a timer.
 */
#include "binary/demangle.h"

#include "base/alloc.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
	/* Heavy templates, such as Boost.Asio's, come to some kilobytes. */
	MAX_DEMANGLED_SIZE = 32 * 1024,
	/* libiberty's own limit for C++, which keeps its use of the stack small. */
	MAX_TAME_LENGTH = 1024,
	/* Every three references can triple the work, so these make it at most 6,561 times. */
	MAX_TAME_REFERENCES = 24,
	/* D's references cost memory as well as time. */
	MAX_TAME_D_REFERENCES = 12,
	/* Real names take well under a millisecond. */
	CHILD_CPU_LIMIT_US = 20 * 1000,
};

struct output {
	jmp_buf overflow;
	bool is_complete;
	size_t size;
	char text[MAX_DEMANGLED_SIZE];
};

/* The demanglers that call this hold no heap memory while they print, so they can be left. */
static void append(const char *text, size_t size, void *context)
{
	struct output *output = context;

	if (size > sizeof output->text - output->size)
		longjmp(output->overflow, 1);
	if (size) /* Rust's demangler gives NULL for an empty identifier. */
		memcpy(output->text + output->size, text, size);
	output->size += size;
}

static void run_demanglers(const char *name, int options, struct output *output)
{
	output->is_complete = false;
	output->size = 0;
	if (name[1] == 'D') {
		AUTO_FREE char *text = dlang_demangle(name, options);

		output->is_complete = text && strlen(text) <= sizeof output->text;
		if (output->is_complete)
			append(text, strlen(text), output);
	} else if (!setjmp(output->overflow)) {
		/* Rust's older names are also valid C++, so it goes first. */
		output->is_complete = rust_demangle_callback(name, options, append, output);
		if (output->is_complete)
			return;
		output->size = 0;
		output->is_complete = cplus_demangle_v3_callback(name, options, append, output);
	}
}

static char *output_text(const struct output *output)
{
	return output->is_complete && output->size ? xstrndup(output->text, output->size) : NULL;
}

static char *demangle_here(const char *name)
{
	struct output output;

	run_demanglers(name, DMGL_PARAMS | DMGL_ANSI, &output);
	return output_text(&output);
}

static void limit_child(void)
{
	sigset_t timer_signal;

	prctl(PR_SET_DUMPABLE, 0);
	signal(SIGPROF, SIG_DFL);
	sigemptyset(&timer_signal);
	sigaddset(&timer_signal, SIGPROF);
	sigprocmask(SIG_UNBLOCK, &timer_signal, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = CHILD_CPU_LIMIT_US }, NULL);
}

static char *demangle_in_child(const char *name)
{
	struct output *output = mmap(NULL, sizeof *output, PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (output == MAP_FAILED)
		return NULL;

	pid_t child = fork();
	if (child == 0) {
		limit_child();
		run_demanglers(name, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, output);
		_exit(0);
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));

	char *text = output_text(output);
	munmap(output, sizeof *output);
	return text;
}

/* How often `letter` comes before any of `digits` and then `end`. It may count too many. */
static size_t count_references(const char *name, char letter, const char *digits, const char *end)
{
	size_t count = 0;

	for (; (name = strchr(name, letter)); name++)
		count += starts_with(name + 1 + strspn(name + 1, digits), end);
	return count;
}

/* Whether the work on a name is bounded, either by itself or by the output that it makes. */
static bool is_tame(const char *name)
{
	if (strlen(name) > MAX_TAME_LENGTH)
		return false;
	if (name[1] == 'D')
		return count_references(name, 'Q', "", "") <= MAX_TAME_D_REFERENCES;
	/* Rust counts through the lifetimes that a G binds, even where it prints nothing. */
	if (name[1] == 'R')
		return !strstr(name, "FG") && !strstr(name, "DG");
	/* C++ searches a whole type for a parameter pack before it prints any of it. */
	return !(strstr(name, "Dp") || strstr(name, "sp") || strstr(name, "sZ") ||
		 strstr(name, "sP")) ||
	       count_references(name, 'S', "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", "_") <=
		       MAX_TAME_REFERENCES;
}

static bool is_clone_mark(const char *word, size_t length)
{
	static const char *const marks[] = { "cold",	   "constprop", "isra",	 "llvm",
					     "localalias", "lto_priv",	"part",	 "specialized",
					     "warm",	   "__part",	"__uniq" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (strlen(marks[i]) == length && strncmp(word, marks[i], length) == 0)
			return true;
	return false;
}

/* Cuts "f.isra.0.cold" to "f". */
static void cut_clone_marks(char *name)
{
	for (char *end = name + strlen(name), *dot;
	     (dot = memrchr(name, '.', (size_t)(end - name))) && dot != name; end = dot) {
		if (is_clone_mark(dot + 1, (size_t)(end - dot - 1)))
			*dot = '\0';
		else if (!isdigit((unsigned char)dot[1]))
			return;
	}
}

char *demangle(const char *symbol)
{
	/* glibc calls its own functions by these names, which is all that DWARF knows of them. */
	symbol = without_prefix(symbol, "__GI_");

	AUTO_FREE char *name = xstrndup(symbol, strcspn(symbol, "@") ?: strlen(symbol));
	char *demangled = NULL;

	cut_clone_marks(name);
	if (name[0] == '_' && name[1] && strchr("ZRD", name[1]))
		demangled = is_tame(name) ? demangle_here(name) : demangle_in_child(name);
	return demangled ?: TAKE(name);
}
