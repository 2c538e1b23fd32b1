/* The program that a live process runs: its memory, its CPU, and noticing an exec. */
#include "target/process.h"

#include "base/bytes.h"
#include "base/containers.h"
#include "base/file.h"
#include "refusal.h"
#include "target/address_space.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

size_t remote_read(pid_t tid, uint64_t address, void *buffer, size_t size)
{
	struct iovec local = { buffer, size }, remote = { (void *)(uintptr_t)address, size };
	ssize_t count = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	/* Sandboxes filter the call out, and leave the file. */
	if (count < 0 && (errno == ENOSYS || errno == EPERM || errno == EACCES)) {
		char path[32];

		snprintf(path, sizeof path, "/proc/%d/mem", tid);
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
		count = fd < 0 ? -1 : pread(fd, buffer, size, (off_t)address);
	}
	return count < 0 ? 0 : (size_t)count;
}

static size_t read_memory(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	struct process *process = (struct process *)memory;

	process->reads++;
	return remote_read(process->target.reader_tid, address, buffer, size);
}

static bool is_alive(const struct process *process, pid_t tid)
{
	struct task_stat stat;

	return process_read_stat(process, tid, &stat) && !task_has_exited(&stat);
}

/* The main thread, or failing that the oldest, which is the likeliest to last. */
static pid_t choose_reader(const struct process *process)
{
	AUTO_ARRAY pid_t *tids = NULL;

	if (is_alive(process, process->target.pid))
		return process->target.pid;
	process_list_threads(process, &tids);
	array_for_each(tid, tids)
		if (is_alive(process, *tid))
			return *tid;
	return 0;
}

static bool read_machine(int proc_fd, uint16_t *machine)
{
	AUTO_CLOSE int fd = openat(proc_fd, "exe", O_RDONLY | O_CLOEXEC);

	/* The field is at the same offset in both classes. */
	return fd >= 0 && pread(fd, machine, sizeof *machine, offsetof(Elf64_Ehdr, e_machine)) ==
				  sizeof *machine;
}

static bool read_auxv(struct process *process)
{
	size_t word = process->target.arch->word_size, size = 0;
	AUTO_FREE char *auxv = file_read_at(process->target.proc_fd, "auxv", &size);
	struct bytes pairs = { (const uint8_t *)auxv, size };
	uint64_t type, value;

	process->mark_address = 0;
	while (bytes_take_uint(&pairs, word, &type) && bytes_take_uint(&pairs, word, &value)) {
		if (type == AT_ENTRY)
			process->target.entry = value;
		else if (type == AT_RANDOM)
			process->mark_address = value;
	}
	return process->mark_address;
}

/* Why a step of loading failed, from its errno. */
static enum image_result failure(const struct process *process, struct error *error)
{
	pid_t tid = process->target.reader_tid;

	/* The files of a thread that is exiting belong to root, so it too gives EACCES. */
	if ((errno != EACCES && errno != EPERM) || !is_alive(process, tid))
		return IMAGE_ABSENT;

	struct access_facts facts = access_facts_gather(process->target.proc_fd);
	if (!facts.has_memory)
		return IMAGE_ABSENT;
	refusal_explain(&facts, process->target.pid, error);
	return IMAGE_REFUSED;
}

enum image_result process_load_image(struct process *process, struct binary_set *binaries,
				     struct error *error)
{
	struct target *target = &process->target;
	uint16_t machine;

	process_drop_image(process);
	if (!(target->reader_tid = choose_reader(process)))
		return IMAGE_ABSENT;

	AUTO_FREE char *folder = xasprintf("/proc/%d", target->reader_tid);
	target->proc_fd = target->reader_tid == target->pid
				  ? process->folder_fd
				  : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	target->memory.read = read_memory;
	errno = 0;

	AUTO_FREE char *status = file_read_at(target->proc_fd, "status", NULL);
	if (!status || !read_machine(target->proc_fd, &machine))
		return failure(process, error);
	const struct arch *arch = arch_for_machine(machine);
	if (!arch) {
		error_set(error, "process %d is for an unsupported CPU (ELF machine %u)",
			  target->pid, machine);
		return IMAGE_REFUSED;
	}
	target->arch = arch;
	if (!read_auxv(process) ||
	    !memory_read(&target->memory, process->mark_address, process->mark, IMAGE_MARK_SIZE))
		return failure(process, error);

	target->uid = (uid_t)strtoul(proc_field(status, "Uid"), NULL, 10);
	target->inner_pid = proc_innermost_id(status, "NStgid", target->pid);
	target->space = address_space_create(target, binaries);
	return IMAGE_LOADED;
}

void process_drop_image(struct process *process)
{
	struct target *target = &process->target;

	if (target->space)
		address_space_destroy(target->space);
	if (target->proc_fd != process->folder_fd)
		close_pointee(&target->proc_fd);
	target->space = NULL;
	target->proc_fd = -1;
}

bool process_image_holds(struct process *process)
{
	uint8_t mark[IMAGE_MARK_SIZE];

	return memory_read(&process->target.memory, process->mark_address, mark, sizeof mark) &&
	       !memcmp(mark, process->mark, sizeof mark);
}
