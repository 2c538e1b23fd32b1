#include "common.h"

#include "base/containers.h"
#include "symbolize/symbolize.h"

#include <fcntl.h>
#include <string.h>

char *stacks_as(const char *runner, const struct child *target, const char *options)
{
	await_blocked(target->target_pid);
	run_ok("[ -e wallprof ] || cp \"$WALLPROF\" wallprof");
	return run_ok("%s ./wallprof -n 1 -f folded %s %d", runner, options, target->target_pid);
}

char *stacks(const struct child *target, const char *options)
{
	return stacks_as("", target, options);
}

char *stacks_of(const char *command, const char *options)
{
	struct child target = target_start("%s", command);
	char *folded = stacks(&target, options);

	child_kill(&target);
	return folded;
}

char *report_of(const char *command, const char *options)
{
	return stacks_of(command, text("-f tree %s", options));
}

char *build_id_of(const char *path)
{
	return run_ok("readelf -n %s | awk '/Build ID:/ { printf \"%%s\", $3 }'", path);
}

uint64_t symbol_address(const char *path, const char *name)
{
	return strtoull(run_ok("nm %s | grep -m1 ' %s$'", path, name), NULL, 16);
}

struct study *study_create(void)
{
	struct study *study = XCNEW(struct study);

	profile_init(&study->profile);
	study->binaries = binary_set_create(&study->profile, &(struct debug_search){ 0 });
	return study;
}

void study_destroy(struct study *study)
{
	binary_set_destroy(study->binaries);
	profile_deinit(&study->profile);
	free(study);
}

struct binary *study_open(struct study *study, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct binary_origin origin = {
		.key.inode = arrlenu(study->profile.binaries),
		.path = path,
		.head = (const uint8_t *)"",
		.layout = &(struct elf_layout){ 0 },
	};

	return binary_set_add_file(study->binaries, &origin, fd, MATCH_HEAD);
}

char *study_spell(struct study *study, frame_id frame, bool lines)
{
	struct profile *profile = &study->profile;
	char *spelling = "";

	symbolize_profile(profile, study->binaries, lines);
	for (uint32_t i = 0; i < profile->frames[frame].line_count; i++) {
		struct frame_line line = profile->lines[profile->frames[frame].first_line + i];

		spelling = text("%s%s%s", spelling, i ? ";" : "",
				profile_string(profile, line.function));
		if (line.file)
			spelling = text("%s %s:%u", spelling,
					lbasename(profile_string(profile, line.file)), line.line);
	}
	return spelling;
}

char *study_name(struct study *study, struct binary *binary, uint64_t file_vaddr, bool lines)
{
	return study_spell(
		study,
		profile_intern_address(&study->profile, binary_profile_id(binary), file_vaddr),
		lines);
}

char *marked_line(const char *file, const char *prefix, const char *function)
{
	return text("%s%s %s:%d", prefix, function, file,
		    atoi(run_ok("grep -nw 'in %s' " OWN_SOURCE("%s"), function, file)));
}

bool has_spelling(const char *path, uint64_t start, const char *expected)
{
	struct study *study = study_create();
	struct binary *binary = study_open(study, path);
	bool found = false;

	for (uint64_t offset = 0; offset < 64 && !found; offset++)
		found = strcmp(study_name(study, binary, start + offset, true), expected) == 0;
	if (!found)
		print_error("%s starts with %s, and lacks %s\n", path,
			    study_name(study, binary, start, true), expected);
	study_destroy(study);
	return found;
}
