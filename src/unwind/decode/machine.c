#include "machine.h"

/* No frame is this large, and the sum of two such offsets cannot overflow. */
enum { MAX_OFFSET = 1 << 29 };

static const struct value unknown = { .base = BASE_UNKNOWN };

void machine_init(struct machine *machine)
{
	*machine = (struct machine){ 0 };
	for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++)
		machine->registers[i].base = (uint8_t)i;
}

static struct value displace(struct value value, int64_t amount)
{
	amount += value.offset;
	if (value.base == BASE_UNKNOWN || amount < -MAX_OFFSET || amount > MAX_OFFSET)
		return unknown;
	value.offset = (int32_t)amount;
	return value;
}

static void drop_store(struct machine *machine, size_t index)
{
	machine->stores[index] = machine->stores[--machine->store_count];
}

/* Realignment and alloca give sp a value that only later ones can be related to. */
static void move_sp(struct machine *machine, const struct arch *arch)
{
	for (size_t i = 0; i < ARCH_MAX_REGISTERS; i++)
		if (machine->registers[i].base == BASE_MOVED_SP)
			machine->registers[i] = unknown;
	for (size_t i = machine->store_count; i--;)
		if (machine->stores[i].address.base == BASE_MOVED_SP)
			drop_store(machine, i);
	machine->registers[arch->sp_register] = (struct value){ .base = BASE_MOVED_SP };
}

static void assign(struct machine *machine, const struct arch *arch, unsigned number,
		   struct value value)
{
	if (number == REGISTER_NONE)
		return;
	machine->registers[number] = value;
	if (number != arch->sp_register)
		return;
	machine->had_frame = true;
	machine->pushed = false;
	if (value.base == BASE_UNKNOWN)
		move_sp(machine, arch);
}

static const struct store *find_store(const struct machine *machine, struct value address)
{
	for (size_t i = 0; i < machine->store_count; i++)
		if (value_equal(machine->stores[i].address, address))
			return &machine->stores[i];
	return NULL;
}

static struct value load(const struct machine *machine, struct value address)
{
	const struct store *store = find_store(machine, address);

	if (store)
		return store->value;
	if (address.loads == MAX_LOADS || address.base >= ARCH_MAX_REGISTERS)
		return unknown;
	address.slots[address.loads++] = address.offset;
	address.offset = 0;
	return address;
}

static void store(struct machine *machine, const struct arch *arch, struct value address,
		  struct value value)
{
	const struct store *old = find_store(machine, address);
	bool is_on_stack = value_comparable(address, machine->registers[arch->sp_register]) ||
			   value_counts_from(address, arch->sp_register);

	if (old)
		drop_store(machine, (size_t)(old - machine->stores));
	if (is_on_stack && value.base < ARCH_MAX_REGISTERS && machine->store_count < MAX_STORES)
		machine->stores[machine->store_count++] = (struct store){ address, value };
}

static struct value value_of(const struct machine *machine, unsigned number)
{
	return number == REGISTER_NONE ? unknown : machine->registers[number];
}

static struct value result_of(const struct machine *machine, const struct effect *effect)
{
	struct value base = effect->base == REGISTER_NONE ? (struct value){ .base = BASE_ZERO }
							  : machine->registers[effect->base];

	if (effect->operation == OPERATION_SET)
		return displace(base, effect->amount);
	if (effect->operation == OPERATION_LOAD)
		return load(machine, displace(base, effect->amount));

	struct value other = machine->registers[effect->amount];

	if (other.base != BASE_ZERO)
		return unknown;
	return displace(base, effect->operation == OPERATION_ADD ? other.offset : -other.offset);
}

void machine_execute(struct machine *machine, const struct arch *arch,
		     const struct instruction *instruction)
{
	for (size_t i = 0; i < instruction->effect_count; i++) {
		const struct effect *effect = &instruction->effects[i];

		if (effect->operation == OPERATION_STORE)
			store(machine, arch,
			      displace(machine->registers[effect->base], effect->amount),
			      value_of(machine, effect->subject));
		else
			assign(machine, arch, effect->subject, result_of(machine, effect));
	}
	for (uint32_t left = instruction->clobbers; left; left &= left - 1)
		assign(machine, arch, (unsigned)__builtin_ctz(left), unknown);
	machine->pushed |= instruction->is_push;
}

void machine_fall_through(struct machine *machine, const struct arch *arch,
			  const struct instruction *previous, const struct instruction *branch)
{
	if (branch->if_different && previous->compares_sp != REGISTER_NONE)
		assign(machine, arch, arch->sp_register, machine->registers[previous->compares_sp]);
}

bool machine_merge(struct machine *machine, const struct machine *other)
{
	bool changed = other->had_frame && !machine->had_frame;

	machine->had_frame |= other->had_frame;
	for (size_t i = 0; i < ARCH_MAX_REGISTERS; i++) {
		if (machine->registers[i].base != BASE_UNKNOWN &&
		    !value_equal(machine->registers[i], other->registers[i])) {
			machine->registers[i] = unknown;
			changed = true;
		}
	}
	for (size_t i = machine->store_count; i--;) {
		const struct store *twin = find_store(other, machine->stores[i].address);

		if (!twin || !value_equal(twin->value, machine->stores[i].value)) {
			drop_store(machine, i);
			changed = true;
		}
	}
	return changed;
}
