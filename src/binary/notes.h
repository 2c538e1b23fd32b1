/* ELF notes. */
#pragma once

#include "base/bytes.h"
#include "binary/layout.h"

/*
 * Fills in the build ID and `is_go` from a segment or section of notes. Returns the offset at
 * which the build ID ends, or 0.
 */
size_t notes_parse(struct bytes notes, uint64_t alignment, struct elf_layout *layout);

/* Spells an ID in hex. One that is too long becomes empty. */
void build_id_format(struct bytes id, char hex[2 * BUILD_ID_MAX + 1]);
