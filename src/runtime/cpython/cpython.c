/* Recognises CPython and its version, by symbols that survive stripping. */
#include "../kinds.h"
#include "base/containers.h"
#include "base/text.h"
#include "python.h"
#include "target/tids.h"

#include <string.h>

/* Busy code is seldom found at one instruction this many times in a row. */
enum { INITIAL_PATIENCE = 4 };

static void destroy(struct runtime *runtime)
{
	struct python *python = (struct python *)runtime;

	tids_destroy(python->tids);
	hmfree(python->plumbing);
	hmfree(python->threads);
	hmfree(python->states);
	hmfree(python->named);
	hmfree(python->qualnames);
	arrfree(python->frames);
	arrfree(python->reread);
	arrfree(python->evals);
	arrfree(python->woven);
	free(python);
}

static const struct runtime_ops ops = {
	.destroy = destroy,
	.weave = python_weave,
	.needs_stop = python_needs_stop,
	.thread_name = python_thread_name,
	.describe_wait = python_describe_wait,
};

/* From the file, since the loader may not have mapped all of it yet. */
static const uint8_t *initial_value(const struct runtime_image *image, const char *name,
				    size_t *size)
{
	struct symbol symbol;
	const uint8_t *bytes = binary_find_export(image->binary, name, &symbol)
				       ? binary_bytes(image->binary, symbol.file_vaddr, size)
				       : NULL;

	if (!bytes)
		*size = 0;
	return bytes;
}

/* 0 before 3.9. Until 3.11 brought a symbol for the version, new functions have to tell. */
static unsigned find_minor_version(const struct runtime_image *image)
{
	size_t size;
	const uint8_t *version = initial_value(image, "Py_Version", &size);

	if (size >= sizeof(uint32_t))
		return version[3] == 3 ? version[2] : 0;
	if (runtime_export(image, "PyModule_AddObjectRef"))
		return 10;
	return runtime_export(image, "PyCMethod_New") ? 9 : 0;
}

/* An executable that uses a library's variable has its own copy, which is then the real one. */
static uint64_t find_variable(const struct runtime_host *host, const struct runtime_image *image,
			      const char *name)
{
	const struct target *target = host->target;
	struct location location;
	uint64_t address = 0;

	if (address_space_locate(target->space, target->entry, &location) && location.binary)
		address = runtime_export(
			&(struct runtime_image){ location.binary,
						 target->entry - location.file_vaddr },
			name);
	return address ?: runtime_export(image, name);
}

static void find_types(struct python *python, const struct runtime_image *image)
{
	const struct runtime_host *host = python->host;

	python->types.bytes = find_variable(host, image, "PyBytes_Type");
	python->types.code = find_variable(host, image, "PyCode_Type");
	python->types.dict = find_variable(host, image, "PyDict_Type");
	python->types.frame = find_variable(host, image, "PyFrame_Type");
	python->types.function = find_variable(host, image, "PyFunction_Type");
	python->types.module = find_variable(host, image, "PyModule_Type");
	python->types.str = find_variable(host, image, "PyUnicode_Type");
}

static bool is_named_python(const struct binary *binary)
{
	const char *name = lbasename(binary_path(binary));

	return starts_with(name, "python") || starts_with(name, "libpython");
}

static void note_unknown(const struct runtime_host *host, unsigned minor)
{
	AUTO_FREE char *which = minor ? xasprintf("Python 3.%u", minor) : xstrdup("This Python");

	profile_note(host->profile,
		     "%s is an unknown version, so only its native frames are shown "
		     "(64-bit CPython 3.9 to 3.14 is known).",
		     which);
}

static struct runtime *attach(const struct runtime_host *host, const struct runtime_image *image)
{
	if (!runtime_export(image, "PyEval_EvalFrameEx") && !runtime_export(image, "Py_BytesMain"))
		return NULL;

	size_t size;
	const uint8_t *runtime = initial_value(image, "_PyRuntime", &size);
	unsigned minor = find_minor_version(image);
	struct python python = {
		.base.ops = &ops,
		.host = host,
		.runtime = find_variable(host, image, "_PyRuntime"),
		.binary = image->binary,
		.shares_binary = !is_named_python(image->binary),
		.patience = INITIAL_PATIENCE,
	};

	if (host->target->arch->word_size != sizeof(uint64_t) || !python.runtime ||
	    !binary_find_export(image->binary, "_PyEval_EvalFrameDefault", &python.eval) ||
	    !python_layout_read(runtime, size, minor, &python.layout)) {
		note_unknown(host, minor);
		return NULL;
	}
	find_types(&python, image);
	python.unknown = runtime_unknown_frame(host, FRAME_PYTHON);
	python.tids = tids_create(host->target);
	return xmemdup(&python, sizeof(python), sizeof(python));
}

const struct runtime_kind cpython_kind = { .library = "libpython", .attach = attach };
