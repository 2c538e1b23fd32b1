#include "layout.h"

#include "base/containers.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>

enum {
	MAX_ENTRIES = 8192, /* The largest table has about 1,000. */
	MAX_NAME = 128,
	MAX_SPELLINGS = 3,
};

/* clang-format off */
#define NEED(member, ...) { offsetof(struct layout, member), true, { __VA_ARGS__ } }
#define WANT(member, ...) { offsetof(struct layout, member), false, { __VA_ARGS__ } }
/* clang-format on */

/* "Class::member" is a member, a bare name the size of a type, and "=name" a constant. */
static const struct wanted {
	size_t at;
	bool required;
	const char *names[MAX_SPELLINGS]; /* The first that the JVM has counts. */
} wanted[] = {
	NEED(major_version, "Abstract_VM_Version::_vm_major_version"),
	NEED(release, "Abstract_VM_Version::_s_vm_release"),
	NEED(flags, "JVMFlag::flags"),
	NEED(flag_count, "JVMFlag::numFlags"),
	NEED(flag_size, "JVMFlag"),
	NEED(flag_name, "JVMFlag::_name"),
	NEED(flag_address, "JVMFlag::_addr"),
	NEED(growable_length, "GrowableArrayBase::_len", "GenericGrowableArray::_len"),
	NEED(growable_data, "GrowableArray<int>::_data"),
	NEED(array_data, "Array<u1>::_data"),

	NEED(code_low, "CodeCache::_low_bound"),
	NEED(code_high, "CodeCache::_high_bound"),
	NEED(code_heaps, "CodeCache::_heaps"),
	NEED(call_stub_return, "StubRoutines::_call_stub_return_address"),
	NEED(heap_memory, "CodeHeap::_memory"),
	NEED(heap_segment_map, "CodeHeap::_segmap"),
	NEED(heap_segment_shift, "CodeHeap::_log2_segment_size"),
	NEED(space_low, "VirtualSpace::_low"),
	NEED(space_high, "VirtualSpace::_high"),
	NEED(block_size, "HeapBlock"),
	NEED(block_used, "HeapBlock::Header::_used"),
	NEED(blob_name, "CodeBlob::_name"),
	NEED(blob_frame_words, "CodeBlob::_frame_size"),
	WANT(blob_code_begin, "CodeBlob::_code_begin"),
	WANT(blob_code_end, "CodeBlob::_code_end"),
	WANT(blob_code_offset, "CodeBlob::_code_offset"),
	NEED(blob_data_offset, "CodeBlob::_data_offset"),
	WANT(blob_mutable_data, "CodeBlob::_mutable_data"),
	WANT(blob_relocations, "CodeBlob::_relocation_size"),
	NEED(nmethod_method, "nmethod::_method", "CompiledMethod::_method"),
	NEED(nmethod_id, "nmethod::_compile_id"),
	NEED(nmethod_original_pc, "nmethod::_orig_pc_offset"),
	NEED(nmethod_deopt, "CompiledMethod::_deopt_handler_begin",
	     "nmethod::_deopt_handler_offset"),
	WANT(nmethod_deopt_handle, "CompiledMethod::_deopt_mh_handler_begin",
	     "nmethod::_deopt_mh_handler_offset"),
	NEED(nmethod_points, "nmethod::_scopes_pcs_offset"),
	NEED(nmethod_points_end, "nmethod::_scopes_data_offset", "nmethod::_dependencies_offset"),
	NEED(nmethod_scopes, "CompiledMethod::_scopes_data_begin", "nmethod::_scopes_data_offset"),
	WANT(nmethod_metadata, "nmethod::_metadata_offset"),
	WANT(nmethod_immutable_data, "nmethod::_immutable_data"),

	NEED(method_const, "Method::_constMethod"),
	NEED(const_size, "ConstMethod"),
	NEED(const_pool, "ConstMethod::_constants"),
	NEED(const_flags, "ConstMethod::_flags._flags", "ConstMethod::_flags"),
	NEED(const_code_size, "ConstMethod::_code_size"),
	NEED(const_name, "ConstMethod::_name_index"),
	NEED(pool_size, "ConstantPool"),
	NEED(pool_holder, "ConstantPool::_pool_holder"),
	WANT(pool_source_file, "ConstantPool::_source_file_name_index"),
	NEED(class_name, "Klass::_name"),
	NEED(class_super, "Klass::_super"),
	NEED(class_layout, "Klass::_layout_helper"),
	NEED(class_pool, "InstanceKlass::_constants"),
	WANT(class_source_file, "InstanceKlass::_source_file_name_index"),
	WANT(class_fields, "InstanceKlass::_fields"),
	WANT(class_field_stream, "InstanceKlass::_fieldinfo_stream"),
	NEED(symbol_length, "Symbol::_length"),
	NEED(symbol_text, "Symbol::_body"),

	NEED(thread_count, "Threads::_number_of_threads"),
	NEED(thread_list, "ThreadsSMRSupport::_java_thread_list", "Threads::_thread_list"),
	WANT(list_length, "ThreadsList::_length"),
	WANT(list_threads, "ThreadsList::_threads"),
	WANT(thread_next, "JavaThread::_next"),
	NEED(thread_os, "JavaThread::_osthread", "Thread::_osthread"),
	NEED(os_tid, "OSThread::_thread_id"),
	NEED(thread_object, "JavaThread::_threadObj"),
	NEED(thread_stack_base, "JavaThread::_stack_base"),
	NEED(thread_stack_size, "JavaThread::_stack_size"),
	NEED(thread_anchor, "JavaThread::_anchor"),
	NEED(wrapper_anchor, "JavaCallWrapper::_anchor"),
	NEED(anchor_sp, "JavaFrameAnchor::_last_Java_sp"),
	NEED(anchor_pc, "JavaFrameAnchor::_last_Java_pc"),
	NEED(anchor_fp, "JavaFrameAnchor::_last_Java_fp"),
	NEED(thread_entering, "JavaThread::_current_pending_monitor",
	     "Thread::_current_pending_monitor"),
	NEED(thread_waiting, "JavaThread::_current_waiting_monitor",
	     "Thread::_current_waiting_monitor"),
	WANT(thread_owner_id, "JavaThread::_monitor_owner_id"),
	WANT(thread_locks, "JavaThread::_lock_stack"),
	WANT(locks_top, "LockStack::_top"),
	WANT(locks_base, "LockStack::_base[0]"),
	NEED(monitor_object, "ObjectMonitor::_object"),
	NEED(monitor_owner, "ObjectMonitor::_owner"),
	WANT(monitor_stack_locker, "ObjectMonitor::_stack_locker"),
	WANT(handle_slot, "OopHandle::_obj"),

	NEED(collected_heap, "Universe::_collectedHeap"),
	NEED(collections, "CollectedHeap::_total_collections"),
	NEED(oop_base, "CompressedOops::_base", "CompressedOops::_narrow_oop._base",
	     "Universe::_narrow_oop._base"),
	NEED(oop_shift, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift",
	     "Universe::_narrow_oop._shift"),
	NEED(class_base, "CompressedKlassPointers::_base",
	     "CompressedKlassPointers::_narrow_klass._base", "Universe::_narrow_klass._base"),
	NEED(class_shift, "CompressedKlassPointers::_shift",
	     "CompressedKlassPointers::_narrow_klass._shift", "Universe::_narrow_klass._shift"),
	WANT(mark_class_shift, "=markWord::klass_shift"),
	NEED(mirror_class, "java_lang_Class::_klass_offset"),

/* While both kinds of ZGC existed, from 21 to 23, the older one's names began with X. */
#define EITHER_Z(name) "X" name, "Z" name
	WANT(z.globals, EITHER_Z("GlobalsForVMStructs::_instance_p")),
	WANT(z.offset_mask, "XGlobalsForVMStructs::_XAddressOffsetMask",
	     "ZGlobalsForVMStructs::_ZAddressOffsetMask"),
	WANT(z.good_mask, "XGlobalsForVMStructs::_XAddressGoodMask",
	     "ZGlobalsForVMStructs::_ZAddressGoodMask"),
	WANT(z.heap, EITHER_Z("CollectedHeap::_heap")),
	WANT(z.table, EITHER_Z("Heap::_forwarding_table")),
	WANT(z.table_map, EITHER_Z("GranuleMapForForwarding::_map")),
	WANT(z.forwarding_size, EITHER_Z("Forwarding")),
	WANT(z.forwarding_start, EITHER_Z("Forwarding::_virtual")),
	WANT(z.forwarding_shift, EITHER_Z("Forwarding::_object_alignment_shift")),
	WANT(z.entry_count, EITHER_Z("Forwarding::_entries")),
	WANT(generational_z.globals, "ZGlobalsForVMStructs::_instance_p"),
	WANT(generational_z.offset_mask, "ZGlobalsForVMStructs::_ZAddressOffsetMask"),
	WANT(generational_z.bad_mask, "ZGlobalsForVMStructs::_ZPointerLoadBadMask"),
	WANT(generational_z.heap, "ZCollectedHeap::_heap"),
	WANT(generational_z.heap_size, "ZHeap"),
	WANT(generational_z.allocator, "ZHeap::_page_allocator"),
	WANT(generational_z.pages, "ZHeap::_page_table"),
	WANT(generational_z.forwarding_size, "ZForwarding"),
};

