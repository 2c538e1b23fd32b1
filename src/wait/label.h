/* The name of what is waited for, before it is interned. */
#pragma once

#include "profile/profile.h"

enum { LABEL_SIZE = 1024 };

struct label {
	enum wait_kind kind;
	bool provisional;	 /* A better name may come in a later round. */
	char text[LABEL_SIZE];	 /* "/tmp/upload-Xq3a.part" */
	char family[LABEL_SIZE]; /* What it shares with its like: here the folder and the ending. */
};

/* Empties it. */
void label_init(struct label *label, enum wait_kind kind);

/* These append, and end with "..." where there is no room. */
void label_add(struct label *label, const char *text);
void label_add_apart(struct label *label, const char *text, const char *family);
void label_add_path(struct label *label, const char *path);

/* Appends to the text alone. */
void label_add_detail(struct label *label, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Appends " (NAME, pid PID)" to the text. Its family keeps the name. */
void label_add_process(struct label *label, pid_t pid, const char *name);
