#include "symbolize/symbolize.h"

#include "base/containers.h"
#include "binary/demangle.h"
#include "binary/loader.h"
#include "binary/source.h"

#include <inttypes.h>

struct name_entry {
	const char *key; /* By address: it lies in a binary. */
	string_id value;
};

/* One pass over a profile's frames. */
struct namer {
	struct profile *profile;
	bool wants_lines;
	struct name_entry *names; /* So that a function is demangled once, not once an address. */
	struct source_line *source;
	struct frame_line *lines; /* Of the frame in hand, outermost first. */
};

static void namer_deinit(struct namer *namer)
{
	hmfree(namer->names);
	arrfree(namer->source);
	arrfree(namer->lines);
}

static string_id intern_name(struct namer *namer, const char *name, bool is_plain)
{
	string_id id = hmget(namer->names, name);

	if (!id) {
		AUTO_FREE char *demangled = is_plain ? NULL : demangle(name);

		id = profile_intern(namer->profile, demangled ?: name);
		hmput(namer->names, name, id);
	}
	return id;
}

/* 0 if no symbol covers the address. */
static string_id function_name(struct namer *namer, struct binary *binary, uint64_t file_vaddr)
{
	struct symbol symbol;

	if (binary_function_at(binary, file_vaddr, &symbol))
		return intern_name(namer, symbol.name, symbol.is_plain);

	const char *target = binary_plt_target(binary, file_vaddr);
	if (!target)
		return 0;

	AUTO_FREE char *demangled = demangle(target);
	AUTO_FREE char *name = xasprintf("%s@plt", demangled);
	return profile_intern(namer->profile, name);
}

/* Fills `namer->lines`. The outermost function is 0 if nothing names it. */
static void describe(struct namer *namer, struct binary *binary, uint64_t file_vaddr)
{
	/* The symbol comes first, so that a function reads the same with and without --lines. */
	struct frame_line outermost = { .function = function_name(namer, binary, file_vaddr) };

	array_clear(namer->lines);
	array_clear(namer->source);
	arrput(namer->lines, outermost);
	if (namer->wants_lines)
		binary_source_lines(binary, file_vaddr, &namer->source);
	for (size_t i = arrlenu(namer->source); i--;) {
		const struct source_line *source = &namer->source[i];
		struct frame_line *line = &arrlast(namer->lines);

		if (!line->function && source->function)
			line->function = intern_name(namer, source->function, source->is_plain);
		if (!line->function && line != namer->lines)
			line->function = profile_intern(namer->profile, "[inlined]");
		if (source->file) {
			line->file = profile_intern(namer->profile, source->file);
			line->line = source->line;
		}
		if (i)
			arrput(namer->lines, (struct frame_line){ 0 });
	}
}

/* The same, with debuginfod's help if that is allowed and something is missing. */
static void describe_fully(struct namer *namer, struct binary *binary, uint64_t file_vaddr)
{
	describe(namer, binary, file_vaddr);
	if ((!namer->lines[0].function || (namer->wants_lines && !namer->lines[0].file)) &&
	    binary_fetch_debug_file(binary))
		describe(namer, binary, file_vaddr);
}

static string_id anonymous_name(struct profile *profile, binary_id binary, uint64_t file_vaddr)
{
	const char *path = profile_string(profile, profile->binaries[binary].path);
	AUTO_FREE char *name = xasprintf("%s+0x%" PRIx64, lbasename(path), file_vaddr);

	profile->binaries[binary].lacks_symbols = true;
	return profile_intern(profile, name);
}

/* `binary` is NULL if its file cannot be used. */
static void name_frame(struct namer *namer, frame_id id, struct binary *binary)
{
	struct profile *profile = namer->profile;
	struct frame_key key = profile->frames[id].key;
	uint64_t start = key.file_vaddr, end;

	if (binary) {
		describe_fully(namer, binary, key.file_vaddr);
	} else {
		array_clear(namer->lines);
		arrput(namer->lines, (struct frame_line){ 0 });
	}
	profile->frames[id].anonymous = !namer->lines[0].function;
	if (profile->frames[id].anonymous) {
		if (binary)
			binary_function_range(binary, key.file_vaddr, &start, &end);
		namer->lines[0].function = anonymous_name(profile, key.binary, start);
	}
	profile_name_frame(profile, id, namer->lines, (uint32_t)arrlen(namer->lines));
}

static struct binary *intact_binary(struct binary_set *binaries, binary_id id)
{
	struct binary *binary = binary_set_get(binaries, id);

	if (!binary || binary_is_intact(binary))
		return binary;
	profile_note(binary_set_profile(binaries),
		     "%s changed on disk while it was sampled, so its names are lost",
		     binary_path(binary));
	return NULL;
}

/* A binary is looked at once in a pass, and only if one of its frames needs it. */
struct lookup {
	bool is_done;
	struct binary *binary;
};

static struct binary *look_up(struct lookup *lookups, struct binary_set *binaries, binary_id id,
			      struct binary *(*find)(struct binary_set *binaries, binary_id id))
{
	if (!lookups[id].is_done)
		lookups[id] = (struct lookup){ true, find(binaries, id) };
	return lookups[id].binary;
}

void symbolize_profile(struct profile *profile, struct binary_set *binaries, bool lines)
{
	CLEANUP(namer_deinit) struct namer namer = { .profile = profile, .wants_lines = lines };
	AUTO_FREE struct lookup *lookups = XCNEWVEC(struct lookup, arrlenu(profile->binaries));

	for (frame_id id = 1; id < hmlenu(profile->frames); id++) {
		const struct frame *frame = &profile->frames[id];

		if (!frame->line_count && frame->key.binary)
			name_frame(&namer, id,
				   look_up(lookups, binaries, frame->key.binary, intact_binary));
	}
}

/* A recorded frame keeps what it has, unless the debug file knows more. */
static void improve_frame(struct namer *namer, frame_id id, struct binary *binary)
{
	struct profile *profile = namer->profile;
	struct frame *frame = &profile->frames[id];

	describe_fully(namer, binary, frame->key.file_vaddr);
	if (!namer->lines[0].function || (!frame->anonymous && !namer->lines[0].file))
		return;
	frame->anonymous = false;
	profile_name_frame(profile, id, namer->lines, (uint32_t)arrlen(namer->lines));
}

void symbolize_recording(struct profile *profile, const struct debug_search *search, bool lines)
{
	CLEANUP(namer_deinit) struct namer namer = { .profile = profile, .wants_lines = lines };
	AUTO_FREE struct lookup *lookups = XCNEWVEC(struct lookup, arrlenu(profile->binaries));
	struct binary_set *binaries = binary_set_create(profile, search);

	array_for_each(binary, profile->binaries)
		binary->lacks_symbols = false;
	for (frame_id id = 1; id < hmlenu(profile->frames); id++) {
		const struct frame *frame = &profile->frames[id];
		binary_id owner = frame->key.binary;

		if (!owner)
			continue;
		if (!frame->line_count)
			name_frame(&namer, id, NULL);
		if ((frame->anonymous || (lines && !profile->lines[frame->first_line].file)) &&
		    look_up(lookups, binaries, owner, binary_set_add_recorded))
			improve_frame(&namer, id, lookups[owner].binary);
		profile->binaries[owner].lacks_symbols |= frame->anonymous;
	}
	binary_set_destroy(binaries);
}
