/*
 * libdw's handle on some of an image's DWARF. Left alone, libdw would inflate every section at
 * once, to whatever size the file claims.
 */
#pragma once

#include "image.h"

#include <elfutils/libdw.h>

enum dwarf_use { DWARF_FOR_FRAMES, DWARF_FOR_LINES };

struct dwarf_view {
	Dwarf *dwarf;	 /* NULL if the image has nothing for that use. */
	void **inflated; /* An stb_ds vector of buffers. */
};

/* The section .debug_NAME, compressed or not; NULL if there is none. */
const struct section *dwarf_section(const struct image *image, const char *name);

/* At most once for each image and use. The image must outlive the view. */
struct dwarf_view dwarf_view_open(struct image *image, enum dwarf_use use);
void dwarf_view_close(struct dwarf_view *view);
