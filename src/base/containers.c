/* The one compiled copy of stb_ds. */
#define STB_DS_IMPLEMENTATION
#include "base/containers.h"
