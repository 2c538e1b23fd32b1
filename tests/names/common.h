/* Building small targets, and asking wallprof or its library about them. */
#pragma once

#include "support/test.h"

#include "binary/loader.h"

/* For commands. */
#define OWN_SOURCE(name) "\"$SOURCE\"/tests/names/targets/" name
#define CHAIN_SOURCE "\"$SOURCE\"/tests/unwind/targets/chain.c"
#define FLAGS "-O2 -pthread -I\"$SOURCE\"/tests/support"
#define CC "gcc " FLAGS
#define PLUGIN_CC CC " -shared -fPIC " OWN_SOURCE("plugin.c")

#define CHAIN "chain_thread chain_outer chain_middle chain_inner"

/* The folded stacks of a target once it has blocked. `runner` precedes wallprof in the command. */
char *stacks_as(const char *runner, const struct child *target, const char *options);
char *stacks(const struct child *target, const char *options);

/* Starts a command, takes its stacks and kills it. */
char *stacks_of(const char *command, const char *options);

/* The same, for the text report. */
char *report_of(const char *command, const char *options);

char *build_id_of(const char *path);

/* The value that `nm` gives a symbol. */
uint64_t symbol_address(const char *path, const char *name);

/* A profile and its binaries, for tests of the library. */
struct study {
	struct profile profile;
	struct binary_set *binaries;
};

struct study *study_create(void);
void study_destroy(struct study *study);

/* Adds a file as if it were mapped; NULL if it is no ELF image. */
struct binary *study_open(struct study *study, const char *path);

/* Names a frame, and spells it "outer file.c:1;inlined file.c:2". */
char *study_spell(struct study *study, frame_id frame, bool lines);
char *study_name(struct study *study, struct binary *binary, uint64_t file_vaddr, bool lines);

/* "FUNCTION FILE:LINE", for the line of a target's source that is marked "in FUNCTION". */
char *marked_line(const char *file, const char *prefix, const char *function);

/* Whether some address in the first bytes of a function is spelled so, with lines. */
bool has_spelling(const char *path, uint64_t start, const char *expected);
