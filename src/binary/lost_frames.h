/*
 * A static program from gcc has no .eh_frame_hdr, so once its section headers are gone too,
 * nothing says where its .eh_frame is.
 */
#pragma once

#include "image.h"

/* A new image whose one section is that .eh_frame; NULL if none is found. */
struct image *lost_frames_recover(const struct image *image);
