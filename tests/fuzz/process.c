/*
 * The specimen is the PID of a stopped process, such as a JVM. The input picks a thread and where
 * it stands, and then damages words that a look at it is known to read. It goes by their order, not
 * their addresses, so it means much the same in the next process. The process itself is not
 * changed.
 */
#include "damage.h"

#include "runtime/page_cache.h"
#include "runtime/runtime.h"
#include "runtime/v8/layout.h"
#include "sampler/locator.h"
#include "target/proc_files.h"
#include "target/process.h"

struct word {
	uint64_t key; /* Its address. */
	uint64_t value;
	bool flickers; /* Every other read finds it intact, as if it were being written. */
	bool is_hidden;
};

struct thread {
	struct snapshot snapshot;
	struct backtrace_frame *frames; /* A vector, of the undamaged stack. */
	struct word *words;		/* A map, of all that was read for it. */
};

static struct profile binaries_profile;
static struct process *process;
static struct unwinder *unwinder;
static struct thread *threads;

static size_t (*read_process)(struct memory *, uint64_t, void *, size_t);
static struct memory *intact;
static struct word **seen; /* The map in which to note reads, if any. */
static struct word *damaged;

static size_t read_uncached(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	(void)memory;
	return read_process(&process->target.memory, address, buffer, size);
}

static void note_words(uint64_t address, size_t size)
{
	for (uint64_t at = address & -sizeof at; at < address + size; at += sizeof at) {
		struct word word = { .key = at };

		if (memory_read(intact, at, &word.value, sizeof word.value))
			hmputs(*seen, word);
	}
}

static size_t read_damaged(struct memory *memory, uint64_t address, void *buffer, size_t size)
{
	size_t count = intact->read(intact, address, buffer, size);

	(void)memory;
	if (seen)
		note_words(address, count);
	array_for_each(word, damaged) {
		uint64_t start = MAX(address, word->key);
		uint64_t end = MIN(address + count, word->key + sizeof word->value);

		if (start >= end)
			continue;
		word->is_hidden ^= word->flickers;
		if (!word->is_hidden)
			memcpy((char *)buffer + (start - address),
			       (char *)&word->value + (start - word->key), end - start);
	}
	return count;
}

/* The linker puts these in place of the runtimes' cache, which would hide the words that matter. */
struct memory *__real_page_cache_create(struct memory *source);
struct memory *__wrap_page_cache_create(struct memory *source);
void __wrap_page_cache_clear(struct memory *memory);

struct memory *__wrap_page_cache_create(struct memory *source)
{
	return xmemdup(source, sizeof *source, sizeof *source);
}

void __wrap_page_cache_clear(struct memory *memory)
{
	(void)memory;
}

bool __real_v8_layout_read(struct binary *binary, struct v8_layout *layout);
bool __wrap_v8_layout_read(struct binary *binary, struct v8_layout *layout);

/* It comes from the file, which is not damaged, and would take most of the time. */
bool __wrap_v8_layout_read(struct binary *binary, struct v8_layout *layout)
{
	static struct v8_layout known;
	static bool is_known;

	is_known = is_known || __real_v8_layout_read(binary, &known);
	*layout = known;
	return is_known;
}

/* All that a round does, with nothing remembered. Returns the frames, as a new vector. */
static struct backtrace_frame *look(const struct snapshot *snapshot)
{
	struct profile profile;
	struct locator locator;

	profile_init(&profile);
	locator_init(&locator, &process->target, &profile, unwinder,
		     (struct locator_options){ .lines = true });
	runtimes_need_stop(locator.runtimes, snapshot->tid);
	runtimes_thread_name(locator.runtimes, snapshot->tid);
	/* The second walk goes through the caches that the first has filled. */
	locator_walk(&locator, snapshot);
	locator_walk(&locator, snapshot);
	if (snapshot->syscall.number >= 0) {
		wait_id wait = locator_place(&locator, snapshot, STATE_SLEEPING).wait;

		if (locator_watches(&locator, snapshot->tid, wait))
			locator_refresh_wait(&locator, snapshot->tid, &snapshot->syscall, wait);
	}
	array_for_each(frame, locator.trace.frames)
		assert(frame->named < hmlenu(profile.frames));

	struct backtrace_frame *frames = TAKE(locator.trace.frames);
	locator_deinit(&locator);
	address_space_confirm(process->target.space);
	profile_deinit(&profile);
	return frames;
}