struct entry {
	char *key;
	struct field value;
};

struct reader {
	const struct runtime_image *image;
	struct memory *memory;
	struct entry *entries;
};

static uint64_t read_word(const struct reader *reader, uint64_t address)
{
	return memory_uint(reader->memory, address, sizeof(uint64_t));
}

/* The value of the variable gHotSpotVM<table><rest>. */
static uint64_t read_export(const struct reader *reader, const char *table, const char *rest)
{
	char name[MAX_NAME];

	snprintf(name, sizeof name, "gHotSpotVM%s%s", table, rest);
	return read_word(reader, runtime_export(reader->image, name));
}

/* Appends to `name` the string that the word at `address` points to. False if that is NULL. */
static bool append_name(const struct reader *reader, uint64_t address, char name[MAX_NAME])
{
	uint64_t text = read_word(reader, address);
	size_t used = strlen(name);

	if (text)
		name[used + reader->memory->read(reader->memory, text, name + used,
						 MAX_NAME - 1 - used)] = '\0';
	return text;
}

/* For the tables that give a number for each name: types' sizes, and constants. */
static void read_numbers(struct reader *reader, const char *table, const char *prefix,
			 const char *name_column, const char *value_column)
{
	uint64_t at = read_export(reader, table, "s");
	uint64_t stride = read_export(reader, table, "EntryArrayStride");
	uint64_t name_offset = read_export(reader, table, name_column);
	uint64_t value_offset = read_export(reader, table, value_column);

	for (int i = 0; at && i < MAX_ENTRIES; i++, at += stride) {
		char name[MAX_NAME];

		snprintf(name, sizeof name, "%s", prefix);
		if (!append_name(reader, at + name_offset, name))
			break;

		struct field number = { read_word(reader, at + value_offset), sizeof(uint64_t) };
		shput(reader->entries, name, number);
	}
}

