/*
 * One ELF image, shared by every thread and process that maps it, and the set of all such images.
 * Its contents are untrusted. Nothing here is thread-safe.
 */
#pragma once

#include "profile/profile.h"

#include <elfutils/libdw.h>

struct binary;
struct binary_set;

/* Where else to look for symbols and .debug_frame. */
struct debug_search {
	const char **directories; /* An stb_ds vector, borrowed. */
	bool debuginfod;
};

/* Each binary that joins the set also joins `profile`, which must outlive it. */
struct binary_set *binary_set_create(struct profile *profile, const struct debug_search *search);
void binary_set_destroy(struct binary_set *set);

/* Frees memory that is seldom needed twice: each rule that is looked up maps many pages. */
void binary_set_shed(const struct binary_set *set);

/* Its entry in the profile. Ids are small and dense, so they can index other layers' caches. */
binary_id binary_profile_id(const struct binary *binary);

/* The path under which the target mapped it: for showing and recognising, never for opening. */
const char *binary_path(const struct binary *binary);

/*
 * libdw's handles on .eh_frame, for looking up one address, and on .debug_frame. They are opened on
 * first use. NULL if there is none, or if it is so corrupt that libdw would exhaust memory.
 */
Dwarf_CFI *binary_eh_frame(struct binary *binary, uint64_t file_vaddr);
Dwarf_CFI *binary_debug_frame(struct binary *binary);

/* The loaded bytes at an address, and how many follow; NULL if the file has none there. */
const uint8_t *binary_bytes(struct binary *binary, uint64_t file_vaddr, size_t *available);

/* The address at which a program starts. */
uint64_t binary_entry(const struct binary *binary);

struct symbol {
	const char *name; /* As in the file: mangled and unescaped. It lasts as long as the set. */
	uint64_t file_vaddr;
	uint64_t size;
	bool is_plain; /* Its name must not be demangled, as in Go. */
};

/* The function, or the data object, whose extent covers an address. */
bool binary_function_at(struct binary *binary, uint64_t file_vaddr, struct symbol *symbol);
bool binary_object_at(struct binary *binary, uint64_t file_vaddr, struct symbol *symbol);

/* A symbol that the file itself defines, by name. Quick for exported ones, found or not. */
bool binary_find_export(struct binary *binary, const char *name, struct symbol *symbol);
bool binary_find_symbol(struct binary *binary, const char *name, struct symbol *symbol);

/* Calls `visit` for each defined symbol of .dynsym whose name starts with `prefix`. */
void binary_each_export(struct binary *binary, const char *prefix,
			void (*visit)(const struct symbol *symbol, void *context), void *context);

/* The extent of the function around an address, from its symbol or else its CFI. */
bool binary_function_range(struct binary *binary, uint64_t file_vaddr, uint64_t *start,
			   uint64_t *end);

/* What .gopclntab knows of an instruction. */
struct go_frame {
	uint32_t sp_delta; /* How far sp is below its value at the function's entry. */
	bool is_top;	   /* The function has no caller: goexit, mstart, rt0_go. */
	bool writes_sp;	   /* It switches stacks, so sp_delta cannot be trusted. */
};

bool binary_go_frame(struct binary *binary, uint64_t file_vaddr, struct go_frame *frame);
