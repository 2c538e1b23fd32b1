/* A binary's source lines, from DWARF or from Go's table. */
#include "base/containers.h"
#include "dwarf_lines.h"
#include "go_table.h"
#include "internal.h"

struct image *binary_dwarf_image(const struct binary *binary, const char *section)
{
	if (dwarf_section(binary->image, section))
		return binary->image;
	return binary->debug && dwarf_section(binary->debug, section) ? binary->debug : NULL;
}

void binary_source_lines(struct binary *binary, uint64_t file_vaddr, struct source_line **lines)
{
	array_clear(*lines);
	if (binary_go_table(binary))
		go_table_lines(binary_go_table(binary), file_vaddr, lines);
	if (arrlen(*lines))
		return;
	if (first_try(&binary->tried.lines) && binary_dwarf_image(binary, "info")) {
		binary_fetch_shared_file(binary);
		binary->lines =
			dwarf_lines_create(binary_dwarf_image(binary, "info"), binary->shared);
	}
	if (binary->lines)
		dwarf_lines_find(binary->lines, file_vaddr, lines);
}
