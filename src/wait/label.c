#include "label.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(char *buffer, const char *text, size_t size)
{
	static const char cut[] = "...";
	size_t used = strlen(buffer), room = LABEL_SIZE - 1 - used;

	*(char *)mempcpy(buffer + used, text, size < room ? size : room) = '\0';
	if (size > room)
		memcpy(buffer + LABEL_SIZE - sizeof cut, cut, sizeof cut);
}

void label_init(struct label *label, enum wait_kind kind)
{
	label->kind = kind;
	label->provisional = false;
	label->text[0] = label->family[0] = '\0';
}

void label_add_apart(struct label *label, const char *text, const char *family)
{
	append(label->text, text, strlen(text));
	append(label->family, family, strlen(family));
}

void label_add(struct label *label, const char *text)
{
	label_add_apart(label, text, text);
}

void label_add_path(struct label *label, const char *path)
{
	/* "tmp.Xq3a9Z" has no ending worth keeping; ".jsonl" is about as long as they come. */
	enum { LONGEST_ENDING = 6 };
	const char *name = basename(path), *ending = strrchr(name, '.');

	append(label->family, path, (size_t)(name - path));
	label_add_apart(label, path, "*");
	if (ending && strlen(ending) <= LONGEST_ENDING &&
	    !ending[1 + strspn(ending + 1, "abcdefghijklmnopqrstuvwxyz")])
		label_add_apart(label, "", ending);
}

void label_add_detail(struct label *label, const char *format, ...)
{
	char detail[LABEL_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(detail, sizeof detail, format, arguments);
	va_end(arguments);
	label_add_apart(label, detail, "");
}

void label_add_process(struct label *label, pid_t pid, const char *name)
{
	label_add(label, " (");
	label_add(label, name);
	label_add_detail(label, ", pid %d", pid);
	label_add(label, ")");
}
