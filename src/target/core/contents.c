#include "contents.h"

#include "base/bytes.h"
#include "base/containers.h"

#include <gelf.h>
#include <inttypes.h>
#include <string.h>

/* A thread takes up to 12 KB of notes, with every vector register: this is 80,000 threads. */
enum { NOTES_LIMIT = 1 << 30 };

/* A note's data. Fields past its end read as 0. */
struct note {
	const uint8_t *bytes;
	size_t size, word;
};

static uint64_t note_field(const struct note *note, size_t offset, size_t size)
{
	return bytes_uint((struct bytes){ note->bytes, note->size }, offset, size);
}

static uint64_t note_word(const struct note *note, size_t index)
{
	return note_field(note, index * note->word, note->word);
}

/* struct elf_prstatus: a signal, two masks, four ids, four times, the registers, and a flag. */
static bool take_status(struct core_contents *contents, const struct note *note)
{
	enum { SIGNAL_AT = 12, X86_64_FS_BASE = 21 };
	const struct arch *arch = contents->arch;
	size_t ids = 16 + 2 * note->word, registers = ids + 16 + 8 * note->word;
	struct thread_status status = { .thread.tid = (pid_t)note_field(note, ids, sizeof(pid_t)) };
	struct core_thread *thread = &status.thread;

	if (note->size < registers + note->word ||
	    !arch->from_regset(note->bytes + registers, note->size - registers - note->word,
			       &thread->registers, &thread->syscall))
		return false;
	if (arch->elf_machine == EM_X86_64)
		status.thread_pointer = note_word(note, registers / note->word + X86_64_FS_BASE);
	if (!contents->threads)
		contents->signal = (int)note_field(note, SIGNAL_AT, sizeof(short));
	arrput(contents->threads, status);
	return true;
}

/* On aarch64 the thread pointer has a note of its own, after the thread's registers. */
static void take_thread_pointer(struct core_contents *contents, const struct note *note)
{
	if (contents->threads && note->size >= note->word)
		arrlast(contents->threads).thread_pointer = note_word(note, 0);
}

/* struct elf_prpsinfo ends with four ids, the name, and the arguments, which are never read. */
static bool take_process(struct core_contents *contents, const struct note *note)
{
	enum { IDS = 16, NAME = 16, ARGUMENTS = 80 };

	if (note->size < IDS + NAME + ARGUMENTS)
		return false;

	size_t ids = note->size - ARGUMENTS - NAME - IDS;
	contents->pid = (pid_t)note_field(note, ids, sizeof(pid_t));
	contents->parent_pid = (pid_t)note_field(note, ids + sizeof(pid_t), sizeof(pid_t));
	memcpy(contents->name, note->bytes + ids + IDS, NAME);
	return true;
}

static bool take_auxv(struct core_contents *contents, const struct note *note)
{
	for (size_t i = 0; i < note->size / note->word; i += 2) {
		if (note_word(note, i) == AT_ENTRY)
			contents->entry = note_word(note, i + 1);
		if (note_word(note, i) == AT_SYSINFO_EHDR)
			contents->vdso = note_word(note, i + 1);
	}
	return true;
}

/* A count and a page size; a start, an end and a page for each mapping; and then their paths. */
static bool take_files(struct core_contents *contents, const struct note *note)
{
	uint64_t count = note_word(note, 0), page_size = note_word(note, 1);

	if (count > note->size / note->word / 3)
		return false;
	for (size_t i = 0, at = (2 + 3 * count) * note->word; i < count; i++) {
		const uint8_t *end =
			at < note->size ? memchr(note->bytes + at, 0, note->size - at) : NULL;
		struct mapping file = {
			.start = note_word(note, 2 + 3 * i),
			.end = note_word(note, 3 + 3 * i),
			.file_offset = note_word(note, 4 + 3 * i) * page_size,
		};

		if (!end || file.start >= file.end ||
		    (contents->files && file.start < arrlast(contents->files).end))
			return false;
		file.path = (const char *)note->bytes + at;
		at = (size_t)(end + 1 - note->bytes);
		arrput(contents->files, file);
	}
	return true;
}

