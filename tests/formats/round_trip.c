/* Properties of recordings, on random profiles. */
#include "saved.h"

#include "report/recording.h"

#include <string.h>
#include <zlib.h>

static report_writer *const writers[] = {
	report_write_text,  report_write_folded, report_write_pprof, report_write_speedscope,
	report_write_trace, report_write_json,	 report_write_html,
};

static void read_back(struct profile *copy, report_writer *write, const struct profile *profile)
{
	struct bytes saved = drawn(write, profile, (struct report_options){ 0 });
	struct error error;

	profile_init(copy);
	if (!recording_parse(copy, saved.data, saved.size, &error))
		FAIL("%s", error.message);
	free(saved.data);
}

static void assert_drawn_alike(report_writer *write, const struct profile *a,
			       const struct profile *b, struct report_options options)
{
	struct bytes first = drawn(write, a, options), second = drawn(write, b, options);

	assert_string_equal(first.data, second.data);
	assert_int_equal(first.size, second.size);
	assert_memory_equal(first.data, second.data, first.size);
	free(first.data);
	free(second.data);
}

static struct report_options random_options(uint64_t seed, const char **patterns)
{
	struct report_options options = { .group = random_below(&seed, GROUP_ALL + 1) };

	options.invert = random_below(&seed, 2);
	options.lines = random_below(&seed, 2);
	options.threshold_percent = random_below(&seed, 20);
	options.filter.states = random_below(&seed, 4) ? 0 : 1 << STATE_SLEEPING;
	options.filter.excludes = random_below(&seed, 4) ? NULL : patterns;
	return options;
}

TEST(a_recording_draws_every_format_as_its_profile_did)
{
	AUTO_ARRAY const char **patterns = NULL;

	arrput(patterns, "fsync");
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct profile profile, copy;

		random_profile(&profile, seed);
		read_back(&copy, report_write_pprof, &profile);
		for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
			assert_drawn_alike(writers[i], &profile, &copy,
					   random_options(seed, patterns));
		profile_deinit(&profile);
		profile_deinit(&copy);
	}
}

TEST(folded_text_reads_back_as_it_was_written)
{
	for (uint64_t seed = 0; seed < 100; seed++) {
		struct profile profile, first, second;

		random_profile(&profile, seed);
		read_back(&first, report_write_folded, &profile);
		read_back(&second, report_write_pprof, &first);
		for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
			assert_drawn_alike(writers[i], &first, &second,
					   (struct report_options){ 0 });

		struct bytes before =
			drawn(report_write_folded, &profile, (struct report_options){ 0 });
		struct bytes after =
			drawn(report_write_folded, &first, (struct report_options){ 0 });
		assert_int_equal(before.size, after.size);
		assert_int_equal(folded_samples(before.data, ""), folded_samples(after.data, ""));
		free(before.data);
		free(after.data);
		profile_deinit(&profile);
		profile_deinit(&first);
		profile_deinit(&second);
	}
}

static struct bytes random_recording(uint64_t seed, bool gzipped)
{
	enum { ROOM = 1 << 20 };
	struct profile profile;

	random_profile(&profile, seed);

	struct bytes packed = drawn(report_write_pprof, &profile, (struct report_options){ 0 });
	profile_deinit(&profile);
	if (gzipped)
		return packed;

	char *plain = xmalloc(ROOM);
	z_stream stream = { .next_in = (Bytef *)packed.data,
			    .avail_in = packed.size,
			    .next_out = (Bytef *)plain,
			    .avail_out = ROOM };
	assert_int_equal(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
	assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
	inflateEnd(&stream);
	free(packed.data);
	return (struct bytes){ plain, stream.total_out };
}

TEST(a_recording_that_is_cut_anywhere_is_refused)
{
	for (int gzipped = 0; gzipped < 2; gzipped++) {
		struct bytes whole = random_recording(1, gzipped);

		for (size_t size = 2; size < whole.size; size++) {
			struct profile profile;
			struct error error;

			profile_init(&profile);
			assert_false(recording_parse(&profile, whole.data, size, &error));
			assert_contains(error.message, "cut short");
			profile_deinit(&profile);
		}
		free(whole.data);
	}
}

TEST(a_damaged_recording_is_refused_or_can_be_drawn)
{
	size_t refused = 0, accepted = 0;

	for (uint64_t round = 0, seed = 1; round < 1500; round++) {
		struct bytes bytes = random_recording(round, false);
		struct profile profile;
		struct error error;
		uint8_t *raw = (uint8_t *)bytes.data;

		/* Half of them lose their mark too, and are read as another tool's. */
		raw[5] ^= round & 1;
		raw[random_below(&seed, bytes.size)] ^= 1U << random_below(&seed, 8);
		profile_init(&profile);
		if (recording_parse(&profile, bytes.data, bytes.size, &error)) {
			accepted++;
			for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
				free(drawn(writers[i], &profile, (struct report_options){ 0 })
					     .data);
		} else {
			refused++;
		}
		profile_deinit(&profile);
		free(bytes.data);
	}
	assert_true(refused > 100 && accepted > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_recording_draws_every_format_as_its_profile_did),
		cmocka_unit_test(folded_text_reads_back_as_it_was_written),
		cmocka_unit_test(a_recording_that_is_cut_anywhere_is_refused),
		cmocka_unit_test(a_damaged_recording_is_refused_or_can_be_drawn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
