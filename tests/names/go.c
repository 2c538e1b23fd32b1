/* Go's own table of functions. To try another release of Go, put it first in PATH. */
#include "common.h"

#define GO_BUILD "GOCACHE=\"$TARGETS\"/go-cache go build -o whole "
#define PLAIN OWN_SOURCE("inlined.go")
#define WITH_C PLAIN " " OWN_SOURCE("with_c.go")

static struct go_frame frame_at(struct binary *binary, const char *symbol, uint64_t offset)
{
	struct go_frame frame;

	assert_true(binary_go_frame(binary, symbol_address("whole", symbol) + offset, &frame));
	return frame;
}

static void check_stripped(const char *build)
{
	struct study *study = study_create();

	run_ok("%s && strip whole -o bare", build);
	struct binary *binary = study_open(study, "bare");
	assert_string_equal(study_name(study, binary, symbol_address("whole", "main.cold"), false),
			    "main.cold");
	assert_int_equal(frame_at(binary, "main.cold", 0).sp_delta, 0);
	assert_true(frame_at(binary, "main.cold", 40).sp_delta > 0);
	assert_false(frame_at(binary, "main.cold", 0).is_top);
	assert_true(frame_at(binary, "runtime.goexit\\(.abi0\\)\\?", 0).is_top);
	assert_true(frame_at(binary, "runtime.mcall\\(.abi0\\)\\?", 0).writes_sp);
	study_destroy(study);

	assert_true(has_spelling("bare", symbol_address("whole", "main.outer"),
				 text("%s;%s", marked_line("inlined.go", "main.", "outer"),
				      marked_line("inlined.go", "main.", "inlined"))));
}

TEST(plain)
{
	check_stripped(GO_BUILD PLAIN);
	assert_stack(stacks_of("exec ./bare", ""), "main.main main.outer main.cold");
}

TEST(position_independent)
{
	check_stripped(GO_BUILD "-buildmode=pie " PLAIN);
}

TEST(cgo)
{
	check_stripped("CGO_ENABLED=1 " GO_BUILD WITH_C);
	check_stripped("CGO_ENABLED=1 " GO_BUILD "-buildmode=pie " WITH_C);
	/* It leaves pointers to the dynamic loader. */
	check_stripped("CGO_ENABLED=1 " GO_BUILD
		       "-buildmode=pie -ldflags=-extldflags=-fuse-ld=lld " WITH_C);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plain),
		cmocka_unit_test(position_independent),
		cmocka_unit_test(cgo),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
