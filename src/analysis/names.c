/*
 * Short forms of demangled names. A bracket opens arguments only where it follows a name, which
 * leaves alone "(anonymous namespace)", Go's "main.(*T).Run" and Python's "f.<locals>.g".
 */
#include "analysis/words.h"

#include "base/alloc.h"
#include "base/text.h"

#include <libiberty/safe-ctype.h>
#include <string.h>

static const char anonymous_namespace[] = "(anonymous namespace)::";

/* What follows the bracket that closes the one at `open`; NULL if none does. */
static const char *skip_brackets(const char *open)
{
	char close = *open == '<' ? '>' : ')';
	size_t depth = 0;

	for (const char *at = open; *at; at++) {
		if (*at == *open)
			depth++;
		else if (*at == close && !(close == '>' && at[-1] == '-') && !--depth)
			return at + 1;
	}
	return NULL;
}

/* The length of "operator<<" or the like at `at`, whose brackets are no brackets; else 0. */
static size_t operator_length(const char *name, const char *at)
{
	size_t length = strlen("operator");

	if (!starts_with(at, "operator") || (at > name && ISIDNUM(at[-1])) || ISIDNUM(at[length]))
		return 0;
	if (starts_with(at + length, "()"))
		return length + 2;
	length += strspn(at + length, "<>=-");
	return length;
}

/* The length of a part that tells a reader nothing: an ABI tag, or Rust's hash. */
static size_t noise_length(const char *at)
{
	enum { HASH_DIGITS = 16 };

	if (starts_with(at, "[abi:"))
		return strcspn(at, "]") + (strchr(at, ']') != NULL);
	if (starts_with(at, "::h") && strspn(at + 3, "0123456789abcdef") == HASH_DIGITS)
		return 3 + HASH_DIGITS;
	return starts_with(at, anonymous_namespace) ? strlen(anonymous_namespace) : 0;
}

static bool opens_arguments(const char *name, const char *at, const char *operator_end)
{
	if ((*at != '<' && *at != '(') || at == name)
		return false;
	return at == operator_end || ISIDNUM(at[-1]) || at[-1] == '>' || at[-1] == ']' ||
	       (*at == '<' && at[-1] == ':');
}

/* Rust's "<Type as Trait>::method" becomes "Type::method". */
static void drop_trait(char *name)
{
	const char *end = *name == '<' ? skip_brackets(name) : NULL;

	if (!end || *end != ':')
		return;

	const char *as = strstr(name, " as ");
	size_t length = (size_t)((as && as < end ? as : end - 1) - (name + 1));
	memmove(name, name + 1, length);
	memmove(name + length, end, strlen(end) + 1);
}

static char *collapse(const char *name, bool bare)
{
	/* At worst, "a<b>" grows to "a<...>". */
	char *result = xmalloc(2 * strlen(name) + 1), *out = result;
	const char *operator_end = NULL;
	char *after_space = result;
	bool in_signature = false;

	for (const char *at = name; *at;) {
		size_t length = operator_length(name, at);

		if (length) {
			out = mempcpy(out, at, length);
			at += length;
			/* A space parts "operator<" from its template arguments. */
			at += starts_with(at, " <");
			operator_end = at;
		} else if ((length = noise_length(at))) {
			at += length;
		} else if (bare && starts_with(at, " const") && at > name && at[-1] == ')') {
			at += strlen(" const");
		} else if (opens_arguments(name, at, operator_end)) {
			const char *end = skip_brackets(at);

			if (!end) {
				out = stpcpy(out, at);
				break;
			}
			/* What comes before the name of a function template is its return type. */
			if (bare && *at == '(' && at[-1] == '>' && !in_signature) {
				out = (char *)memmove(result, after_space,
						      (size_t)(out - after_space)) +
				      (out - after_space);
			}
			in_signature = in_signature || *at == '(';
			if (!bare)
				out = stpcpy(out, end == at + 2 ? (*at == '<' ? "<>" : "()")
								: (*at == '<' ? "<...>" : "(...)"));
			else if (at[-1] == ':' && out - result >= 2 && !memcmp(out - 2, "::", 2))
				out -= 2;
			at = end;
		} else {
			if ((*out++ = *at++) == ' ')
				after_space = out;
		}
	}
	*out = '\0';
	return result;
}

char *name_shorten(const char *name)
{
	return collapse(name, false);
}

char *name_bare(const char *name)
{
	char *bare = collapse(name, true);

	drop_trait(bare);
	return bare;
}
