/*
 * The decoder against the compiler: at the call sites of real libraries, each way of inferring a
 * frame's size must give what the CFI states, or nothing. An argument names another file to check.
 */
#include "support/test.h"

#include "base/containers.h"
#include "made_up.h"
#include "unwind/cfi.h"
#include "unwind/decode/decode.h"

#include <inttypes.h>

/* Of the call sites, to keep it quick. */
enum { ONE_IN = 23 };

enum method { FROM_ENTRY, TO_RETURN, UNMARKED, METHODS };

struct score {
	int right, wrong, unknown;
};

struct survey {
	struct decoder decoder;
	struct code code;
	size_t calls;
	struct score scores[METHODS];
};

static bool infer(struct survey *survey, enum method method, const struct position *position,
		  uint64_t start, uint64_t end, struct rule *rule)
{
	struct machine machine;

	if (method == TO_RETURN)
		return decode_to_return(&survey->decoder, position, true, rule);
	return (method == FROM_ENTRY
			? decode_from_entry(&survey->decoder, position, start, end, &machine)
			: decode_from_unmarked_entry(&survey->decoder, position, &machine)) &&
	       rule_from_machine(&machine, survey->code.arch, rule);
}

static int32_t return_slot(const struct rule *rule, const struct arch *arch)
{
	for (int word = 0; word < rule->block_words; word++)
		if (rule->block[word] == arch->return_column)
			return rule->block_offset + word * arch->word_size;
	return 0;
}

/* Its offset if the CFI counts the CFA from sp, and else -1. */
static int32_t stated_size(const struct code *code, uint64_t address, int32_t *slot)
{
	CLEANUP(rule_deinit) struct rule rule = { 0 };
	uint64_t row_end;

	if (!cfi_rule(binary_eh_frame(code->binary, address), code->arch, address, &rule,
		      &row_end) ||
	    rule.kind != RULE_CFI || rule.cfa_register != code->arch->sp_register)
		return -1;
	*slot = return_slot(&rule, code->arch);
	return rule.cfa_offset;
}

/* Where the CFI counts from fp, the decoder must put fp in the same place, and should know sp. */
static void check_recovery(struct survey *survey, const struct position *position, uint64_t start,
			   uint64_t end)
{
	const struct arch *arch = survey->code.arch;
	struct score *score = &survey->scores[FROM_ENTRY];
	CLEANUP(rule_deinit) struct rule rule = { 0 };
	struct machine machine;
	uint64_t row_end;

	if (!cfi_rule(binary_eh_frame(survey->code.binary, position_inside(position)), arch,
		      position_inside(position), &rule, &row_end) ||
	    rule.cfa_register != arch->fp_register)
		return;
	if (!decode_from_entry(&survey->decoder, position, start, end, &machine) ||
	    !value_counts_from(machine.registers[arch->sp_register], arch->sp_register))
		score->unknown++;
	else if (machine.registers[arch->fp_register].offset + rule.cfa_offset ==
		 entry_cfa_offset(arch))
		score->right++;
	else
		score->wrong++;
}

static void check_call(struct survey *survey, uint64_t return_address, uint64_t start, uint64_t end)
{
	const struct arch *arch = survey->code.arch;
	struct position position = { &survey->code, return_address, true };
	int32_t slot, size = stated_size(&survey->code, return_address - 1, &slot);

	if (size < 0)
		check_recovery(survey, &position, start, end);
	for (enum method method = 0; size >= 0 && method < METHODS; method++) {
		CLEANUP(rule_deinit) struct rule rule = { 0 };
		struct score *score = &survey->scores[method];

		if (!infer(survey, method, &position, start, end, &rule) ||
		    rule.cfa_register != arch->sp_register) {
			score->unknown++;
		} else if (rule.cfa_offset == size && return_slot(&rule, arch) == slot) {
			score->right++;
		} else {
			score->wrong++;
			printf("method %d at %#" PRIx64 ": %d bytes, not %d\n", method,
			       return_address, rule.cfa_offset, size);
		}
	}
}

static void check_function(struct survey *survey, uint64_t start, uint64_t end)
{
	struct instruction instruction;
	int32_t slot;

	/* A cold part begins in the middle of a frame. */
	if (stated_size(&survey->code, start, &slot) != entry_cfa_offset(survey->code.arch))
		return;
	for (uint64_t address = start; address < end; address = instruction_end(&instruction)) {
		decode_instruction(&survey->decoder, &survey->code, address, &instruction);
		if (instruction.flow == FLOW_CALL && ++survey->calls % ONE_IN == 0)
			check_call(survey, instruction_end(&instruction), start, end);
	}
}

static void agrees_with_the_compiler(void **state)
{
	struct made_up library;

	made_up_open(&library, *state);

	struct survey survey = { .code = { library.target.arch, library.binary } };
	uint64_t start, end;

	for (uint64_t at = library.code.start - MADE_UP_BASE; at < library.code.end - MADE_UP_BASE;
	     at++) {
		if (code_function_range(&survey.code, at, &start, &end)) {
			check_function(&survey, start, end);
			at = end - 1;
		}
	}
	decoder_deinit(&survey.decoder);
	made_up_close(&library);
	for (enum method method = 0; method < METHODS; method++) {
		const struct score *score = &survey.scores[method];
		/*
		 * i386 pushes arguments, and some callees pop one. A size that is wrong for that
		 * reason is left to the walk's check of the return address.
		 */
		int allowed = survey.code.arch->elf_machine == EM_386 ? score->right / 20 : 0;

		printf("method %d: %d right, %d wrong, %d unknown\n", method, score->right,
		       score->wrong, score->unknown);
		assert_in_range(score->wrong, 0, allowed);
		assert_true(score->right >= 3 * score->unknown);
	}
}

#define LIBRARY(path)                                            \
	{                                                        \
		path, agrees_with_the_compiler, NULL, NULL, path \
	}

int main(int argc, char **argv)
{
	const struct CMUnitTest given[] = { LIBRARY(argv[argc - 1]) };
	const struct CMUnitTest tests[] = {
		LIBRARY("/usr/aarch64-linux-gnu/lib/libc.so.6"),
#ifdef __x86_64__
		LIBRARY("/usr/lib/x86_64-linux-gnu/libc.so.6"),
		LIBRARY("/usr/lib32/libc.so.6"),
#endif
	};

	return argc > 1 ? cmocka_run_group_tests(given, NULL, NULL)
			: cmocka_run_group_tests(tests, NULL, NULL);
}
