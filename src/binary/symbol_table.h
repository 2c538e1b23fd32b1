/* One ELF symbol table, read in place. */
#pragma once

#include "binary/binary.h"
#include "image.h"

struct symbol_table {
	struct bytes entries, names;
	struct bytes gnu_hash; /* Of a dynamic table, if it has one. */
	uint32_t count;
	uint8_t word_size;

	/* The index by address, made on first use. */
	uint32_t *heads, *next;
	uint32_t head_count;
	uint32_t levels; /* Bit N: some symbol is of level N. */
};

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_OBJECT,
	SYMBOL_LABEL, /* A function of no stated size. It covers its first byte alone. */
};

/* The best symbol so far for an address. Start with all zeros. */
struct symbol_choice {
	struct symbol symbol;
	uint8_t binding;
};

/* An image's .symtab, and its dynamic symbols. Either may be empty. */
struct symbol_table symbol_table_full(const struct image *image);
struct symbol_table symbol_table_dynamic(const struct image *image);
void symbol_table_deinit(struct symbol_table *table);

/* Puts a symbol that covers the address into `choice`, if it is better than what is there. */
void symbol_table_choose(struct symbol_table *table, enum symbol_kind kind, uint64_t file_vaddr,
			 struct symbol_choice *choice);

bool symbol_table_find(const struct symbol_table *table, const char *name, struct symbol *symbol);
void symbol_table_each(const struct symbol_table *table, const char *prefix,
		       void (*visit)(const struct symbol *symbol, void *context), void *context);

/* The name of an entry, defined or not; empty if there is none. */
const char *symbol_table_name(const struct symbol_table *table, uint64_t index);
