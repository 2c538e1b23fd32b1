/* A binary's functions and objects, from all of its tables. */
#include "debug_file.h"
#include "go_table.h"
#include "internal.h"

static struct symbol_table *all_tables(struct binary *binary)
{
	if (first_try(&binary->tried.embedded) && !binary->tables[TABLE_FULL].count &&
	    !binary->tables[TABLE_DEBUG].count) {
		binary->embedded = binary_set_charge(
			binary->set, debug_file_embedded(binary->image, binary->set->copy_budget));
		if (binary->embedded)
			binary->tables[TABLE_EMBEDDED] = symbol_table_full(binary->embedded);
	}
	return binary->tables;
}

struct go_table *binary_go_table(struct binary *binary)
{
	if (first_try(&binary->tried.go))
		binary->has_go = go_table_find(&binary->go, binary->image);
	return binary->has_go ? &binary->go : NULL;
}

static bool symbol_at(struct binary *binary, enum symbol_kind kind, uint64_t file_vaddr,
		      struct symbol *symbol)
{
	struct symbol_table *tables = all_tables(binary);
	struct symbol_choice choice = { 0 };

	for (size_t i = 0; i < TABLE_COUNT; i++)
		symbol_table_choose(&tables[i], kind, file_vaddr, &choice);
	*symbol = choice.symbol;
	return symbol->name;
}

/*
 * Assembly language may leave a function without a size, which its CFI then supplies. That of a
 * signal trampoline starts a byte early, for unwinders that step back from a return address.
 */
static bool label_at(struct binary *binary, uint64_t file_vaddr, struct symbol *symbol)
{
	struct range range;

	if (!binary_cfi_range(binary, file_vaddr, &range) ||
	    (!symbol_at(binary, SYMBOL_LABEL, range.start, symbol) &&
	     (range.end == range.start + 1 ||
	      !symbol_at(binary, SYMBOL_LABEL, range.start + 1, symbol))))
		return false;
	symbol->file_vaddr = range.start;
	symbol->size = range.end - range.start;
	return true;
}

bool binary_function_at(struct binary *binary, uint64_t file_vaddr, struct symbol *symbol)
{
	const struct go_table *go = binary_go_table(binary);

	return (go && go_table_function(go, file_vaddr, symbol)) ||
	       symbol_at(binary, SYMBOL_FUNCTION, file_vaddr, symbol) ||
	       label_at(binary, file_vaddr, symbol);
}

bool binary_object_at(struct binary *binary, uint64_t file_vaddr, struct symbol *symbol)
{
	return symbol_at(binary, SYMBOL_OBJECT, file_vaddr, symbol);
}

bool binary_function_range(struct binary *binary, uint64_t file_vaddr, uint64_t *start,
			   uint64_t *end)
{
	struct symbol symbol;
	struct range range;

	if (binary_function_at(binary, file_vaddr, &symbol))
		range = (struct range){ .start = symbol.file_vaddr,
					.end = symbol.file_vaddr + symbol.size };
	else if (!binary_cfi_range(binary, file_vaddr, &range))
		return false;
	*start = range.start;
	*end = range.end;
	return true;
}

bool binary_find_export(struct binary *binary, const char *name, struct symbol *symbol)
{
	return symbol_table_find(&binary->tables[TABLE_DYNAMIC], name, symbol);
}

bool binary_find_symbol(struct binary *binary, const char *name, struct symbol *symbol)
{
	if (binary_find_export(binary, name, symbol))
		return true;
	for (size_t i = TABLE_FULL; i < TABLE_COUNT; i++)
		if (symbol_table_find(&all_tables(binary)[i], name, symbol))
			return true;
	return false;
}

void binary_each_export(struct binary *binary, const char *prefix,
			void (*visit)(const struct symbol *symbol, void *context), void *context)
{
	symbol_table_each(&binary->tables[TABLE_DYNAMIC], prefix, visit, context);
}
