/* Where a JVM keeps things, from the VMStructs tables in which libjvm describes itself. */
#pragma once

#include "../interface.h"

/* A member of a C++ class. `offset` is an address for a static one. */
struct field {
	uint64_t offset;
	uint8_t size; /* At most 8; 0 if this version has no such member. */
};

/* Sizes of types and values of constants are `offset`s too. */
struct layout {
	struct field major_version, release;
	struct field flags, flag_count, flag_size, flag_name, flag_address;
	struct field growable_length, growable_data, array_data;

	struct field code_low, code_high, code_heaps, call_stub_return;
	struct field heap_memory, heap_segment_map, heap_segment_shift, space_low, space_high;
	struct field block_size, block_used;
	struct field blob_name, blob_frame_words;
	struct field blob_code_begin, blob_code_end;	  /* Up to 22. */
	struct field blob_code_offset, blob_data_offset;  /* The same, from 23. */
	struct field blob_mutable_data, blob_relocations; /* From 25. */
	struct field nmethod_method, nmethod_id, nmethod_original_pc;
	struct field nmethod_deopt, nmethod_deopt_handle; /* Addresses up to 22, then offsets. */
	struct field nmethod_points, nmethod_points_end, nmethod_scopes, nmethod_metadata;
	struct field nmethod_immutable_data; /* From 23. */

	struct field method_const;
	struct field const_size, const_pool, const_flags, const_code_size, const_name;
	struct field pool_size, pool_holder, pool_source_file;
	struct field class_name, class_super, class_layout, class_pool, class_source_file;
	struct field class_fields, class_field_stream; /* Up to 20; from 21. */
	struct field symbol_length, symbol_text;

	struct field thread_count, thread_list, list_length, list_threads;
	struct field thread_next; /* In 11, where the list is a linked one. */
	struct field thread_os, os_tid, thread_object, thread_stack_base, thread_stack_size;
	struct field thread_anchor, wrapper_anchor, anchor_sp, anchor_pc, anchor_fp;
	struct field thread_entering, thread_waiting, thread_owner_id, thread_locks;
	struct field locks_top, locks_base;
	struct field monitor_object, monitor_owner, monitor_stack_locker;
	struct field handle_slot; /* Where there is none, objects are held directly. */

	struct field collected_heap, collections;
	struct field oop_base, oop_shift, class_base, class_shift, mark_class_shift;
	struct field mirror_class;
	struct {
		struct field globals, heap, offset_mask, good_mask, table, table_map;
		struct field forwarding_size, forwarding_start, forwarding_shift, entry_count;
	} z;
	struct {
		struct field globals, heap, offset_mask, bad_mask, allocator, pages, heap_size;
		struct field forwarding_size;
	} generational_z;
};

/*
 * Reads the tables of a loaded libjvm. False if they lack something that every known version has,
 * as they also may until the library has initialised itself.
 */
bool layout_read(struct layout *layout, const struct runtime_image *image, struct memory *memory);
