/* Memory read a page at a time, so that following pointers costs few system calls. */
#pragma once

#include "base/memory.h"

/* Borrows `source`. Release the result with free(). */
struct memory *page_cache_create(struct memory *source);

/* Forgets all that was read, in constant time. */
void page_cache_clear(struct memory *memory);
