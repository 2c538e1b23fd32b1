#include "kinds.h"

const struct runtime_kind *const runtime_kinds[] = {
	&cpython_kind,
	&v8_kind,
	NULL,
};
