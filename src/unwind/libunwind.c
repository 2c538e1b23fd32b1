#include "libunwind.h"

#include "base/containers.h"

#include <libunwind-ptrace.h>
#include <string.h>
#include <sys/stat.h>

/* libunwind numbers the general registers as DWARF does. */
#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#else
#define OWN_MACHINE EM_NONE
#endif

/* What was at an address when libunwind cached its rule. */
struct cached {
	uint64_t key;
	struct binary *binary;
	uint64_t file_vaddr;
	bool is_usable;
};

struct libunwind {
	unw_addr_space_t space;
	struct cached *cached; /* An stb_ds map. */
};

struct request {
	const struct snapshot *snapshot;
	const struct unwind_cursor *cursor;
	const struct location *location;
};

/*
 * Set only during a step. The accessors cannot take it as their argument, since
 * _UPT_find_proc_info calls them with its own handle.
 */
static _Thread_local const struct request *current;

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info,
			  int need_unwind_info, void *handle)
{
	int status = _UPT_find_proc_info(space, pc, info, need_unwind_info, handle);

	/* On hearing that there is no CFI, libunwind would guess. */
	return status == -UNW_ENOINFO ? -UNW_EINVAL : status;
}

/* It reads the CFI from the target's memory, which a snapshot need not hold. */
static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes,
		      void *handle)
{
	const struct location *location = current->location;
	uint64_t bias = current->cursor->registers.pc - location->file_vaddr;
	size_t available;
	const uint8_t *bytes = binary_bytes(location->binary, address - bias, &available);

	(void)space, (void)handle;
	if (writes)
		return -UNW_EINVAL;
	if (!bytes)
		return memory_read(current->snapshot->memory, address, value, sizeof(*value))
			       ? 0
			       : -UNW_EINVAL;
	*value = 0;
	memcpy(value, bytes, MIN(available, sizeof(*value)));
	return 0;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int writes,
		      void *handle)
{
	const struct unwind_cursor *cursor = current->cursor;
	bool is_pc = number == UNW_REG_IP;

	(void)space, (void)handle;
#ifdef __aarch64__
	is_pc = number == UNW_AARCH64_PC; /* There, UNW_REG_IP is the link register. */
	/* Whenever CFI fails it, it would guess that the link register leads to the caller. */
	if (number == UNW_AARCH64_X30)
		return -UNW_EBADREG;
#endif
	if (writes || !(is_pc || registers_has(&cursor->registers, (unsigned)number)))
		return -UNW_EBADREG;
	/* Each frame is its first, whose address it does not take for a return address. */
	*value = is_pc ? cursor->registers.pc - cursor->is_return_address
		       : cursor->registers.value[number];
	return 0;
}

static int no_dynamic_info(unw_addr_space_t space, unw_word_t *address, void *handle)
{
	(void)space, (void)address, (void)handle;
	return -UNW_ENOINFO;
}

struct libunwind *libunwind_create(void)
{
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = _UPT_put_unwind_info,
		.get_dyn_info_list_addr = no_dynamic_info,
		.access_mem = access_mem,
		.access_reg = access_reg,
	};
	unw_addr_space_t space = unw_create_addr_space(&accessors, 0);

	if (!space)
		return NULL;
	unw_set_caching_policy(space, UNW_CACHE_GLOBAL);

	struct libunwind *backend = XCNEW(struct libunwind);

	backend->space = space;
	return backend;
}

void libunwind_destroy(struct libunwind *backend)
{
	if (!backend)
		return;
	unw_destroy_addr_space(backend->space);
	hmfree(backend->cached);
	free(backend);
}

/* libunwind opens a file by its path, where there may by now be another, or a FIFO. */
static bool is_at_its_path(const struct mapping *mapping)
{
	struct stat status;

	return !stat(mapping->path, &status) && S_ISREG(status.st_mode) &&
	       status.st_ino == mapping->inode;
}

/* Its cache goes by address alone, so it must forget when other code turns up at one. */
static struct cached *look_up(struct libunwind *backend, uint64_t pc,
			      const struct location *location)
{
	struct cached *cached = hmgetp_null(backend->cached, pc);

	if (cached && cached->binary == location->binary &&
	    cached->file_vaddr == location->file_vaddr)
		return cached;
	if (cached) {
		unw_flush_cache(backend->space, 0, 0);
		hmfree(backend->cached);
	}
	hmputs(backend->cached, ((struct cached){ pc, location->binary, location->file_vaddr,
						  is_at_its_path(location->mapping) }));
	return hmgetp(backend->cached, pc);
}

static bool step(unw_addr_space_t space, void *handle, uint32_t wanted, struct registers *caller)
{
	unw_cursor_t cursor;
	unw_word_t value;

	if (unw_init_remote(&cursor, space, handle) || unw_step(&cursor) <= 0 ||
	    unw_get_reg(&cursor, UNW_REG_IP, &value))
		return false;
	caller->pc = value & current->snapshot->arch->code_mask;
	for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++) {
		if (!(wanted >> i & 1))
			continue;
		/* After a pop, CFI still names the slot, which a running thread's copy lacks. */
		if (!unw_get_reg(&cursor, (int)i, &value))
			registers_set(caller, i, value);
		else if (registers_has(&current->cursor->registers, i))
			return false;
	}
	return true;
}

bool libunwind_leave(struct libunwind *backend, const struct snapshot *snapshot,
		     const struct location *location, struct unwind_cursor *cursor)
{
	const struct arch *arch = snapshot->arch;
	struct request request = { snapshot, cursor, location };
	struct registers caller = { 0 };
	uint64_t pc = cursor->registers.pc - cursor->is_return_address;

	if (arch->elf_machine != OWN_MACHINE || !look_up(backend, pc, location)->is_usable)
		return false;

	void *handle = _UPT_create(snapshot->tid);

	if (!handle)
		return false;
	current = &request;

	bool stepped = step(backend->space, handle,
			    arch->callee_saved | UINT32_C(1) << arch->sp_register, &caller);

	current = NULL;
	_UPT_destroy(handle);
	if (stepped)
		*cursor = (struct unwind_cursor){ caller, true };
	return stepped;
}
