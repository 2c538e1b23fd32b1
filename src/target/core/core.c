#include "contents.h"

#include "base/clock.h"
#include "base/containers.h"
#include "binary/layout.h"
#include "target/thread_descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

/* The file is read, not mapped: it may be huge, and may shrink. A walk stays on few pages. */
enum { PAGE = 4096, CACHED_PAGES = 64 };

struct inner_tid {
	pid_t key, value;
};

struct core_file {
	struct core core;
	int fd;
	Elf *elf;
	struct core_contents contents;
	struct inner_tid *inner_tids; /* An stb_ds map. */
	bool locating;		      /* The address space reads memory too. */
	struct page {
		uint64_t offset;
		size_t size;
		uint8_t bytes[PAGE];
	} pages[CACHED_PAGES];
};

static size_t read_dumped(struct core_file *file, uint64_t offset, void *buffer, size_t size)
{
	struct page *page = &file->pages[offset / PAGE % CACHED_PAGES];
	size_t within = offset % PAGE;

	if (!page->size || page->offset != offset - within) {
		page->offset = offset - within;

		ssize_t count = pread(file->fd, page->bytes, PAGE, (off_t)page->offset);
		page->size = (size_t)MAX(count, 0);
	}
	size = within < page->size ? MIN(size, page->size - within) : 0;
	memcpy(buffer, page->bytes + within, size);
	return size;
}

/* Code and constants are left out of a core, since their file has them. */
static size_t read_binary(struct core_file *file, uint64_t address, void *buffer, size_t size)
{
	struct location location;
	const uint8_t *bytes = NULL;
	size_t available;

	if (file->locating || !file->core.target.space)
		return 0;
	file->locating = true;
	if (address_space_locate(file->core.target.space, address, &location) && location.binary)
		bytes = binary_bytes(location.binary, location.file_vaddr, &available);
	file->locating = false;
	if (!bytes)
		return 0;
	size = MIN(MIN(size, available), PAGE - address % PAGE);
	memcpy(buffer, bytes, size);
	return size;
}

static size_t read_piece(struct core_file *file, uint64_t address, void *buffer, size_t size)
{
	const struct core_segment *segment = core_contents_segment(&file->contents, address);
	uint64_t within = segment ? address - segment->start : 0;

	if (segment && within < segment->file_size)
		return read_dumped(file, segment->file_offset + within, buffer,
				   MIN(size, segment->file_size - within));
	return segment && segment->flags & PF_W ? 0 : read_binary(file, address, buffer, size);
}

static size_t read_memory(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	size_t done = 0, count;

	while (done < size && (count = read_piece((struct core_file *)memory, address + done,
						  (uint8_t *)buffer + done, size - done)))
		done += count;
	return done;
}

/* systemd-coredump, for one, stores cores compressed. */
static bool check_not_packed(int fd, struct error *error)
{
	static const struct {
		const char *magic, *remedy;
	} formats[] = {
		{ "\x28\xb5\x2f\xfd", "unzstd" },
		{ "\x04\x22\x4d\x18", "unlz4" },
		{ "\xfd\x37zXZ", "unxz" },
		{ "\x1f\x8b", "gunzip" },
		{ "BZh", "bunzip2" },
		{ "ProblemType:", "apport-unpack" },
	};
	char head[16] = "";

	if (pread(fd, head, sizeof head, 0) < 0)
		return error_set(error, "cannot be read: %s", strerror(errno));
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!memcmp(head, formats[i].magic, strlen(formats[i].magic)))
			return error_set(error, "is compressed: unpack it first, with %s",
					 formats[i].remedy);
	return true;
}

static bool read_contents(struct core_file *file, const char *path, struct error *error)
{
	struct stat status;

	file->fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (file->fd < 0 || fstat(file->fd, &status) < 0)
		return error_set(error, "cannot be opened: %s", strerror(errno));
	if (!S_ISREG(status.st_mode))
		return error_set(error, "is not a regular file, as a core file must be");
	if (!status.st_size)
		return error_set(error, "is empty");
	if (!check_not_packed(file->fd, error))
		return false;
	file->core.size = (uint64_t)status.st_size;
	file->core.written_unix_ns = (uint64_t)status.st_mtime * NS_PER_S;
	elf_version(EV_CURRENT);
	file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	return core_contents_parse(&file->contents, file->elf, file->core.size, error);
}

