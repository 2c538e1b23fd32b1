/*
 * Qualified names for 3.9 and 3.10, where only functions and generators have one and a frame does
 * not point to its function. So the function is looked for where it is likely to be, and is
 * recognised by its code.
 */
#include "base/containers.h"
#include "python.h"

#include <string.h>

enum {
	F_VALUESTACK = 64,
	CO_ARGCOUNT = 16,
	CO_STACKSIZE = 32,
	/* The first field of a method, a classmethod, a staticmethod and a property. */
	WRAPPED_FUNCTION = 0,
	/* Searches give up past these, which few programs reach. */
	MAX_OPERANDS = 64,
	MAX_BASES = 32,
};

struct search {
	const struct python *python;
	const struct python_frame *frame;
	const char *name;
};

/* A decorator's wrapper takes the qualified name of what it wraps, which is not its own. */
static string_id accept_name(const struct search *search, uint64_t address)
{
	string_id id = python_string(search->python, python_word(search->python, address));
	const char *qualified = profile_string(search->python->host->profile, id);
	const char *dot = strrchr(qualified, '.');

	return strcmp(dot ? dot + 1 : qualified, search->name) ? 0 : id;
}

static string_id from_callable(const struct search *search, uint64_t callable)
{
	const struct python *python = search->python;
	uint64_t function = python_is(python, callable, python->types.function)
				    ? callable
				    : python_field(python, callable, WRAPPED_FUNCTION);

	if (!python_is(python, function, python->types.function) ||
	    python_word(python, function + python->layout.function.code) != search->frame->code)
		return 0;
	return accept_name(search, function + python->layout.function.qualname);
}

static string_id from_generator(const struct search *search)
{
	const struct python *python = search->python;
	uint64_t generator =
		python_word(python, search->frame->address + python->layout.frame.generator);

	if (!generator ||
	    python_word(python, generator + python->layout.generator.code) != search->frame->code)
		return 0;
	return accept_name(search, generator + python->layout.generator.qualname);
}

/* What a frame calls, or passes as a callback, stays among its operands until the call returns. */
static string_id from_caller(const struct search *search)
{
	const struct python *python = search->python;
	uint64_t caller =
		python_word(python, search->frame->address + python->layout.frame.previous);
	uint64_t code = python_word(python, caller + python->layout.frame.code);
	uint64_t operands = python_word(python, caller + F_VALUESTACK);
	uint64_t count = python_uint(python, code + CO_STACKSIZE, sizeof(int32_t));
	string_id name = 0;

	for (uint64_t i = 0; !name && i < MIN(count, MAX_OPERANDS); i++)
		name = from_callable(search, python_word(python, operands + 8 * i));
	return name;
}

/* Constructors, operators and properties are called by the interpreter, through `self`'s class. */
static string_id from_class(const struct search *search)
{
	const struct python *python = search->python;

	if (!python_uint(python, search->frame->code + CO_ARGCOUNT, sizeof(int32_t)))
		return 0;

	uint64_t self = python_word(python, search->frame->address + python->layout.frame.locals);
	uint64_t bases = python_field(python, python_field(python, self, OB_TYPE), TP_MRO);
	int64_t count = (int64_t)python_field(python, bases, OB_SIZE);
	string_id name = 0;

	for (int64_t i = 0; !name && i < MIN(count, MAX_BASES); i++) {
		uint64_t base = python_field(python, bases, TUPLE_ITEMS + 8 * i);
		uint64_t members = python_field(python, base, TP_DICT);

		name = from_callable(search, python_dict_get(python, members, search->name));
	}
	return name;
}

string_id python_qualname(struct python *python, const struct python_frame *frame,
			  struct frame_line definition)
{
	struct qualname_entry entry = { .key = { frame->code, definition, 0 } };
	const struct qualname_entry *known = hmgetp_null(python->qualnames, entry.key);
	struct search search = { python, frame,
				 profile_string(python->host->profile, definition.function) };

	if (known)
		return known->value;
	entry.value = from_generator(&search)
			      ?: from_caller(&search) ?: from_class(&search) ?: definition.function;
	if (hmlen(python->qualnames) == PYTHON_MAX_REMEMBERED)
		hmfree(python->qualnames);
	hmputs(python->qualnames, entry);
	return entry.value;
}
