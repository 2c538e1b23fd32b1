#include "kinds.h"

const struct runtime_kind *const runtime_kinds[] = {
	&cpython_kind,
	&hotspot_kind,
	&v8_kind,
	NULL,
};
