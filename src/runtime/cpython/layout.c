#include "layout.h"

#include "base/alloc.h"

#include <string.h>

enum { FIRST_MINOR = 9, FIRST_SELF_DESCRIBING_MINOR = 13 };

/* From each version's headers. Patch releases keep them, as part of the ABI. */
static const struct python_layout layouts[] = {
	{
		.minor = 9,
		.object_size = 16,
		.ascii_size = 48,
		.runtime = { .interpreters = 32, .gil = 352 },
		.interpreter = { .next = 0, .threads = 8, .modules = 856 },
		.thread = { .frame = 24, .thread_id = 176 },
		.frame = { .previous = 24,
			   .code = 32,
			   .instruction = 104,
			   .generator = 96,
			   .locals = 360 },
		.code = { .filename = 104, .name = 112, .first_line = 40, .line_table = 120 },
		.function = { .code = 16, .qualname = 104 },
		.generator = { .code = 32, .qualname = 56 },
	},
	{
		.minor = 10,
		.object_size = 16,
		.ascii_size = 48,
		.runtime = { .interpreters = 32, .gil = 352 },
		.interpreter = { .next = 0, .threads = 8, .modules = 856 },
		.thread = { .frame = 24, .thread_id = 176 },
		.frame = { .previous = 24,
			   .code = 32,
			   .instruction = 96,
			   .generator = 88,
			   .locals = 352 },
		.code = { .filename = 104, .name = 112, .first_line = 40, .line_table = 120 },
		.function = { .code = 48, .qualname = 40 },
		.generator = { .code = 24, .qualname = 48 },
	},
	{
		.minor = 11,
		.object_size = 16,
		.ascii_size = 48,
		.ht_cached_keys = 872,
		.runtime = { .interpreters = 40, .gil = 360 },
		.interpreter = { .next = 0, .threads = 16, .modules = 888 },
		.thread = { .frame = 56, .thread_id = 152 },
		.cframe = { .current_frame = 8, .previous = 16 },
		.frame = { .previous = 48, .code = 32, .instruction = 56, .owner = 69 },
		.code = { .filename = 112,
			  .name = 128,
			  .first_line = 72,
			  .line_table = 136,
			  .bytecode = 184 },
	},
	{
		.minor = 12,
		.object_size = 16,
		.ascii_size = 40,
		.ht_cached_keys = 880,
		.runtime = { .interpreters = 40 },
		.interpreter = { .next = 0, .threads = 72, .modules = 944, .gil = 384 },
		.thread = { .frame = 56, .thread_id = 136, .native_thread_id = 144 },
		.cframe = { .current_frame = 0, .previous = 8 },
		.frame = { .previous = 8, .code = 0, .instruction = 56, .owner = 70 },
		.code = { .filename = 112,
			  .name = 128,
			  .first_line = 68,
			  .line_table = 136,
			  .bytecode = 192 },
	},
};

/* From 3.13, `_PyRuntime` starts with a table of offsets, whose own layout varies. */
static const struct {
	size_t member;
	uint16_t position[2]; /* In the table of 3.13 and of 3.14; 0 if it is not there. */
} described[] = {
#define MEMBER(name) offsetof(struct python_layout, name)
	{ MEMBER(runtime.interpreters), { 40, 40 } },
	{ MEMBER(interpreter.next), { 64, 64 } },
	{ MEMBER(interpreter.threads), { 72, 72 } },
	{ MEMBER(interpreter.modules), { 88, 96 } },
	{ MEMBER(interpreter.gil), { 112, 120 } },
	{ MEMBER(thread.frame), { 184, 208 } },
	{ MEMBER(thread.thread_id), { 192, 216 } },
	{ MEMBER(thread.native_thread_id), { 200, 224 } },
	{ MEMBER(frame.previous), { 232, 256 } },
	{ MEMBER(frame.code), { 240, 264 } },
	{ MEMBER(frame.instruction), { 248, 272 } },
	{ MEMBER(frame.owner), { 264, 288 } },
	{ MEMBER(frame.tlbc_index), { 0, 304 } },
	{ MEMBER(code.filename), { 280, 320 } },
	{ MEMBER(code.name), { 296, 336 } },
	{ MEMBER(code.line_table), { 304, 344 } },
	{ MEMBER(code.first_line), { 312, 352 } },
	{ MEMBER(code.bytecode), { 344, 384 } },
	{ MEMBER(code.tlbc), { 0, 392 } },
	{ MEMBER(object_size), { 352, 400 } },
	{ MEMBER(ascii_size), { 560, 640 } },
#undef MEMBER
};

static bool read_described(const uint8_t *runtime, size_t size, unsigned minor,
			   struct python_layout *layout)
{
	size_t column = minor - FIRST_SELF_DESCRIBING_MINOR;
	uint64_t table[81]; /* As far as the last position above. */

	if (column >= ARRAY_SIZE(described[0].position) || size < sizeof(table) ||
	    memcmp(runtime, "xdebugpy", sizeof(table[0])) != 0)
		return false;

	memcpy(table, runtime, sizeof(table));
	*layout = (struct python_layout){ .minor = minor, .free_threaded = table[2] };
	for (size_t i = 0; i < ARRAY_SIZE(described); i++)
		if (described[i].position[column])
			memcpy((char *)layout + described[i].member,
			       &table[described[i].position[column] / sizeof(table[0])],
			       sizeof(table[0]));
	layout->ht_cached_keys = layout->object_size + 864;
	return true;
}

bool python_layout_read(const uint8_t *runtime, size_t size, unsigned minor,
			struct python_layout *layout)
{
	if (minor >= FIRST_SELF_DESCRIBING_MINOR)
		return read_described(runtime, size, minor, layout);
	if (minor < FIRST_MINOR)
		return false;
	*layout = layouts[minor - FIRST_MINOR];
	return true;
}
