/* A binary's call frame information. */
#include "base/containers.h"
#include "go_table.h"
#include "internal.h"
#include "lost_frames.h"

static Dwarf_CFI *open_eh_frame(struct binary *binary)
{
	const struct image *image = binary->image;

	if (!first_try(&binary->tried.eh_frame))
		return binary->eh_frame;
	if (!image->layout.eh_frame_hdr.file_size && !arrlen(image->sections))
		binary->recovered = lost_frames_recover(image);
	image = binary->recovered ?: image;

	/* With a search table, only the entries that are used need be checked. */
	const struct section *section = image_section(image, ".eh_frame");
	if (!section || cfi_has_search_table(image) || cfi_is_tame(image, section->bytes, true))
		binary->eh_frame = dwarf_getcfi_elf(image->elf);
	return binary->eh_frame;
}

Dwarf_CFI *binary_eh_frame(struct binary *binary, uint64_t file_vaddr)
{
	return cfi_is_tame_at(binary->image, file_vaddr) ? open_eh_frame(binary) : NULL;
}

/* Only once its view has inflated it. */
static struct bytes debug_frame_bytes(const struct image *image)
{
	const Elf_Data *data = elf_getdata(dwarf_section(image, "frame")->handle, NULL);

	return data ? (struct bytes){ data->d_buf, data->d_size } : (struct bytes){ 0 };
}

Dwarf_CFI *binary_debug_frame(struct binary *binary)
{
	struct image *image =
		first_try(&binary->tried.debug_frame) ? binary_dwarf_image(binary, "frame") : NULL;

	if (image) {
		binary->debug_frame = dwarf_view_open(image, DWARF_FOR_FRAMES);
		binary->has_debug_frame = binary->debug_frame.dwarf &&
					  cfi_is_tame(image, debug_frame_bytes(image), false);
	}
	return binary->has_debug_frame ? dwarf_getcfi(binary->debug_frame.dwarf) : NULL;
}

static void collect_eh_frame_ranges(struct binary *binary)
{
	if (binary->image->layout.eh_frame_hdr.file_size || !open_eh_frame(binary))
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

	if (image && binary_debug_frame(binary))
		cfi_ranges_collect(&binary->ranges, image, debug_frame_bytes(image), 0, false);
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