static size_t count_named(const struct backtrace_frame *frames)
{
	size_t count = 0;

	array_for_each(frame, frames)
		count += frame->named != 0;
	return count;
}

static void add_thread(pid_t tid)
{
	struct target *target = &process->target;
	struct thread thread = {
		.snapshot = { .memory = &target->memory, .arch = target->arch, .tid = tid }
	};
	AUTO_FREE char *line = proc_read(target->proc_fd, "task/%d/syscall", tid);
	uint64_t sp, pc;

	assert(line && proc_parse_syscall(line, &thread.snapshot.syscall, &sp, &pc));
	target->arch->from_syscall(&thread.snapshot.syscall, sp, pc, &thread.snapshot.registers);
	/* The first look also opens binaries, which stay open. */
	thread.frames = look(&thread.snapshot);
	arrfree(thread.frames);
	seen = &thread.words;
	thread.frames = look(&thread.snapshot);
	seen = NULL;
	if (count_named(thread.frames)) {
		arrput(threads, thread);
	} else {
		arrfree(thread.frames);
		hmfree(thread.words);
	}
}

SET_UP()
{
	static struct memory uncached = { read_uncached };
	AUTO_ARRAY pid_t *tids = NULL;
	struct error error;

	profile_init(&binaries_profile);
	unwinder = unwinder_create(BACKEND_LIBDW);
	process = process_open(atoi(specimen()));
	assert(process && process_load_image(process, binary_set_create(&binaries_profile, NULL),
					     &error) == IMAGE_LOADED);
	intact = __real_page_cache_create(&uncached);
	read_process = process->target.memory.read;
	process->target.memory.read = read_damaged;
	process_list_threads(process, &tids);
	array_for_each(tid, tids)
		add_thread(*tid);
	assert(arrlen(threads) && "the runtime was recognised");
	return 0;
}

static size_t wrap(uint64_t index, size_t count)
{
	assert(count);
	return index % count;
}

static struct word take_word(struct feed *feed, const struct thread *thread)
{
	return thread->words[wrap(feed_take(feed, 3), hmlenu(thread->words))];
}

/* As if the thread were running near one of its frames, with its registers full of pointers. */
static void take_registers(struct feed *feed, const struct thread *thread,
			   struct snapshot *snapshot)
{
	const struct arch *arch = snapshot->arch;
	struct backtrace_frame frame =
		thread->frames[wrap(feed_take(feed, 1), arrlenu(thread->frames))];
	struct registers *registers = &snapshot->registers;
	uint64_t first = feed_take(feed, 2);

	for (unsigned i = 0; i < arch->register_count; i++)
		registers_set(registers, i,
			      thread->words[wrap(first + i, hmlenu(thread->words))].value);
	registers->pc = frame.pc + (int16_t)feed_take(feed, 2) / 16;
	registers_set(registers, arch->sp_register, frame.sp + (int8_t)feed_take(feed, 1) / 8 * 8L);
	registers_set(registers, arch->fp_register, frame.sp + feed_take(feed, 1) % 32 * 8);
	snapshot->syscall.number = -1;
}

static struct word take_damage(struct feed *feed, const struct thread *thread)
{
	struct word word = take_word(feed, thread);
	uint64_t kind = feed_take(feed, 1);
	struct word other = take_word(feed, thread);
	uint64_t changed = damage_word(feed, word.value);
	/* Another word's pointer makes for cycles, and for objects of the wrong type. */
	const uint64_t values[] = { changed, changed, other.value, other.key };

	word.value = values[kind % ARRAY_SIZE(values)];
	word.flickers = kind >= 224;
	return word;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct feed feed = { data, size };
	const struct thread *thread = &threads[wrap(feed_take(&feed, 1), arrlenu(threads))];
	struct snapshot snapshot = thread->snapshot;

	snapshot.source = feed_take(&feed, 1) % (SNAPSHOT_HELD + 1);
	if (snapshot.source != SNAPSHOT_BLOCKED)
		take_registers(&feed, thread, &snapshot);
	while (feed.size)
		arrput(damaged, take_damage(&feed, thread));

	struct backtrace_frame *frames = look(&snapshot);
	arrfree(frames);
	arrfree(damaged);
	return 0;
}
