#include "layout.h"

#include "base/alloc.h"
#include "base/text.h"

#include <string.h>

/* Those of Node 18 and of Node 26. */
enum { FIRST_MAJOR = 10, LAST_MAJOR = 14 };

/* clang-format off */
#define REQUIRED(prefix, name) { prefix, offsetof(struct v8_layout, name), false }
#define OPTIONAL(prefix, name) { prefix, offsetof(struct v8_layout, name), true }
/* clang-format on */

/*
 * A field's symbol ends in its C++ type, which changes from version to version, so these are
 * prefixes. Where a symbol was renamed, two of them set one member.
 */
static const struct constant {
	const char *prefix;
	size_t member;
	bool optional;
} constants[] = {
	REQUIRED("type_BytecodeArray__", type.bytecode),
	REQUIRED("type_Code__", type.code),
	OPTIONAL("type_DebugInfo__", type.debug_info),
	REQUIRED("type_JSFunction__", type.function),
	OPTIONAL("LastJSFunctionType", type.last_function),
	OPTIONAL("type_InstructionStream__", type.instructions),
	REQUIRED("type_Oddball__", type.oddball),
	REQUIRED("type_ScopeInfo__", type.scope_info),
	REQUIRED("type_Script__", type.script),
	REQUIRED("type_SharedFunctionInfo__", type.shared),
	OPTIONAL("type_SharedFunctionInfoWrapper__", type.shared_wrapper),
	OPTIONAL("frametype_IrregexpFrame", frame_type.regexp),
	OPTIONAL("frametype_WasmFrame", frame_type.wasm),
	REQUIRED("class_JSFunction__shared__", function_shared),
	REQUIRED("class_SharedFunctionInfo__name_or_scope_info__", shared_name),
	REQUIRED("class_SharedFunctionInfo__script_", shared_script),
	REQUIRED("class_Script__name__", script_name),
	REQUIRED("class_Script__source__", script_source),
	REQUIRED("scopeinfo_idx_first_vars", scope_first_variable),
	OPTIONAL("class_Code__deoptimization_data__", code_deopt),
	OPTIONAL("class_Code__source_position_table__", code_positions),
	OPTIONAL("class_Code__instruction_stream__", code_instructions),
	OPTIONAL("class_Code__instruction_size__", code_size),
	OPTIONAL("class_InstructionStream__instruction_start__", instructions_start),
	OPTIONAL("DeoptimizationDataSharedFunctionInfoIndex", deopt.shared),
	OPTIONAL("DeoptimizationDataWrappedSharedFunctionInfoIndex", deopt.shared),
	OPTIONAL("DeoptimizationDataLiteralArrayIndex", deopt.literals),
	OPTIONAL("DeoptimizationDataInliningPositionsIndex", deopt.inlinings),
};

struct reading {
	struct binary *binary;
	struct v8_layout *layout;
};

static int32_t *member_of(struct v8_layout *layout, const struct constant *constant)
{
	return (int32_t *)((char *)layout + constant->member);
}

/* Those that are 0 lie in .bss, and so have no bytes in the file. */
static int32_t value_of(struct binary *binary, const struct symbol *symbol)
{
	size_t size;
	const uint8_t *bytes = binary_bytes(binary, symbol->file_vaddr, &size);
	int32_t value = 0;

	if (bytes && size >= sizeof(value))
		memcpy(&value, bytes, sizeof(value));
	return value;
}

static int32_t exported_value(struct binary *binary, const char *name)
{
	struct symbol symbol;

	return binary_find_export(binary, name, &symbol) ? value_of(binary, &symbol) : V8_ABSENT;
}

static void take_constant(const struct symbol *symbol, void *context)
{
	const struct reading *reading = context;
	const char *name = symbol->name + strlen("v8dbg_");

	for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
		if (starts_with(name, constants[i].prefix))
			*member_of(reading->layout, &constants[i]) =
				value_of(reading->binary, symbol);
}

/* What some versions have but do not export. */
static void add_defaults(struct v8_layout *layout)
{
	/* Class constructors and those of typed arrays have types of their own. */
	if (layout->type.last_function == V8_ABSENT)
		layout->type.last_function = layout->type.function + 15;
	if (layout->major >= 12) {
		layout->code_deopt = 8;
		layout->code_positions = 16;
	} else if (layout->major == 11) {
		layout->code_instructions = 32;
	}
}

bool v8_layout_read(struct binary *binary, struct v8_layout *layout)
{
	*layout = (struct v8_layout){
		.major = exported_value(binary, "_ZN2v88internal7Version6major_E"),
		.minor = exported_value(binary, "_ZN2v88internal7Version6minor_E"),
	};
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
		*member_of(layout, &constants[i]) = V8_ABSENT;
	binary_each_export(binary, "v8dbg_", take_constant, &(struct reading){ binary, layout });
	add_defaults(layout);

	for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
		if (!constants[i].optional && *member_of(layout, &constants[i]) == V8_ABSENT)
			return false;
	/* With compressed pointers, which Node does not use by default, a field has 4 bytes. */
	return layout->major >= FIRST_MAJOR && layout->major <= LAST_MAJOR &&
	       exported_value(binary, "v8dbg_TaggedSize") == sizeof(uint64_t);
}
