/* libbpf would do this in 12 MB, which is as much again as all the rest of a run. */
#include "kernel_types.h"

#include "base/containers.h"

#include <linux/btf.h>

/* A question, by the offsets of its names among the strings. The empty string is at 0. */
struct search {
	uint32_t name, member;
	bool is_answered;
};

struct inquiry {
	const struct kernel_question *questions;
	size_t count, unanswered;
	uint32_t *answers;
	struct search searches[KERNEL_MOST_QUESTIONS];
};

static bool is_text(const char *wanted, const char *text)
{
	return wanted && *wanted == *text && !strcmp(wanted, text);
}

static void find_names(struct inquiry *inquiry, FILE *btf, uint32_t size)
{
	AUTO_FREE char *text = NULL;
	size_t room = 0;
	ssize_t length;

	for (uint64_t at = 0; at < size && (length = getdelim(&text, &room, '\0', btf)) > 0;
	     at += (uint64_t)length) {
		for (size_t i = 0; i < inquiry->count; i++) {
			if (is_text(inquiry->questions[i].name, text))
				inquiry->searches[i].name = (uint32_t)at;
			if (is_text(inquiry->questions[i].member, text))
				inquiry->searches[i].member = (uint32_t)at;
		}
	}
}

/* How many bytes follow a type's record. False for a kind that is newer than this code. */
static bool tail_size(const struct btf_type *type, size_t *size)
{
	static const struct {
		uint8_t once, each;
	} tails[] = {
		[BTF_KIND_INT] = { .once = sizeof(uint32_t) },
		[BTF_KIND_ARRAY] = { .once = sizeof(struct btf_array) },
		[BTF_KIND_STRUCT] = { .each = sizeof(struct btf_member) },
		[BTF_KIND_UNION] = { .each = sizeof(struct btf_member) },
		[BTF_KIND_ENUM] = { .each = sizeof(struct btf_enum) },
		[BTF_KIND_FUNC_PROTO] = { .each = sizeof(struct btf_param) },
		[BTF_KIND_VAR] = { .once = sizeof(struct btf_var) },
		[BTF_KIND_DATASEC] = { .each = sizeof(struct btf_var_secinfo) },
		[BTF_KIND_DECL_TAG] = { .once = sizeof(struct btf_decl_tag) },
		[BTF_KIND_ENUM64] = { .each = sizeof(struct btf_enum64) },
	};
	uint32_t kind = BTF_INFO_KIND(type->info);

	if (kind >= ARRAY_SIZE(tails))
		return false;
	*size = tails[kind].once + (size_t)tails[kind].each * BTF_INFO_VLEN(type->info);
	return true;
}

static bool find_member(const struct btf_type *type, const struct btf_member *members,
			uint32_t name, uint32_t *offset)
{
	for (uint32_t i = 0; i < BTF_INFO_VLEN(type->info); i++) {
		if (members[i].name_off != name)
			continue;
		/* A bit field has its width in the top byte. */
		*offset = members[i].offset / 8;
		return !BTF_MEMBER_BITFIELD_SIZE(members[i].offset);
	}
	return false;
}

static void consider(struct inquiry *inquiry, uint32_t id, const struct btf_type *type,
		     const struct btf_member *members)
{
	uint32_t kind = BTF_INFO_KIND(type->info);

	for (size_t i = 0; i < inquiry->count && type->name_off; i++) {
		struct search *search = &inquiry->searches[i];

		if (search->name != type->name_off || search->is_answered)
			continue;
		inquiry->answers[i] = id;
		search->is_answered = inquiry->questions[i].member
					      ? kind == BTF_KIND_STRUCT && search->member &&
							find_member(type, members, search->member,
								    &inquiry->answers[i])
					      : kind == BTF_KIND_FUNC;
		inquiry->unanswered -= search->is_answered;
	}
}

static void find_types(struct inquiry *inquiry, FILE *btf, uint32_t size)
{
	AUTO_ARRAY struct btf_member *tail = NULL;
	struct btf_type type;
	size_t length;
	uint32_t id = 0;

	for (uint64_t at = 0; at < size && inquiry->unanswered; at += sizeof type + length) {
		if (fread(&type, sizeof type, 1, btf) != 1 || !tail_size(&type, &length))
			return;
		arrsetcap(tail, length / sizeof *tail + 1);
		if (fread(tail, 1, length, btf) != length)
			return;
		consider(inquiry, ++id, &type, tail);
	}
}

bool kernel_types_ask(FILE *btf, const struct kernel_question *questions, size_t count,
		      uint32_t *answers)
{
	struct inquiry inquiry = { questions, count, .unanswered = count };
	struct btf_header header;

	inquiry.answers = answers;
	if (fread(&header, sizeof header, 1, btf) != 1 || header.magic != BTF_MAGIC ||
	    fseek(btf, (long)header.hdr_len + header.str_off, SEEK_SET))
		return false;
	find_names(&inquiry, btf, header.str_len);
	if (!fseek(btf, (long)header.hdr_len + header.type_off, SEEK_SET))
		find_types(&inquiry, btf, header.type_len);
	return !inquiry.unanswered;
}
