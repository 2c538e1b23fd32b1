#include "words.h"

#include "base/alloc.h"

char *group_name(const struct profile *profile, thread_id thread, enum report_group grouping)
{
	const char *name = profile_string(profile, profile->threads[thread].name);

	return grouping == GROUP_POOL ? pool_name(name)
				      : xstrdup(grouping == GROUP_ALL ? "all" : name);
}

uint64_t sample_length_ns(const struct profile_header *header)
{
	return header->is_dump ? 0 : mean_round_ns(header);
}

const char *state_word(uint64_t state)
{
	return state < STATE_COUNT ? thread_state_name((enum thread_state)state) : NULL;
}

const char *wait_kind_word(uint64_t kind)
{
	return kind < WAIT_KIND_COUNT ? wait_kind_name((enum wait_kind)kind) : NULL;
}

const char *wait_owner_word(uint64_t owner)
{
	static const char *const words[] = {
		[OWNER_NONE] = "none",	     [OWNER_UNRECORDED] = "unrecorded",
		[OWNER_READERS] = "readers", [OWNER_THREAD] = "thread",
		[OWNER_PROCESS] = "process", [OWNER_EXITED] = "exited",
	};

	return owner < ARRAY_SIZE(words) ? words[owner] : NULL;
}

const char *frame_kind_word(uint64_t kind)
{
	static const char *const words[] = {
		[FRAME_NATIVE] = "native",	 [FRAME_KERNEL] = "kernel", [FRAME_JAVA] = "java",
		[FRAME_PYTHON] = "python",	 [FRAME_JS] = "js",	    [FRAME_JIT] = "jit",
		[FRAME_TRUNCATED] = "truncated",
	};

	return kind < ARRAY_SIZE(words) ? words[kind] : NULL;
}
