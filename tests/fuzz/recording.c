/* The input is a pprof file or folded text. If it is accepted, it is drawn in every format. */
#include "damage.h"

#include "base/text.h"
#include "report/diff.h"
#include "report/formats.h"
#include "report/recording.h"

static FILE *nowhere;

SET_UP()
{
	nowhere = fopen("/dev/null", "we");
	return 0;
}

/* They follow from the size, so that a seed is a plain file. */
static struct report_options options_for(size_t size)
{
	return (struct report_options){
		.group = size % (GROUP_ALL + 1),
		.invert = size >> 2 & 1,
		.lines = size >> 3 & 1,
		.truncate = size >> 4 & 1,
		.max_width = size % 5 * 20,
		.threshold_percent = (double)(size % 3),
		.filter.states = size % 7 ? 0 : 1U << STATE_SLEEPING,
	};
}

static char *save(const struct profile *profile, size_t *size)
{
	char *bytes;
	FILE *out = open_memstream(&bytes, size);

	report_write_pprof(profile, &(struct report_options){ 0 }, out);
	fclose(out);
	return bytes;
}

/* Whatever we save, we can read. */
static void save_and_load(const struct profile *profile, struct profile *again)
{
	size_t size;
	AUTO_FREE char *bytes = save(profile, &size);
	struct error error;

	if (!recording_parse(again, bytes, size, &error)) {
		fprintf(stderr, "%s\n", error.message);
		abort();
	}
}

static void draw(const struct profile *profile, const struct report_options *options)
{
	report_writer *const writers[] = { report_write_text,	report_write_html,
					   report_write_folded, report_write_speedscope,
					   report_write_trace,	report_write_json };
	diff_writer *const diff_writers[] = { diff_write_text, diff_write_folded, diff_write_json,
					      diff_write_html };
	struct profile again;
	struct diff diff;

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		writers[i](profile, options, nowhere);
	profile_init(&again);
	save_and_load(profile, &again);
	/* Else nothing would differ. */
	if (arrlen(again.threads))
		array_clear(again.threads->spans);
	diff_init(&diff, &again, profile, options);
	for (size_t i = 0; i < ARRAY_SIZE(diff_writers); i++)
		diff_writers[i](&diff, options, nowhere);
	diff_deinit(&diff);
	profile_deinit(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct report_options options = options_for(size);
	struct error error = { "" };
	struct profile profile;

	profile_init(&profile);
	if (recording_parse(&profile, data, size, &error)) {
		for (ptrdiff_t i = 0; i < shlen(profile.strings); i++)
			assert(text_is_safe(profile.strings[i].key,
					    strlen(profile.strings[i].key)));
		draw(&profile, &options);
	} else {
		assert(*error.message);
	}
	profile_deinit(&profile);
	return 0;
}

#define FIELDS(record, first, last)                  \
	((struct part){ (uint8_t *)&(record)->first, \
			(char *)(&(record)->last + 1) - (char *)&(record)->first })

static void damage_numbers(struct profile *profile, unsigned seed)
{
	AUTO_ARRAY struct part *parts = NULL;
	uint8_t noise[32];

	array_for_each(thread, profile->threads) {
		arrput(parts, FIELDS(&profile->header, start_unix_ns, longest_pause_ns));
		array_for_each(span, thread->spans) {
			arrput(parts, FIELDS(span, first_ns, last_ns));
			arrput(parts, FIELDS(span, samples, moves));
			if (span->place.wait)
				arrput(parts, FIELDS(&profile->waits[span->place.wait].key,
						     owner_pid, owner_tid));
		}
	}
	for (size_t i = 0; i < sizeof noise; i++)
		noise[i] = (uint8_t)rand_r(&seed);

	struct feed feed = { noise, parts ? sizeof noise : 0 };
	struct wound *wounds = damage_parts(&feed, parts, arrlenu(parts));
	arrfree(wounds);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* A changed byte seldom makes a number much larger and leaves the lengths around it right. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	CLEANUP(profile_deinit) struct profile profile;
	struct error error;

	profile_init(&profile);
	if (seed % 4 || !recording_parse(&profile, data, size, &error))
		return LLVMFuzzerMutate(data, size, max_size);
	damage_numbers(&profile, seed);

	AUTO_FREE char *bytes = save(&profile, &size);
	memcpy(data, bytes, MIN(size, max_size));
	return MIN(size, max_size);
}
