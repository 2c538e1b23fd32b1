/* Blocks under hand-written x86-64 functions, each with another kind of rule, or none. */
#include "target.h"

#include "chain.h"

#include <string.h>
#include <sys/mman.h>

void by_expression(void), by_register(void), without_cfi(void), never_established(void);

__asm__(".text\n"
	/* As OpenSSL does: sp is realigned, and the old one kept on the stack. */
	".type by_expression, @function\n"
	"by_expression: .cfi_startproc\n"
	"	mov %rsp, %rax\n"
	"	sub $200, %rsp\n"
	"	and $-64, %rsp\n"
	"	mov %rax, 8(%rsp)\n"
	"	.cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n" /* CFA = *(sp + 8) + 8 */
	"	call by_register\n"
	"	ud2\n"
	".cfi_endproc\n"
	".size by_expression, . - by_expression\n"

	".type by_register, @function\n"
	"by_register: .cfi_startproc\n"
	"	pop %rbx\n"
	"	.cfi_def_cfa_offset 0\n"
	"	.cfi_register %rip, %rbx\n"
	"	call without_cfi\n"
	"	ud2\n"
	".cfi_endproc\n"
	".size by_register, . - by_register\n"

	".type without_cfi, @function\n"
	"without_cfi:\n"
	"	push %rbx\n"
	"	mov %rsp, %rax\n"
	"	sub $100, %rsp\n"
	"	and $-32, %rsp\n"
	"	mov %rax, 16(%rsp)\n"
	"	xor %ebx, %ebx\n"
	"	call chain_thread\n"
	"	mov 16(%rsp), %rsp\n"
	"	pop %rbx\n"
	"	ret\n"
	".size without_cfi, . - without_cfi\n"

	/* Nothing says where its caller's frame is. */
	".type never_established, @function\n"
	"never_established:\n"
	"	and $-4096, %rsp\n"
	"	call chain_thread\n"
	"	ud2\n"
	".size never_established, . - never_established\n");

/* Both call their first argument. */
static const char with_frame_pointer[] = "\x55\x48\x89\xe5\xff\xd7\xcc";
static const char without_frame_pointer[] = "\x48\x83\xec\x28\xff\xd7\x48\x83\xc4\x28\xc3";

static FRAME void run_generated(const char *code, size_t size)
{
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(page != MAP_FAILED);
	memcpy(page, code, size);
	((void (*)(void *(*)(void *)))page)(chain_thread);
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	if (!strcmp(argv[1], "rules"))
		by_expression();
	else if (!strcmp(argv[1], "lost"))
		never_established();
	else if (!strcmp(argv[1], "framed"))
		run_generated(with_frame_pointer, sizeof(with_frame_pointer));
	else
		run_generated(without_frame_pointer, sizeof(without_frame_pointer));
	return 0;
}
