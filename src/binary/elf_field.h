/* Reading ELF's structures, of either class, from untrusted bytes. */
#pragma once

#include "base/bytes.h"

#include <elf.h>
#include <stddef.h>

/* A member of the Elf32_ or Elf64_ structure that starts `bytes`. */
#define ELF_FIELD(bytes, word_size, type, member)                             \
	((word_size) == 8 ? bytes_uint(bytes, offsetof(Elf64_##type, member), \
				       sizeof((Elf64_##type){ 0 }.member))    \
			  : bytes_uint(bytes, offsetof(Elf32_##type, member), \
				       sizeof((Elf32_##type){ 0 }.member)))

#define ELF_SIZEOF(word_size, type) ((word_size) == 8 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))
