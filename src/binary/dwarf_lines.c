/*
 * libdw's own searches need .debug_aranges, which clang leaves out, and walk a whole unit for each
 * address. So units, and the functions of each, get tables of ranges here.
 */
#include "dwarf_lines.h"

#include "base/containers.h"
#include "dwarf_view.h"
#include "ranges.h"

#include <dwarf.h>

/* Rust's iterators are inlined about 100 deep. */
enum { MAX_DEPTH = 512 };

struct unit {
	Dwarf_Die die;
	bool is_indexed;
	struct range *functions; /* To the offsets of their entries. */
};

struct dwarf_lines {
	struct dwarf_view view, shared;
	struct unit *units;   /* An stb_ds vector. */
	struct range *ranges; /* To indices of `units`. */
};

static void add_ranges(struct range **ranges, Dwarf_Die *die, uint64_t value)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		/* Linkers move the code that they discard to 0 or 1. */
		if (start > 1 && start < end)
			arrput(*ranges, ((struct range){ start, end, value }));
}

struct dwarf_lines *dwarf_lines_create(struct image *image, struct image *shared)
{
	struct dwarf_lines *lines = XCNEW(struct dwarf_lines);
	struct unit unit = { 0 };

	lines->view = dwarf_view_open(image, DWARF_FOR_LINES);
	if (shared && lines->view.dwarf) {
		lines->shared = dwarf_view_open(shared, DWARF_FOR_LINES);
		dwarf_setalt(lines->view.dwarf, lines->shared.dwarf);
	}
	/* Asking for a unit's split part would have libdw open a path that the target chose. */
	for (Dwarf_CU *at = NULL;
	     dwarf_get_units(lines->view.dwarf, at, &at, NULL, NULL, &unit.die, NULL) == 0;) {
		add_ranges(&lines->ranges, &unit.die, arrlenu(lines->units));
		arrput(lines->units, unit);
	}
	ranges_sort(lines->ranges);
	return lines;
}

void dwarf_lines_destroy(struct dwarf_lines *lines)
{
	if (!lines)
		return;
	array_for_each(unit, lines->units)
		arrfree(unit->functions);
	arrfree(lines->units);
	arrfree(lines->ranges);
	dwarf_view_close(&lines->view);
	dwarf_view_close(&lines->shared);
	free(lines);
}

/* A function may be anywhere: a lambda's lies in a class inside another function. */
static void index_functions(struct unit *unit)
{
	Dwarf_Die path[MAX_DEPTH];
	int depth = dwarf_child(&unit->die, &path[0]) == 0 ? 0 : -1;

	while (depth >= 0) {
		Dwarf_Die *die = &path[depth];
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_subprogram)
			add_ranges(&unit->functions, die, dwarf_dieoffset(die));
		if (tag != DW_TAG_inlined_subroutine && depth + 1 < MAX_DEPTH &&
		    dwarf_child(die, die + 1) == 0) {
			depth++;
			continue;
		}
		while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
			depth--;
	}
	ranges_sort(unit->functions);
	unit->is_indexed = true;
}

/* Moves to the block or inlined call directly inside `scope` that holds the address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t file_vaddr)
{
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, file_vaddr) > 0) {
			*scope = child;
			return true;
		}
	}
	return false;
}

static const char *inherited_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static void set_function(struct source_line *line, Dwarf_Die *die)
{
	line->function = inherited_string(die, DW_AT_linkage_name)
				 ?: inherited_string(die, DW_AT_MIPS_linkage_name);
	line->is_plain = !line->function;
	if (line->is_plain)
		line->function = inherited_string(die, DW_AT_name);
}

static struct source_line call_site(struct unit *unit, Dwarf_Die *inlined)
{
	struct source_line site = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) == 0 &&
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) == 0 &&
	    dwarf_getsrcfiles(&unit->die, &files, NULL) == 0) {
		site.file = dwarf_filesrc(files, file, NULL, NULL);
		site.line = (uint32_t)line;
	}
	return site;
}

static struct source_line position_at(struct unit *unit, uint64_t file_vaddr)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, file_vaddr);
	int number;

	if (dwarf_lineno(row, &number) != 0)
		return (struct source_line){ 0 };
	return (struct source_line){ .file = dwarf_linesrc(row, NULL, NULL),
				     .line = (uint32_t)number };
}

void dwarf_lines_find(struct dwarf_lines *lines, uint64_t file_vaddr, struct source_line **found)
{
	const struct range *range = ranges_find(lines->ranges, file_vaddr);

	if (!range)
		return;

	struct unit *unit = &lines->units[range->value];
	if (!unit->is_indexed)
		index_functions(unit);

	struct source_line line = position_at(unit, file_vaddr);
	Dwarf_Die scope, functions[MAX_DEPTH];
	size_t count = 0;
	range = ranges_find(unit->functions, file_vaddr);
	if (range && dwarf_offdie(lines->view.dwarf, range->value, &scope)) {
		functions[count++] = scope;
		for (int depth = 1; depth < MAX_DEPTH && enter_scope(&scope, file_vaddr); depth++)
			if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
				functions[count++] = scope;
	} else if (line.file) {
		arrput(*found, line);
	}
	while (count--) {
		set_function(&line, &functions[count]);
		arrput(*found, line);
		line = call_site(unit, &functions[count]);
	}
}
