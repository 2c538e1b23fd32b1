/*
 * Link with chain.c: moves the program's code onto anonymous memory, as servers do to get huge
 * pages. With -DMEMFD it goes onto a file of its own, as with hugetlbfs.
 */
#include "target.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

static void move(uintptr_t start, size_t size)
{
	int fd = -1, flags = MAP_PRIVATE | MAP_ANONYMOUS;

#ifdef MEMFD
	fd = memfd_create("huge", 0);
	flags = MAP_SHARED;
	CHECK(ftruncate(fd, (off_t)size) == 0);
#endif
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
	CHECK(copy != MAP_FAILED);
	memcpy(copy, (void *)start, size);
	CHECK(mprotect(copy, size, PROT_READ | PROT_EXEC) == 0);
	CHECK(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED);
}

static int move_code(struct dl_phdr_info *program, size_t size, void *unused)
{
	(void)size, (void)unused;
	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &program->dlpi_phdr[i];
		uintptr_t start = program->dlpi_addr + header->p_vaddr;
		uintptr_t slack = start % (uintptr_t)getpagesize();

		if (header->p_type == PT_LOAD && header->p_flags & PF_X)
			move(start - slack, header->p_memsz + slack);
	}
	return 1;
}

static __attribute__((constructor)) void move_own_code(void)
{
	dl_iterate_phdr(move_code, NULL);
}
