/*
 * The smallest JIT: it blocks beneath two generated functions, at 0x10000000 and 0x10000040,
 * for the test to name. `generated jitdump` names them itself, in a jitdump.
 */
#include "target.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { FUNCTION_BYTES = 64 };

/* It keeps a frame pointer, and calls its first argument with the second as the first. */
#if defined(__x86_64__)
static const uint8_t relay[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0x89, 0xf8,
				 0x48, 0x89, 0xf7, 0xff, 0xd0, 0x5d, 0xc3 };
#else
static const uint32_t relay[] = { 0xa9bf7bfd, 0x910003fd, 0xaa0003e9, 0xaa0103e0,
				  0xd63f0120, 0xa8c17bfd, 0xd65f03c0 };
#endif

static FRAME void leaf(void)
{
	ready();
	block();
}

static void write_load(int fd, const char *code, const char name[16])
{
	struct {
		uint32_t id, size;
		uint64_t time, thread, mapped, address, code_size, index;
		char name[16], code[FUNCTION_BYTES];
	} record = { .size = sizeof record,
		     .address = (uintptr_t)code,
		     .code_size = FUNCTION_BYTES };

	strcpy(record.name, name); /* NOLINT(*.strcpy) */
	CHECK(write(fd, &record, sizeof record) == sizeof record);
}

static void write_jitdump(const char *code)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof header };
	char path[32];

	snprintf(path, sizeof path, "jit-%d.dump", getpid());

	int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
	CHECK(write(fd, header, sizeof header) == sizeof header);
	CHECK(mmap(NULL, sizeof header, PROT_READ, MAP_PRIVATE, fd, 0) != MAP_FAILED);
	write_load(fd, code, (char[16]){ "dumped_outer" });
	write_load(fd, code + FUNCTION_BYTES, (char[16]){ "dumped_inner" });
}

int main(int count, char **arguments)
{
	/* A fixed address, so that tests can spell it. */
	char *code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	CHECK(code != MAP_FAILED);
	memcpy(code, relay, sizeof relay);
	memcpy(code + FUNCTION_BYTES, relay, sizeof relay);
	__builtin___clear_cache(code, code + 4096);
	if (count > 1 && !strcmp(arguments[1], "jitdump"))
		write_jitdump(code);
	((void (*)(void *, void (*)(void)))code)(code + FUNCTION_BYTES, leaf);
	NO_TAIL_CALL();
	return 0;
}
