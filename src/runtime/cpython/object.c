/* Strings, dicts and attributes. */
#include "python.h"

#include <string.h>

enum {
	/* Far more than there are modules, or attributes of a class. */
	MAX_SEARCHED_ENTRIES = 1 << 16,
	/* A third of a dict's slots are empty, so a longer search means that it is corrupt. */
	MAX_PROBES = 100,
	TPFLAGS_INLINE_VALUES = 1 << 2,
	TPFLAGS_MANAGED_DICT = 1 << 4,
};

uint64_t python_uint(const struct python *python, uint64_t address, size_t size)
{
	return memory_uint(python->host->memory, address, size);
}

struct chars {
	uint64_t address, count, width;
};

static bool find_chars(const struct python *python, uint64_t object, struct chars *chars)
{
	const struct python_layout *layout = &python->layout;

	if (!python_is(python, object, python->types.str))
		return false;

	unsigned interned_bits = layout->free_threaded && layout->minor >= 14 ? 8 : 2;
	uint64_t state = python_field(python, object, STR_STATE) >> interned_bits;
	bool compact = state >> 3 & 1, ascii = state >> 4 & 1;
	uint64_t other_fields = layout->minor < 12 ? 24 : 16;

	*chars = (struct chars){
		.address = object + layout->ascii_size + (ascii ? 0 : other_fields),
		.count = python_field(python, object, OB_SIZE),
		.width = state & 7,
	};
	return compact && chars->count <= SCRIPT_MAX_CHARS &&
	       (chars->width == 1 || chars->width == 2 || chars->width == 4);
}

string_id python_string(const struct python *python, uint64_t object)
{
	uint32_t units[SCRIPT_MAX_CHARS];
	struct chars chars;

	if (!find_chars(python, object, &chars) ||
	    !memory_read(python->host->memory, chars.address, units, chars.count * chars.width))
		return 0;
	return script_intern_chars(python->host->profile, units, chars.count, chars.width);
}

static bool string_equals(const struct python *python, uint64_t object, const char *text)
{
	char bytes[SCRIPT_MAX_CHARS];
	struct chars chars;

	return find_chars(python, object, &chars) && chars.width == 1 &&
	       chars.count == strlen(text) &&
	       memory_read(python->host->memory, chars.address, bytes, chars.count) &&
	       !memcmp(bytes, text, chars.count);
}

/* A PyDictKeysObject: a hash table of indexes, then entries that end in a key and a value. */
struct keys {
	uint64_t indexes, slot_count, index_size;
	uint64_t entries, entry_count, entry_size;
};

enum { HASHED_ENTRY_SIZE = 24, STRING_ENTRY_SIZE = 16 };

static struct keys read_keys(const struct python *python, uint64_t address)
{
	struct keys keys = { .entry_size = HASHED_ENTRY_SIZE };

	if (python->layout.minor < 11) {
		keys.slot_count = python_word(python, address + 8);
		keys.indexes = address + 40;
	} else {
		/* Free-threaded builds put a mutex after these three bytes, in what was padding. */
		keys.slot_count = UINT64_C(1) << (python_uint(python, address + 8, 1) & 63);
		if (python_uint(python, address + 10, 1))
			keys.entry_size = STRING_ENTRY_SIZE;
		keys.indexes = address + 32;
	}
	keys.entry_count = python_word(python, keys.indexes - 8);
	keys.index_size = keys.slot_count <= UINT8_MAX ? 1 : keys.slot_count <= UINT16_MAX ? 2 : 4;
	keys.entries = keys.indexes + keys.slot_count * keys.index_size;
	return keys;
}

/*
 * String hashes are salted, so this reads every key. `values` is where the values lie if they are
 * kept apart, as they are when a class's instances share their keys.
 */
static uint64_t search_keys(const struct python *python, uint64_t address, uint64_t values,
			    const char *key)
{
	struct keys keys = read_keys(python, address);
	uint64_t values_header = python->layout.minor >= 13 ? 8 : 0;

	for (uint64_t i = 0; i < keys.entry_count && i < MAX_SEARCHED_ENTRIES; i++) {
		uint64_t end = keys.entries + (i + 1) * keys.entry_size;

		if (string_equals(python, python_word(python, end - 16), key))
			return python_word(python,
					   values ? values + values_header + 8 * i : end - 8);
	}
	return 0;
}

uint64_t python_dict_get(const struct python *python, uint64_t dict, const char *key)
{
	if (!python_is(python, dict, python->types.dict))
		return 0;
	return search_keys(python, python_field(python, dict, MA_KEYS),
			   python_field(python, dict, MA_VALUES), key);
}

/* An int below 2^61 is its own hash, so the key need not be read. */
uint64_t python_dict_get_int(const struct python *python, uint64_t dict, uint64_t key)
{
	if (!python_is(python, dict, python->types.dict))
		return 0;

	struct keys keys = read_keys(python, python_field(python, dict, MA_KEYS));
	uint64_t empty = (UINT64_C(1) << (8 * keys.index_size)) - 1;
	uint64_t slot = key, perturbation = key;

	for (int i = 0; i < MAX_PROBES && keys.entry_size == HASHED_ENTRY_SIZE; i++) {
		slot &= keys.slot_count - 1;

		uint64_t index =
			python_uint(python, keys.indexes + slot * keys.index_size, keys.index_size);
		uint64_t entry = keys.entries + index * keys.entry_size;
		if (index == empty)
			break;
		if (index < keys.entry_count && python_word(python, entry) == key)
			return python_word(python, entry + 16);
		perturbation >>= 5;
		slot = 5 * slot + perturbation + 1;
	}
	return 0;
}

/* From 3.11 an instance has bare values until something asks for its dict. */
static uint64_t managed_attribute(const struct python *python, uint64_t object, uint64_t type,
				  const char *name)
{
	const struct python_layout *layout = &python->layout;
	uint64_t dict = python_word(python, object - (layout->free_threaded ? 8 : 24));
	uint64_t values = 0;

	if (layout->minor == 11)
		values = python_word(python, object - 32);
	else if (layout->minor == 12)
		values = dict & 1 ? dict + 1 : 0;
	else if (!dict && python_field(python, type, TP_FLAGS) & TPFLAGS_INLINE_VALUES)
		values = object + python_field(python, type, TP_BASICSIZE);

	if (!values)
		return python_dict_get(python, dict, name);
	return search_keys(python, python_word(python, type + layout->ht_cached_keys), values,
			   name);
}

uint64_t python_attribute(const struct python *python, uint64_t object, const char *name)
{
	uint64_t type = python_field(python, object, OB_TYPE);

	if (python->layout.minor >= 11 &&
	    python_field(python, type, TP_FLAGS) & TPFLAGS_MANAGED_DICT)
		return managed_attribute(python, object, type, name);

	uint64_t offset = python_field(python, type, TP_DICTOFFSET);
	return offset ? python_dict_get(python, python_word(python, object + offset), name) : 0;
}
