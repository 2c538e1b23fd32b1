/* A sampling run: its targets, its clock, its signals and its profile. */
#pragma once

#include "options.h"

struct session;

enum session_event {
	SESSION_ROUND, /* A round was taken. */
	SESSION_INPUT, /* `input_fd` is readable, or the terminal changed size. */
	SESSION_OVER,  /* By the limits, a signal such as Ctrl-C, or the end of every target. */
};

/* Starts the program, if any, and opens the targets. Borrows `options`. */
struct session *session_create(const struct options *options, struct error *error);
void session_destroy(struct session *session);

/* Waits until the next round is due and takes it. `input_fd` may be -1. */
enum session_event session_step(struct session *session, int input_fd);

/* The profile, with every sample that is settled so far. Its newest frames have no names. */
struct profile *session_samples(struct session *session);

/* The same, with every frame named. */
struct profile *session_profile(struct session *session);

/* Lets go of the targets and settles the last samples. No step may follow. */
void session_finish(struct session *session);

/* The status to exit with: the started program's, which it waits for if it has ended; else 0. */
int session_exit_status(struct session *session);
