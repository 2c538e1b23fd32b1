/* A binary's call frame information. */
#include "base/containers.h"
#include "go_table.h"
#include "internal.h"
#include "lost_frames.h"

Dwarf_CFI *binary_eh_frame(struct binary *binary)
{
	const struct image *image = binary->image;

	if (!first_try(&binary->tried.eh_frame))
		return binary->eh_frame;
	if (!image->layout.eh_frame_hdr.file_size && !arrlen(image->sections))
		binary->recovered = lost_frames_recover(image);
	binary->eh_frame = dwarf_getcfi_elf((binary->recovered ?: image)->elf);
	return binary->eh_frame;
}

Dwarf_CFI *binary_debug_frame(struct binary *binary)
{
	if (first_try(&binary->tried.debug_frame) && binary_dwarf_image(binary, "frame"))
		binary->debug_frame =
			dwarf_view_open(binary_dwarf_image(binary, "frame"), DWARF_FOR_FRAMES);
	return dwarf_getcfi(binary->debug_frame.dwarf);
}

static void collect_eh_frame_ranges(struct binary *binary)
{
	if (binary->image->layout.eh_frame_hdr.file_size || !binary_eh_frame(binary))
		return;

	const struct image *image = binary->recovered ?: binary->image;
	const struct section *section = image_section(image, ".eh_frame");
	if (section)
		cfi_ranges_collect(&binary->ranges, image, section->bytes, section->header.sh_addr,
				   true);
}

static void collect_debug_frame_ranges(struct binary *binary)
{
	const struct image *image = binary_dwarf_image(binary, "frame");

	if (!image || !binary_debug_frame(binary))
		return;

	/* Its view has inflated it. */
	const Elf_Data *data = elf_getdata(dwarf_section(image, "frame")->handle, NULL);
	if (data)
		cfi_ranges_collect(&binary->ranges, image,
				   (struct bytes){ data->d_buf, data->d_size }, 0, false);
}

bool binary_cfi_range(struct binary *binary, uint64_t file_vaddr, struct range *range)
{
	if (cfi_range_from_header(binary->image, file_vaddr, range))
		return true;
	if (first_try(&binary->tried.ranges)) {
		collect_eh_frame_ranges(binary);
		collect_debug_frame_ranges(binary);
	}

	const struct range *found = ranges_find(binary->ranges, file_vaddr);
	if (found)
		*range = *found;
	return found;
}

bool binary_go_frame(struct binary *binary, uint64_t file_vaddr, struct go_frame *frame)
{
	return binary_go_table(binary) &&
	       go_table_frame(binary_go_table(binary), file_vaddr, frame);
}
