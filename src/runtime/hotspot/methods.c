#include "methods.h"

#include "base/containers.h"

enum { HAS_LINE_TABLE = 1 };

void methods_deinit(struct methods *methods)
{
	hmfree(methods->known);
}

static string_id read_file(const struct vm *vm, uint64_t pool, uint64_t holder)
{
	const struct layout *layout = &vm->layout;
	uint64_t index = layout->pool_source_file.size
				 ? vm_get(vm, pool, layout->pool_source_file)
				 : vm_get(vm, holder, layout->class_source_file);
	AUTO_FREE char *file = vm_pool_symbol(vm, pool, index);

	return file ? profile_intern(vm->host->profile, file) : 0;
}

static bool read_method(const struct vm *vm, uint64_t address, struct method *method)
{
	const struct layout *layout = &vm->layout;
	uint64_t constant = vm_get(vm, address, layout->method_const);
	uint64_t pool = vm_get(vm, constant, layout->const_pool);
	uint64_t holder = vm_get(vm, pool, layout->pool_holder);

	/* A redefined class has a new pool while its old methods still run, so ask that one. */
	if (!holder ||
	    vm_get(vm, vm_get(vm, holder, layout->class_pool), layout->pool_holder) != holder)
		return false;

	AUTO_FREE char *class_name = vm_class_name(vm, holder);
	AUTO_FREE char *name = vm_pool_symbol(vm, pool, vm_get(vm, constant, layout->const_name));
	if (!class_name || !name)
		return false;

	AUTO_FREE char *full_name = concat(class_name, ".", name, NULL);
	*method = (struct method){
		.key = address,
		.bytecodes = constant + layout->const_size.offset,
		.bytecode_count = (uint16_t)vm_get(vm, constant, layout->const_code_size),
		.has_lines = vm_get(vm, constant, layout->const_flags) & HAS_LINE_TABLE,
		.name = profile_intern(vm->host->profile, full_name),
		.file = vm->host->lines ? read_file(vm, pool, holder) : 0,
	};
	return true;
}

bool methods_find(struct methods *methods, uint64_t address, struct method *method)
{
	if (methods->epoch != methods->vm->epoch) {
		methods->epoch = methods->vm->epoch;
		hmfree(methods->known);
	}

	const struct method *known = hmgetp_null(methods->known, address);
	if (known) {
		*method = *known;
		return true;
	}
	if (!read_method(methods->vm, address, method))
		return false;
	hmputs(methods->known, *method);
	return true;
}

/* The table is a run of steps in bytecode index and line, in no particular order. */
static uint32_t read_line(const struct vm *vm, const struct method *method, uint32_t target)
{
	enum { END = 0, LONG_STEP = 0xff, LINE_BITS = 3, MAX_STEPS = UINT16_MAX };
	struct stream stream = { vm, method->bytecodes + method->bytecode_count, false };
	uint32_t bci = 0, line = 0, best_bci = 0, best_line = 0;
	uint8_t step;

	for (int i = 0; i < MAX_STEPS && (step = stream_byte(&stream)) != END; i++) {
		bci += step == LONG_STEP ? (uint32_t)stream_signed(&stream) : step >> LINE_BITS;
		line += step == LONG_STEP ? (uint32_t)stream_signed(&stream)
					  : step & ((1U << LINE_BITS) - 1);
		if (bci > target || bci < best_bci)
			continue;
		best_bci = bci;
		best_line = line;
		if (bci == target)
			break;
	}
	return stream.failed ? 0 : best_line;
}

frame_id methods_frame(const struct methods *methods, const struct method *method, uint32_t bci)
{
	const struct vm *vm = methods->vm;
	struct frame_line line = { .function = method->name, .file = method->file };

	if (vm->host->lines && method->has_lines && bci < method->bytecode_count)
		line.line = read_line(vm, method, bci);
	return runtime_frame(vm->host, FRAME_JAVA, line);
}
