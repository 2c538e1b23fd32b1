#include "maps.h"

#include "base/containers.h"
#include "base/file.h"
#include "base/text.h"
#include "target/proc_text.h"

#include <string.h>
#include <sys/sysmacros.h>

/* Takes a number and the separator after it. */
static bool take_field(const char **line, unsigned base, uint64_t *value)
{
	if (!proc_take_number(line, base, value))
		return false;
	*line += **line != '\0';
	return true;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static bool parse_line(const char *line, struct mapping *mapping)
{
	uint64_t major_number, minor_number;

	if (!take_field(&line, 16, &mapping->start) || !take_field(&line, 16, &mapping->end) ||
	    strnlen(line, 5) < 5)
		return false;
	mapping->inaccessible = starts_with(line, "---");
	mapping->executable = line[2] == 'x';
	mapping->shared = line[3] == 's';
	line += 5;
	if (!take_field(&line, 16, &mapping->file_offset) ||
	    !take_field(&line, 16, &major_number) || !take_field(&line, 16, &minor_number) ||
	    !take_field(&line, 10, &mapping->inode))
		return false;
	mapping->device = makedev((unsigned)major_number, (unsigned)minor_number);
	mapping->path = line + strspn(line, " ");
	return true;
}

/* The kernel writes the list a page at a time, so a mapping that changes meanwhile may repeat. */
static void append(struct maps *maps, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;
	while (arrlen(maps->mappings) && arrlast(maps->mappings).end > mapping.start)
		(void)arrpop(maps->mappings);
	arrput(maps->mappings, mapping);
}

struct maps maps_parse(char *text)
{
	struct maps maps = { .text = text };

	for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
		struct mapping mapping;

		*end = '\0';
		if (parse_line(line, &mapping))
			append(&maps, mapping);
	}
	return maps;
}

struct maps maps_read(int dir_fd, const char *path)
{
	char *text = file_read_at(dir_fd, path, NULL);

	return text ? maps_parse(text) : (struct maps){ 0 };
}

static int compare_mappings(const void *a, const void *b)
{
	return COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

struct maps maps_copy(const struct mapping *mappings, size_t count)
{
	AUTO_ARRAY struct mapping *sorted = NULL;
	size_t size = 0;

	for (size_t i = 0; i < count; i++) {
		arrput(sorted, mappings[i]);
		size += strlen(mappings[i].path) + 1;
	}
	array_sort(sorted, compare_mappings);

	struct maps maps = { .text = xmalloc(size) };
	char *next = maps.text;
	array_for_each(mapping, sorted) {
		const char *path = mapping->path;

		mapping->path = next;
		next = stpcpy(next, path) + 1;
		append(&maps, *mapping);
	}
	return maps;
}

void maps_deinit(struct maps *maps)
{
	arrfree(maps->mappings);
	free(maps->text);
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
	size_t count = arrlenu(maps->mappings);
	size_t index = FIRST_INDEX(i, count, maps->mappings[i].end > address);

	return index < count && maps->mappings[index].start <= address ? &maps->mappings[index]
								       : NULL;
}

bool mapping_same_file(const struct mapping *a, const struct mapping *b)
{
	return a->inode == b->inode && a->device == b->device && strcmp(a->path, b->path) == 0;
}

static bool mapping_equal(const struct mapping *a, const struct mapping *b)
{
	return a->start == b->start && a->end == b->end && a->file_offset == b->file_offset &&
	       a->executable == b->executable && a->shared == b->shared &&
	       a->inaccessible == b->inaccessible && mapping_same_file(a, b);
}

bool maps_equal(const struct maps *a, const struct maps *b)
{
	if (arrlen(a->mappings) != arrlen(b->mappings))
		return false;
	for (size_t i = 0; i < arrlenu(a->mappings); i++)
		if (!mapping_equal(&a->mappings[i], &b->mappings[i]))
			return false;
	return true;
}

bool maps_gained_code(const struct maps *older, const struct maps *newer)
{
	array_for_each(mapping, newer->mappings) {
		if (!mapping_is_file_code(mapping))
			continue;

		const struct mapping *before = maps_find(older, mapping->start);
		if (!before || !mapping_equal(before, mapping))
			return true;
	}
	return false;
}