/* gdb takes the name from argv[0], where a program may have put its arguments. */
static char *program_name(const struct core_contents *contents)
{
	if (!contents->by_debugger)
		return xstrdup(contents->name);
	array_for_each(file, contents->files)
		if (file->start <= contents->entry && contents->entry < file->end)
			return xstrdup(basename(file->path));
	return xstrndup(contents->name, strcspn(contents->name, " "));
}

/* gdb leaves out the permissions of what it does not dump. The binary's own headers have them. */
static void mark_code(struct core_file *file, struct mapping *mappings, size_t first)
{
	/* A binary has a handful of mappings. This bounds the time that a corrupt file takes. */
	enum { MOST_MAPPINGS = 256 };
	size_t last = MIN(arrlenu(mappings), first + MOST_MAPPINGS);
	uint8_t head[ELF_HEAD_SIZE];
	struct elf_layout layout;

	if (!memory_read(&file->core.target.memory, mappings[first].start, head, sizeof head) ||
	    !elf_layout_parse(&layout, head, sizeof head))
		return;
	array_for_each(load, layout.loads) {
		uint64_t start = mappings[first].start + load->file_vaddr -
				 (layout.loads->file_vaddr - layout.loads->file_offset);

		for (size_t i = first;
		     load->executable && i < last && mappings[i].start < start + load->file_size;
		     i++)
			mappings[i].executable |= mappings[i].end > start &&
						  !strcmp(mappings[i].path, mappings[first].path);
	}
	elf_layout_deinit(&layout);
}

static struct address_space *create_space(struct core_file *file, struct binary_set *binaries)
{
	AUTO_ARRAY struct mapping *mappings = core_contents_mappings(&file->contents);

	for (size_t i = 0; file->contents.by_debugger && i < arrlenu(mappings); i++)
		if (mapping_has_file(&mappings[i]) && !mappings[i].file_offset)
			mark_code(file, mappings, i);
	return address_space_create_fixed(&file->core.target, binaries, mappings,
					  arrlenu(mappings));
}

static void add_thread(struct core_file *file, const struct thread_status *status)
{
	struct target *target = &file->core.target;
	const struct arch *arch = target->arch;
	struct core_thread thread = status->thread;

	if (arch->syscall_from_code)
		arch->syscall_from_code(&target->memory, &thread.registers, &thread.syscall);
	/* A call that was cut short has no result yet, or a count. One that gave 0 was over. */
	else if (!thread.registers.value[arch->result_register])
		thread.syscall.number = -1;
	if (file->contents.by_debugger)
		thread.inner_tid =
			thread_pointer_tid(&target->memory, arch, status->thread_pointer);
	thread.inner_tid = thread.inner_tid ?: thread.tid;
	if (thread.tid == target->pid)
		target->inner_pid = thread.inner_tid;
	hmput(file->inner_tids, thread.tid, thread.inner_tid);
	arrput(file->core.threads, thread);
}

struct core *core_open(const char *path, struct binary_set *binaries, struct error *error)
{
	struct core_file *file = XCNEW(struct core_file);
	const struct core_contents *contents = &file->contents;
	struct core *core = &file->core;

	if (!read_contents(file, path, error)) {
		error_set(error, "%s %s", path, error->message);
		core_close(core);
		return NULL;
	}

	pid_t pid = contents->pid ?: contents->threads->thread.tid;
	core->target = (struct target){
		.memory.read = read_memory,
		.arch = contents->arch,
		.pid = pid,
		.reader_tid = pid,
		.proc_fd = -1,
		.inner_pid = pid,
		.entry = contents->entry,
	};
	core->target.space = create_space(file, binaries);
	core->name = program_name(contents);
	core->parent_pid = contents->parent_pid;
	core->signal = contents->by_debugger ? 0 : contents->signal;
	core->full_size = contents->full_size;
	array_for_each(status, contents->threads)
		add_thread(file, status);
	return core;
}

void core_close(struct core *core)
{
	struct core_file *file = (struct core_file *)core;

	address_space_destroy(core->target.space);
	hmfree(file->inner_tids);
	arrfree(core->threads);
	free(core->name);
	core_contents_deinit(&file->contents);
	elf_end(file->elf);
	close_pointee(&file->fd);
	free(file);
}

pid_t core_inner_tid(const struct core *core, pid_t tid)
{
	return hmget(((struct core_file *)core)->inner_tids, tid);
}
