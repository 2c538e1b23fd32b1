#include "analysis/paths.h"

#include "base/containers.h"
#include "plumbing.h"

#include <string.h>

void paths_init(struct paths *paths, const struct profile *profile, bool lines)
{
	*paths = (struct paths){ .profile = profile, .lines = lines };
	hmputs(paths->labels, (struct label){ 0 });
	hmputs(paths->entries, (struct path){ .since_lock = UINT32_MAX });
	arrput(paths->slots, 0);
}

void paths_deinit(struct paths *paths)
{
	hmfree(paths->labels);
	hmfree(paths->entries);
	arrfree(paths->by_stack);
	arrfree(paths->by_line);
	arrfree(paths->slots);
}

static void extend_with_zeros(uint32_t **ids, size_t count)
{
	size_t known = arrlenu(*ids);

	if (count > known)
		memset(arraddnptr(*ids, count - known), 0, (count - known) * sizeof(**ids));
}

static label_id label_of_line(struct paths *paths, const struct frame *frame, uint32_t index)
{
	if (paths->by_line[index])
		return paths->by_line[index];

	struct frame_line line = paths->profile->lines[index];
	if (!paths->lines)
		line = (struct frame_line){ .function = line.function };

	ptrdiff_t id = hmgeti(paths->labels, line);
	if (id < 0) {
		struct label label = { line, frame->key.kind, layer_of(paths->profile, frame, line),
				       name_takes_lock(
					       profile_string(paths->profile, line.function)),
				       frame->anonymous };

		id = hmlen(paths->labels);
		hmputs(paths->labels, label);
	}
	return paths->by_line[index] = (label_id)id;
}

/* For plumbing. A thread of the runtime's own has its site where that calls libc. */
static bool is_below_site(const struct paths *paths, path_id caller, label_id label)
{
	const struct path *above = &paths->entries[caller];

	if (above->own)
		return above->own != caller;
	return paths->labels[label].layer == LAYER_SYSTEM &&
	       path_label(paths, caller)->layer == LAYER_SYSTEM &&
	       (above->site != caller ||
		path_label(paths, above->key.caller)->layer == LAYER_RUNTIME);
}

static path_id intern_path(struct paths *paths, path_id caller, label_id label)
{
	struct path_key key = { caller, label };
	ptrdiff_t known = hmgeti(paths->entries, key);

	if (known >= 0)
		return (path_id)known;

	const struct path *above = &paths->entries[caller];
	path_id id = (path_id)hmlen(paths->entries);
	enum frame_kind kind = paths->labels[label].kind;
	bool is_managed = kind == FRAME_JAVA || kind == FRAME_PYTHON || kind == FRAME_JS;
	struct path path = {
		key, above->depth + 1, id, id, above->is_managed || is_managed, above->since_lock
	};

	if (paths->labels[label].layer != LAYER_PROGRAM || (above->is_managed && !is_managed)) {
		path.own = above->own;
		if (is_below_site(paths, caller, label))
			path.site = above->site;
	} else if (path.since_lock != UINT32_MAX) {
		path.since_lock++;
	}
	if (paths->labels[label].takes_lock)
		path.since_lock = 0;
	hmputs(paths->entries, path);
	arrput(paths->slots, 0);
	return id;
}

static path_id resolve(struct paths *paths, stack_id stack)
{
	const struct profile *profile = paths->profile;
	AUTO_ARRAY stack_id *pending = NULL;

	extend_with_zeros(&paths->by_stack, hmlenu(profile->stacks));
	extend_with_zeros(&paths->by_line, arrlenu(profile->lines));
	for (; stack && !paths->by_stack[stack]; stack = profile->stacks[stack].key.caller)
		arrput(pending, stack);

	path_id path = paths->by_stack[stack];
	while (arrlen(pending)) {
		stack = arrpop(pending);

		const struct frame *frame = &profile->frames[profile->stacks[stack].key.frame];
		for (uint32_t i = 0; i < frame->line_count; i++)
			path = intern_path(paths, path,
					   label_of_line(paths, frame, frame->first_line + i));
		paths->by_stack[stack] = path;
	}
	return path;
}

path_id paths_of_stack(struct paths *paths, stack_id stack)
{
	if (stack < arrlenu(paths->by_stack) && paths->by_stack[stack])
		return paths->by_stack[stack];
	return resolve(paths, stack);
}

stack_id paths_cut_stack(struct paths *paths, stack_id stack, uint32_t depth)
{
	for (stack_id caller; (caller = paths->profile->stacks[stack].key.caller); stack = caller) {
		path_id path = paths_of_stack(paths, caller);

		if (paths->entries[path].depth < depth)
			break;
	}
	return stack;
}

path_id paths_common(const struct paths *paths, path_id a, path_id b)
{
	while (a != b) {
		if (a > b)
			a = path_caller(paths, a);
		else
			b = path_caller(paths, b);
	}
	return a;
}

int paths_compare_labels(const struct paths *paths, label_id a, label_id b)
{
	const struct profile *profile = paths->profile;
	struct frame_line x = paths->labels[a].key, y = paths->labels[b].key;

	return strcmp(profile_string(profile, x.function), profile_string(profile, y.function))
		       ?: strcmp(profile_string(profile, x.file), profile_string(profile, y.file))
				  ?: COMPARE(x.line, y.line);
}

void path_labels(const struct paths *paths, path_id path, label_id **labels)
{
	arrsetlen(*labels, paths->entries[path].depth);
	for (; path; path = path_caller(paths, path))
		(*labels)[paths->entries[path].depth - 1] = paths->entries[path].key.label;
}
