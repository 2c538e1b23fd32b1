/* A sampling run: its targets, its clock, its signals and its profile. */
#pragma once

#include "options.h"
#include "output.h"

struct session;

enum session_event {
	SESSION_ROUND,	 /* A round was taken. */
	SESSION_INPUT,	 /* `input_fd` is readable, or the terminal changed size. */
	SESSION_SUSPEND, /* Ctrl-Z: call `session_suspend`. */
	SESSION_OVER,	 /* By the limits, a signal such as Ctrl-C, or the end of every target. */
};

/* Calls `run` with the outputs and a session, or else says why not. Returns the exit status. */
int session_run(const struct options *options,
		int (*run)(const struct options *, struct session *, struct outputs *));

/* Waits until the next round is due and takes it. `input_fd` may be -1. */
enum session_event session_step(struct session *session, int input_fd);

/* After SESSION_OVER: whether that was because the targets ended. */
bool session_targets_ended(const struct session *session);

/* Lets every thread go, then stops us. Returns when we are continued. */
void session_suspend(struct session *session);

/* The rounds and the time so far. This is cheap. */
const struct profile_header *session_header(struct session *session);

/* The profile, with every sample that is settled so far. Its newest frames have no names. */
struct profile *session_samples(struct session *session);

/* The same, with every frame named. */
struct profile *session_profile(struct session *session);

/* Saves the recordings among the outputs, if that is due. */
void session_checkpoint(struct session *session, struct outputs *outputs);

/* Lets go of the targets and settles the last samples. No step may follow. */
void session_finish(struct session *session);

/*
 * The status to exit with: 0, or that of the program that we started. It waits for the program,
 * unless a signal was sent to us alone.
 */
int session_exit_status(struct session *session);
