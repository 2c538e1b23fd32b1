/* Folded text, "thread;root;leaf COUNT", as editors, shells and other profilers save it. */
#include "../read/bounds.h"
#include "../read/import.h"
#include "../read/lines.h"
#include "../read/readers.h"
#include "../words.h"
#include "base/containers.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\f\v\x1a" /* With DOS's mark for the end of a file. */

struct folded_frame {
	char *key;
	frame_id value;
};

struct reader {
	struct import import;
	struct folded_frame *frames;
	char *line;
	size_t line_number;
	size_t stacks, stacks_with_two_counts;
};

static void trim_end(char *text)
{
	for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
		text[--length] = '\0';
}

/* Where the number that is the last of several words begins; NULL if there is none. */
static char *find_count(char *line)
{
	char *count = line + strlen(line);

	while (count > line && strchr("0123456789.", count[-1]))
		count--;
	return count > line && isblank((uint8_t)count[-1]) && isdigit((uint8_t)*count) ? count
										       : NULL;
}

static frame_id intern_frame(struct reader *reader, char *name)
{
	struct profile *profile = reader->import.profile;
	frame_id frame = shget(reader->frames, name);

	if (frame)
		return frame;

	size_t length = length_without_suffix(name, KERNEL_SUFFIX);
	bool in_kernel = name[length];
	string_id function = profile_intern_bytes(profile, name, length);

	frame = import_frame(profile, in_kernel ? FRAME_KERNEL : FRAME_NATIVE,
			     (struct frame_line){ .function = function });
	shput(reader->frames, name, frame);
	return frame;
}

static bool add_stack(struct reader *reader, char *frames, uint64_t count, struct error *error)
{
	struct profile *profile = reader->import.profile;
	struct import_thread thread = { .name = profile_intern(profile, strsep(&frames, ";")) };
	stack_id stack = 0;
	size_t depth = 0;

	for (char *name; (name = strsep(&frames, ";"));) {
		if (!*name)
			continue;
		stack = profile_intern_stack(profile, stack, intern_frame(reader, name));
		depth++;
	}
	return import_check_stack(profile, depth, error) &&
	       import_add(&reader->import, thread, stack, count, error);
}

static bool read_line(struct reader *reader, char *line, struct error *error)
{
	/* Files that were joined with cat have a mark each. */
	if (starts_with(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	trim_end(line);

	/* Before its start is trimmed: py-spy writes an empty stack as a space and a count. */
	char *digits = find_count(line), *fraction;
	line += strspn(line, BLANKS);
	if (!*line || (*line == '#' && !strchr(line, ';')))
		return true;
	if (!digits)
		return error_set(
			error, "\"%.60s\" does not end in a count%s", line,
			reader->stacks ? "" : ", so this is neither folded text nor a recording");

	uint64_t count = strtoull(digits, &fraction, 10);
	/* "1.000" is a thousand in much of the world. */
	if (*fraction && strcmp(fraction, ".0") != 0 && strcmp(fraction, ".00") != 0)
		return error_set(error, "the count %.60s is not a whole number", digits);
	*digits = '\0';
	trim_end(line);
	reader->stacks++;
	reader->stacks_with_two_counts += find_count(line) != NULL;
	return add_stack(reader, line, count, error);
}

static bool read_lines(struct reader *reader, struct input *input, struct error *error)
{
	enum encoding encoding = text_encoding(input);

	while (input_peek(input, 1)) {
		if (++reader->line_number > MAX_ENTRIES)
			return error_set(error, "too large: the limit is %u lines", MAX_ENTRIES);
		if (!text_take_line(input, encoding, &reader->line, error) ||
		    !read_line(reader, reader->line, error))
			return error_set(error, "line %zu: %s", reader->line_number,
					 error->message);
	}
	if (!reader->stacks)
		return error_set(error, "the file holds no stacks");
	/* One such line may have a name that ends in a number. */
	if (reader->stacks > 1 && reader->stacks_with_two_counts == reader->stacks)
		return error_set(error, "each line has two counts, as a diff of two profiles does; "
					"give wallprof diff those two");
	return true;
}

bool folded_read(struct profile *profile, struct input *input, struct error *error)
{
	struct reader reader = { 0 };

	import_init(&reader.import, profile, (struct profile_header){ 0 });
	sh_new_arena(reader.frames);

	bool ok = read_lines(&reader, input, error);
	arrfree(reader.line);
	shfree(reader.frames);
	import_deinit(&reader.import);
	return ok;
}
