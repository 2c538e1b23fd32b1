#include "image.h"

#include "base/containers.h"
#include "notes.h"

#include <errno.h>
#include <lzma.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
	/* A file ends with its section headers, and the last of its names. */
	TAIL_SIZE = 16 * 1024,
	/* Linkers make about 40, and one for each library needed. */
	MAX_DYNAMIC_ENTRIES = 4096,
};

static void replace_lost_page(int number, siginfo_t *info, void *context)
{
	int saved_errno = errno;
	uintptr_t page_size = (uintptr_t)getpagesize();
	void *page = (void *)((uintptr_t)info->si_addr & -page_size);

	(void)context;
	if (info->si_code != BUS_ADRERR ||
	    mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) == MAP_FAILED) {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved_errno;
}

void image_prepare_process(void)
{
	struct sigaction action = { .sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
	elf_version(EV_CURRENT);
}

/* Zeros follow every image, so that a string ends even if the file changes after we checked. */
static size_t reserved_size(size_t size)
{
	return size + (size_t)getpagesize();
}

static uint8_t *reserve(size_t size)
{
	void *bytes = mmap(NULL, reserved_size(size), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return bytes == MAP_FAILED ? NULL : bytes;
}

static void forget_sections(uint8_t *bytes)
{
	bool is_32 = bytes[EI_CLASS] == ELFCLASS32;

	memset(bytes + (is_32 ? offsetof(Elf32_Ehdr, e_shoff) : offsetof(Elf64_Ehdr, e_shoff)), 0,
	       is_32 ? sizeof(Elf32_Off) : sizeof(Elf64_Off));
	/* e_shnum and e_shstrndx end the header. */
	memset(bytes + (is_32 ? offsetof(Elf32_Ehdr, e_shnum) : offsetof(Elf64_Ehdr, e_shnum)), 0,
	       2 * sizeof(Elf64_Half));
}

/*
 * Section headers play no part in running a program, so they may hold anything. An extended count
 * (e_shnum of 0) is for object files, and would let a sparse file make libelf allocate without end.
 */
static bool has_sound_sections(const struct image *image)
{
	uint8_t word_size = image->layout.word_size;
	uint64_t offset = ELF_FIELD(image->bytes, word_size, Ehdr, e_shoff);
	uint64_t count = ELF_FIELD(image->bytes, word_size, Ehdr, e_shnum);

	return offset % word_size == 0 &&
	       ELF_FIELD(image->bytes, word_size, Ehdr, e_shstrndx) < count &&
	       bytes_slice(image->bytes, offset, count * ELF_SIZEOF(word_size, Shdr)).size;
}

static void read_sections(struct image *image)
{
	size_t names;
	Elf_Scn *handle;

	for (size_t i = 0; (handle = elf_getscn(image->elf, i)); i++) {
		struct section section = { .name = "", .handle = handle };

		if (gelf_getshdr(handle, &section.header) && section.header.sh_type != SHT_NOBITS)
			section.bytes = bytes_slice(image->bytes, section.header.sh_offset,
						    section.header.sh_size);
		arrput(image->sections, section);
	}
	if (elf_getshdrstrndx(image->elf, &names) != 0 || names >= arrlenu(image->sections))
		return;
	array_for_each(section, image->sections)
		section->name = bytes_string(image->sections[names].bytes, section->header.sh_name);
}

static uint64_t checksum(struct bytes bytes)
{
	size_t tail = MIN(bytes.size, TAIL_SIZE);
	uint64_t head = lzma_crc64(bytes.data, MIN(bytes.size, ELF_HEAD_SIZE), 0);

	return lzma_crc64(bytes.data + bytes.size - tail, tail, head);
}

/* Takes over a reservation. */
static struct image *image_create(uint8_t *bytes, size_t size)
{
	struct image *image = XCNEW(struct image);

	image->bytes = (struct bytes){ bytes, size };
	if (elf_layout_parse(&image->layout, bytes, size)) {
		if (!has_sound_sections(image))
			forget_sections(bytes);
		image->elf = elf_memory((char *)bytes, size);
	}
	if (!image->elf) {
		image_destroy(image);
		return NULL;
	}
	read_sections(image);

	/* A debug file's program headers describe the file that it was cut from. */
	const struct section *notes = image_section(image, ".note.gnu.build-id");
	if (notes)
		notes_parse(notes->bytes, notes->header.sh_addralign, &image->layout);
	image->checksum = checksum(image->bytes);
	return image;
}

struct image *image_from_file(int fd, size_t max_copied)
{
	struct stat status;

	if (fstat(fd, &status) != 0)
		return NULL;

	size_t size = (size_t)status.st_size;
	uint8_t *bytes = reserve(size);
	if (!bytes)
		return NULL;

	/* Private and writable, since section headers are edited in place. */
	bool filled = size <= max_copied
			      ? pread(fd, bytes, size, 0) == status.st_size
			      : mmap(bytes, size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, 0) != MAP_FAILED;
	if (!filled) {
		munmap(bytes, reserved_size(size));
		return NULL;
	}

	struct image *image = image_create(bytes, size);
	if (image)
		image->is_mapped = size > max_copied;
	return image;
}

void image_shed(const struct image *image)
{
	size_t page = (size_t)getpagesize();

	if (!image->is_mapped)
		return;
	array_for_each(load, image->layout.loads) {
		/* Not the first page, nor any beyond: their headers may have been edited. */
		size_t offset = MIN(load->file_offset, image->bytes.size);
		size_t start = offset / page * page + page;
		size_t end =
			(offset + MIN(load->file_size, image->bytes.size - offset)) / page * page;

		if (start < end)
			madvise((void *)(image->bytes.data + start), end - start, MADV_DONTNEED);
	}
}

struct image *image_from_bytes(const void *bytes, size_t size)
{
	uint8_t *copy = reserve(size);

	return copy ? image_create(memcpy(copy, bytes, size), size) : NULL;
}

struct image *image_from_memory(struct memory *memory, const struct elf_layout *layout,
				uint64_t bias, size_t max_size)
{
	uint64_t size = ELF_HEAD_SIZE, total = 0;

	array_for_each(load, layout->loads) {
		total += load->file_size;
		if (MAX(load->file_offset, MAX(load->file_size, total)) > max_size)
			return NULL;
		size = MAX(size, load->file_offset + load->file_size);
	}

	uint8_t *bytes = reserve(size);
	if (!bytes)
		return NULL;
	AUTO_ARRAY struct segment *loads = NULL;
	array_for_each(load, layout->loads) {
		arrput(loads, *load);
		/* A core file leaves out most of a binary, and zeros must not pass for its code. */
		arrlast(loads).file_size = memory->read(memory, bias + load->file_vaddr,
							bytes + load->file_offset, load->file_size);
	}
	forget_sections(bytes);

	struct image *image = image_create(bytes, size);
	if (image) {
		image->bias = bias;
		arrfree(image->layout.loads);
		image->layout.loads = TAKE(loads);
	}
	return image;
}

void image_destroy(struct image *image)
{
	if (!image)
		return;
	arrfree(image->sections);
	elf_end(image->elf);
	elf_layout_deinit(&image->layout);
	munmap((void *)image->bytes.data, reserved_size(image->bytes.size));
	free(image);
}

bool image_is_intact(const struct image *image)
{
	return checksum(image->bytes) == image->checksum;
}

const struct section *image_section(const struct image *image, const char *name)
{
	array_for_each(section, image->sections)
		if (section->bytes.size && strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

const struct section *image_section_of_type(const struct image *image, uint32_t type)
{
	array_for_each(section, image->sections)
		if (section->bytes.size && section->header.sh_type == type)
			return section;
	return NULL;
}

struct bytes image_loaded(const struct image *image, uint64_t file_vaddr)
{
	array_for_each(load, image->layout.loads) {
		uint64_t distance = file_vaddr - load->file_vaddr;

		if (distance < load->file_size) {
			struct bytes bytes = bytes_from(image->bytes, load->file_offset);

			bytes.size = MIN(bytes.size, load->file_size);
			return bytes_from(bytes, distance);
		}
	}
	return (struct bytes){ 0 };
}

/* glibc relocates the dynamic section in memory, except the vDSO's; musl never does. */
uint64_t image_unrelocate(const struct image *image, uint64_t pointer)
{
	return pointer >= image->bias ? pointer - image->bias : pointer;
}

uint64_t image_dynamic_value(const struct image *image, uint64_t tag)
{
	const struct segment *dynamic = &image->layout.dynamic;
	struct bytes entries = bytes_slice(image->bytes, dynamic->file_offset, dynamic->file_size);
	size_t word_size = image->layout.word_size;

	for (size_t i = 0; i < MAX_DYNAMIC_ENTRIES; i++) {
		uint64_t found = bytes_uint(entries, 2 * i * word_size, word_size);

		if (found == tag)
			return bytes_uint(entries, (2 * i + 1) * word_size, word_size);
		if (found == DT_NULL)
			break;
	}
	return 0;
}

struct bytes image_dynamic_table(const struct image *image, uint64_t tag)
{
	uint64_t pointer = image_dynamic_value(image, tag);

	return pointer ? image_loaded(image, image_unrelocate(image, pointer))
		       : (struct bytes){ 0 };
}
