/* Recognises V8, in Node's executable or in libnode. */
#include "v8.h"

#include "../kinds.h"
#include "base/containers.h"

static void destroy(struct runtime *runtime)
{
	struct v8 *v8 = (struct v8 *)runtime;

	v8_forget_scripts(v8);
	hmfree(v8->builtins);
	free(v8);
}

static const struct runtime_ops ops = { .destroy = destroy, .step = v8_step };

static struct runtime *attach(const struct runtime_host *host, const struct runtime_image *image)
{
	struct v8 v8 = { .base.ops = &ops, .host = host, .binary = image->binary };

	if (!runtime_export(image, "v8dbg_SmiTag"))
		return NULL;
	if (host->target->arch->elf_machine != EM_X86_64) {
		profile_note(host->profile,
			     "V8 is known only on x86-64: only native frames are shown.");
		return NULL;
	}
	if (v8_layout_read(image->binary, &v8.layout))
		return xmemdup(&v8, sizeof(v8), sizeof(v8));

	AUTO_FREE char *which = v8.layout.major > 0
					? xasprintf("V8 %d.%d", v8.layout.major, v8.layout.minor)
					: xstrdup("This V8");
	profile_note(host->profile,
		     "%s is an unknown version or build, so only its native frames are shown "
		     "(64-bit Node 18 to 26 is known).",
		     which);
	return NULL;
}

const struct runtime_kind v8_kind = { .library = "libnode", .attach = attach };
