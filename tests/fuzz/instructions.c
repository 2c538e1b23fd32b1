/* The input is a CPU, a position, and then the code of a function. */
#include "rules.h"

#include "unwind/decode/decode.h"

/* Low, or most of the time goes on searching the empty addresses before it. */
enum { CODE_ADDRESS = 16 };

/* It lasts, since Capstone is slow to open. */
static struct decoder decoder;

static void try_machine(const struct machine *machine, const struct arch *arch)
{
	struct rule rule;

	if (rule_from_machine(machine, arch, &rule)) {
		rule_try(&rule, arch);
		rule_deinit(&rule);
	}
}

static void infer_rules(const struct position *position)
{
	const struct code *code = position->code;
	uint64_t end = code->address + code->size;
	struct machine machine;
	struct rule rule;

	for (int across_calls = 0; across_calls < 2; across_calls++) {
		if (decode_to_return(&decoder, position, across_calls, &rule)) {
			rule_try(&rule, code->arch);
			rule_deinit(&rule);
		}
	}
	if (decode_from_entry(&decoder, position, code->address, end, &machine))
		try_machine(&machine, code->arch);
	if (decode_from_unmarked_entry(&decoder, position, &machine))
		try_machine(&machine, code->arch);
	if (decode_from_hot_part(&decoder, position, code->address, end, &machine))
		try_machine(&machine, code->arch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct feed feed = { data, size };
	const struct arch *arch = feed_take_arch(&feed);
	uint64_t choice = feed_take(&feed, 2), callee;
	struct code code = {
		.arch = arch, .bytes = feed.data, .address = CODE_ADDRESS, .size = feed.size
	};
	struct position position = { &code, CODE_ADDRESS + choice / 2 % (code.size + 1),
				     choice % 2 };
	struct instruction instruction;

	decode_instruction(&decoder, &code, position.address, &instruction);
	assert(instruction.effect_count <= MAX_EFFECTS);
	assert(instruction.flow == FLOW_INVALID ||
	       (instruction.size && code_span(&code, position.address, instruction.size)));
	infer_rules(&position);
	decode_is_startup(&decoder, &position, CODE_ADDRESS);
	decode_is_thread_start(&decoder, &position);
	decode_syscall_before(&decoder, &position);
	code_follows_call(&code, position.address, &callee);
	code_signal_trampoline(&code, position.address, position.is_return_address);
	return 0;
}
