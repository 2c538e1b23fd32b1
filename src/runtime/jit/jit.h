/* Names for generated code that no other runtime knows, from perf map and jitdump files. */
#pragma once

#include "../interface.h"

struct jit;

/* It costs nothing until it meets a frame outside every binary. */
struct jit *jit_create(const struct runtime_host *host);
void jit_destroy(struct jit *jit);

/* Reads what the files have gained, so that no thread has to stand still for that. */
void jit_catch_up(struct jit *jit);

void jit_name_frames(struct jit *jit, const struct snapshot *snapshot, struct backtrace *trace);