/* Pointers and embedded structures count as words. */
static uint8_t width_of(struct reader *reader, const char *type)
{
	uint64_t size = shget(reader->entries, without_prefix(type, "const ")).offset;

	return size && size < sizeof(uint64_t) ? (uint8_t)size : sizeof(uint64_t);
}

static void read_members(struct reader *reader)
{
	uint64_t at = read_export(reader, "Struct", "s");
	uint64_t stride = read_export(reader, "Struct", "EntryArrayStride");
	uint64_t class_name = read_export(reader, "Struct", "EntryTypeNameOffset");
	uint64_t member_name = read_export(reader, "Struct", "EntryFieldNameOffset");
	uint64_t type_name = read_export(reader, "Struct", "EntryTypeStringOffset");
	uint64_t is_static = read_export(reader, "Struct", "EntryIsStaticOffset");
	uint64_t offset = read_export(reader, "Struct", "EntryOffsetOffset");
	uint64_t address = read_export(reader, "Struct", "EntryAddressOffset");

	for (int i = 0; at && i < MAX_ENTRIES; i++, at += stride) {
		char name[MAX_NAME] = "", type[MAX_NAME] = "";

		if (!append_name(reader, at + class_name, name))
			break;
		strncat(name, "::", sizeof name - 1 - strlen(name));
		append_name(reader, at + member_name, name);
		append_name(reader, at + type_name, type);

		uint64_t column = (uint32_t)read_word(reader, at + is_static) ? address : offset;
		struct field member = { read_word(reader, at + column), width_of(reader, type) };
		shput(reader->entries, name, member);
	}
}

bool layout_read(struct layout *layout, const struct runtime_image *image, struct memory *memory)
{
	struct reader reader = { .image = image, .memory = memory };
	bool complete = true;

	sh_new_arena(reader.entries);
	read_numbers(&reader, "Type", "", "EntryTypeNameOffset", "EntrySizeOffset");
	read_numbers(&reader, "LongConstant", "=", "EntryNameOffset", "EntryValueOffset");
	read_members(&reader);

	*layout = (struct layout){ 0 };
	for (const struct wanted *want = wanted; want < wanted + ARRAY_SIZE(wanted); want++) {
		struct field *field = (struct field *)((char *)layout + want->at);

		for (int i = 0; i < MAX_SPELLINGS && want->names[i] && !field->size; i++)
			*field = shget(reader.entries, want->names[i]);
		complete &= field->size || !want->required;
	}
	shfree(reader.entries);
	return complete;
}
