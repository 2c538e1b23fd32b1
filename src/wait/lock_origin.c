/* Which function made a futex call. Only the C library's have a layout that we know. */
#include "probe.h"

#include "base/containers.h"
#include "base/text.h"

#include <elf.h>
#include <string.h>

/* From the system call up to pthread_cond_wait taking its mutex again, musl has six frames. */
enum { FRAMES_SEARCHED = 8 };

struct origin_entry {
	uint64_t key;
	enum lock_origin value;
};

struct known_function {
	const char *name;
	enum lock_origin origin;
};

/* The starts of names, after any underscores. */
static const struct known_function libc_functions[] = {
	{ "pthread_mutex_", FROM_MUTEX },    { "mtx_", FROM_MUTEX },
	{ "pthread_rwlock_", FROM_RWLOCK },  { "pthread_cond_", FROM_CONDITION },
	{ "cnd_", FROM_CONDITION },	     { "sem_wait", FROM_SEMAPHORE },
	{ "sem_timedwait", FROM_SEMAPHORE }, { "sem_clockwait", FROM_SEMAPHORE },
	{ "new_sem_wait", FROM_SEMAPHORE },  { "pthread_join", FROM_JOIN },
	{ "pthread_timedjoin", FROM_JOIN },  { "pthread_clockjoin", FROM_JOIN },
	{ "thrd_join", FROM_JOIN },	     { "lll_lock_wait_private", FROM_INTERNAL },
	{ "lockfile", FROM_INTERNAL },	     { "pthread_barrier_", FROM_RAW },
	{ "pthread_once", FROM_RAW },
};

/* Parts of names: Rust's as they are mangled, and Go's. */
static const struct known_function other_functions[] = {
	{ "14lock_contended", FROM_RAW_MUTEX },	  { "14read_contended", FROM_RAW_RWLOCK },
	{ "15write_contended", FROM_RAW_RWLOCK }, { "7Condvar", FROM_RAW_CONDITION },
	{ "runtime.lock2", FROM_RAW_MUTEX },
};

static bool is_libc(const char *path)
{
	static const char *const names[] = { "libc.so", "libc-2.",   "libpthread",
					     "ld-musl", "libc.musl", NULL };

	return starts_with_any(basename(path), names);
}

static bool is_static(struct address_space *space)
{
	size_t count;
	const struct mapping *mappings = address_space_mappings(space, &count);

	while (count--)
		if (mappings[count].executable && is_libc(mappings[count].path))
			return false;
	return true;
}

static const char *function_name(const struct backtrace_frame *frame)
{
	struct symbol symbol;

	if (frame->named || !frame->binary ||
	    !binary_function_at(frame->binary, frame->file_vaddr, &symbol))
		return "";
	return symbol.name;
}

static enum lock_origin raw_origin(const struct backtrace_frame *frames, size_t count)
{
	for (size_t depth = 0; depth < MIN(count, 4U); depth++) {
		const char *name = function_name(&frames[depth]);

		for (size_t i = 0; i < ARRAY_SIZE(other_functions); i++)
			if (strstr(name, other_functions[i].name))
				return other_functions[i].origin;
	}
	return FROM_RAW;
}

static enum lock_origin libc_origin(const struct backtrace_frame *frames, size_t count)
{
	for (size_t depth = 0; depth < count && frames[depth].binary == frames->binary; depth++) {
		const char *name = without_prefix(function_name(&frames[depth]), "__GI_");

		name += strspn(name, "_");
		for (size_t i = 0; i < ARRAY_SIZE(libc_functions); i++)
			if (starts_with(name, libc_functions[i].name))
				return libc_functions[i].origin;
	}
	return FROM_LIBC;
}

/*
 * Recognises syscall(2) without its name: just enough instructions to move seven arguments, none of
 * which mentions the call's number. The library's own functions load it as a constant.
 */
static bool is_general_wrapper(const struct arch *arch, const struct backtrace_frame *frame,
			       int64_t number)
{
	enum { SHORTEST = 40, LONGEST = 96, MOV_TO_X8 = 0xd2800008, IMMEDIATE_SHIFT = 5 };
	uint32_t constant = (uint32_t)number;
	uint64_t start, end;
	size_t available;

	if (number < 0 || !binary_function_range(frame->binary, frame->file_vaddr, &start, &end) ||
	    end - start < SHORTEST || end - start > LONGEST)
		return false;
	if (arch->elf_machine == EM_AARCH64)
		constant = MOV_TO_X8 | constant << IMMEDIATE_SHIFT;

	const uint8_t *code = binary_bytes(frame->binary, start, &available);
	return code && !memmem(code, MIN(available, end - start), &constant, sizeof constant);
}

static enum lock_origin find_origin(const struct target *target, const struct backtrace *trace,
				    const struct call *call)
{
	const struct backtrace_frame *frames = trace->frames;
	size_t count = MIN(arrlenu(frames), (size_t)FRAMES_SEARCHED);
	struct go_frame go;

	/* 32-bit programs enter the kernel through the vDSO. */
	if (count && frames->binary && !strcmp(binary_path(frames->binary), "[vdso]"))
		frames++, count--;
	if (!count || !frames->binary)
		return FROM_RAW;

	const char *leaf = function_name(frames);
	bool in_libc = is_libc(binary_path(frames->binary));
	if (!strcmp(leaf, "syscall") || binary_go_frame(frames->binary, frames->file_vaddr, &go) ||
	    (!in_libc && !is_static(target->space)))
		return raw_origin(frames, count);

	enum lock_origin origin = libc_origin(frames, count);
	if (origin != FROM_LIBC || in_libc)
		return origin;
	/* In a static program, names that are not the library's are the program's own. */
	if (*leaf && trace->end == UNWIND_COMPLETE)
		return raw_origin(frames, count);
	return is_general_wrapper(target->arch, frames, call->raw.number) ? FROM_WRAPPER
									  : FROM_LIBC;
}

enum lock_origin lock_origin_find(struct wait_probe *probe, const struct backtrace *trace,
				  uint64_t site, const struct call *call)
{
	const struct origin_entry *known = hmgetp_null(probe->origins, site);
	if (known)
		return known->value;

	enum lock_origin origin = find_origin(probe->target, trace, call);
	hmput(probe->origins, site, origin);
	return origin;
}

void lock_origins_forget(struct wait_probe *probe)
{
	hmfree(probe->origins);
}