static bool take_note(struct core_contents *contents, uint32_t type, const struct note *note,
		      struct error *error)
{
	static const struct {
		uint32_t type;
		bool (*take)(struct core_contents *contents, const struct note *note);
		const char *subject;
	} readers[] = {
		{ NT_PRSTATUS, take_status, "a thread's registers" },
		{ NT_PRPSINFO, take_process, "the process" },
		{ NT_AUXV, take_auxv, "the auxiliary vector" },
		{ NT_FILE, take_files, "the mapped files" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		if (readers[i].type == type && !readers[i].take(contents, note))
			return error_set(error, "is corrupt: its note on %s makes no sense",
					 readers[i].subject);
	return true;
}

static bool take_notes(struct core_contents *contents, Elf *elf, const GElf_Phdr *header,
		       struct error *error)
{
	static const char owner[] = "CORE";
	Elf_Data *data =
		elf_getdata_rawchunk(elf, (int64_t)header->p_offset, header->p_filesz, ELF_T_NHDR);

	if (!data)
		return error_set(error, "cannot be read: %s", elf_errmsg(-1));
	for (size_t at = 0, name_at, data_at; at < data->d_size;) {
		const uint8_t *bytes = data->d_buf;
		GElf_Nhdr head;

		if (!(at = gelf_getnote(data, at, &head, &name_at, &data_at)))
			return error_set(error,
					 "is corrupt: a note runs past the end of the notes");

		struct note note = { bytes + data_at, head.n_descsz, contents->arch->word_size };
		if (head.n_namesz == sizeof owner &&
		    !memcmp(bytes + name_at, owner, sizeof owner) &&
		    !take_note(contents, head.n_type, &note, error))
			return false;
		if (head.n_type == NT_ARM_TLS && contents->arch->elf_machine == EM_AARCH64)
			take_thread_pointer(contents, &note);
	}
	return true;
}

static int compare_segments(const void *left, const void *right)
{
	const struct core_segment *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static bool is_cut(uint64_t size, struct error *error)
{
	return error_set(error,
			 "is cut short at %" PRIu64 " bytes, before the end of its list of threads "
			 "(was the disk full, or `ulimit -c` too low?)",
			 size);
}

static bool take_header(struct core_contents *contents, Elf *elf, const GElf_Phdr *header,
			uint64_t size, struct error *error)
{
	uint64_t file_end = header->p_offset + header->p_filesz,
		 end = header->p_vaddr + header->p_memsz;

	if (file_end < header->p_offset || end < header->p_vaddr)
		return error_set(error, "is corrupt: a segment's size makes no sense");
	if (header->p_filesz)
		contents->full_size = MAX(contents->full_size, file_end);
	if (header->p_type == PT_LOAD && header->p_memsz) {
		struct core_segment segment = { header->p_vaddr, end, header->p_offset,
						MIN(header->p_filesz, header->p_memsz),
						header->p_flags };

		arrput(contents->segments, segment);
	}
	if (header->p_type != PT_NOTE || !header->p_filesz)
		return true;
	if (file_end > size)
		return is_cut(size, error);
	return take_notes(contents, elf, header, error);
}

static bool take_headers(struct core_contents *contents, Elf *elf, size_t count, uint64_t size,
			 struct error *error)
{
	uint64_t notes_size = 0;

	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(elf, (int)i, &header))
			return is_cut(size, error);
		notes_size += header.p_type == PT_NOTE ? MIN(header.p_filesz, size) : 0;
		if (notes_size > NOTES_LIMIT)
			return error_set(error, "has more than 1 GB of notes, which is the limit");
		if (!take_header(contents, elf, &header, size, error))
			return false;
	}
	array_sort(contents->segments, compare_segments);
	for (ptrdiff_t i = 1; i < arrlen(contents->segments); i++)
		if (contents->segments[i].start < contents->segments[i - 1].end)
			return error_set(error, "is corrupt: its segments overlap");
	return true;
}

bool core_contents_parse(struct core_contents *contents, Elf *elf, uint64_t size,
			 struct error *error)
{
	GElf_Ehdr header;
	size_t count;

	*contents = (struct core_contents){ .full_size = size };
	if (!gelf_getehdr(elf, &header))
		return error_set(error, "is not a core file");
	if (header.e_type != ET_CORE)
		return error_set(error, "is a program or a library, not a core file");
	contents->arch = arch_for_machine(header.e_machine);
	if (!contents->arch || header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    (header.e_ident[EI_CLASS] == ELFCLASS32) != (contents->arch->word_size == 4))
		return error_set(error,
				 "is from a CPU that wallprof does not know (ELF machine %u)",
				 header.e_machine);
	/* The kernel writes a section only to count more segments than the header can. */
	contents->by_debugger = header.e_shstrndx != SHN_UNDEF;
	if (elf_getphdrnum(elf, &count) < 0 || count < header.e_phnum)
		return is_cut(size, error);
	if (!take_headers(contents, elf, count, size, error))
		return false;
	return contents->threads || error_set(error, "is corrupt: it lists no threads");
}

void core_contents_deinit(struct core_contents *contents)
{
	arrfree(contents->segments);
	arrfree(contents->files);
	arrfree(contents->threads);
}

const struct core_segment *core_contents_segment(const struct core_contents *contents,
						 uint64_t address)
{
	const struct core_segment *segments = contents->segments;
	size_t count = arrlenu(segments);
	size_t index = FIRST_INDEX(i, count, segments[i].end > address);

	return index < count && segments[index].start <= address ? &segments[index] : NULL;
}

struct mapping *core_contents_mappings(const struct core_contents *contents)
{
	struct mapping *mappings = NULL;
	size_t file = 0, file_count = arrlenu(contents->files);
	size_t next = 0, segment_count = arrlenu(contents->segments);

	while (file < file_count || next < segment_count) {
		struct mapping mapping = { .path = "" };

		if (next == segment_count ||
		    (file < file_count &&
		     contents->files[file].start < contents->segments[next].end)) {
			mapping = contents->files[file++];
		} else {
			mapping.start = contents->segments[next].start;
			mapping.end = contents->segments[next++].end;
			if (mapping.start == contents->vdso)
				mapping.path = "[vdso]";
		}
		/* A file's segment comes after it, and adds only its permissions. */
		if (mappings && mapping.start < arrlast(mappings).end)
			continue;

		const struct core_segment *segment = core_contents_segment(contents, mapping.start);
		mapping.executable = segment && segment->flags & PF_X;
		arrput(mappings, mapping);
	}
	return mappings;
}
