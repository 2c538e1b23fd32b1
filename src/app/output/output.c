#include "../output.h"

#include "../diagnostic.h"
#include "base/clock.h"
#include "base/containers.h"
#include "base/priority.h"
#include "destination.h"
#include "format.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* What a SIGKILL loses, unless the recording is so large that the next constant takes over. */
#define CHECKPOINT_PERIOD_NS (2 * NS_PER_S)

/* Saving gets at most a fifth of one core, so its cost grows with time and not with its square. */
#define CHECKPOINT_PERIOD_PER_COST 5

struct output {
	struct destination destination;
	const struct format *format;
};

struct outputs {
	const struct options *options;
	struct output *list;
	uint64_t checkpoint_ns; /* When the next is due. */
	pid_t saver;		/* The process that writes a checkpoint, or 0. */
	bool checkpoint_failed; /* And the user has been told. */
};

/* What one destination is to get. */
struct drawing {
	const struct options *options;
	const struct format *format;
	const struct profile *profile;
	const struct diff *diff; /* In its place. */
};

static const struct format *format_for(const struct options *options, const char *path,
				       struct error *error)
{
	const struct format *format = format_of_path(path);

	if (!format)
		format = options->format ? format_named(options->format, error) : format_text();
	if (!format || format->write_diff || options->command != COMMAND_DIFF)
		return format;
	error_set(error, "diff writes tree, folded, json or html, but not %s", format->name);
	return NULL;
}

bool outputs_check_format(const struct options *options, struct error *error)
{
	array_for_each(path, options->outputs)
		if (!format_for(options, *path, error))
			return false;
	return format_for(options, "-", error);
}

static bool takes_checkpoints(const struct output *output)
{
	return output->format->is_recording && !output->destination.stream;
}

static bool add_output(struct outputs *outputs, const char *path, struct error *error)
{
	struct output output = { .format = format_for(outputs->options, path, error) };

	if (!output.format || !destination_open(&output.destination, path, error))
		return false;
	arrput(outputs->list, output);

	FILE *stream = output.destination.stream;
	if (output.format->is_recording && stream && isatty(fileno(stream)))
		return error_set(error, "%s is binary, and not for a terminal: use -o FILE%s",
				 output.format->name, output.format->ending);
	if (takes_checkpoints(&output))
		outputs->checkpoint_ns = monotonic_ns() + CHECKPOINT_PERIOD_NS;
	return true;
}

struct outputs *outputs_open(const struct options *options, struct error *error)
{
	struct outputs *outputs = XCNEW(struct outputs);

	outputs->options = options;
	outputs->checkpoint_ns = UINT64_MAX;

	bool ok = arrlen(options->outputs) || add_output(outputs, "-", error);
	array_for_each(path, options->outputs)
		ok = ok && add_output(outputs, *path, error);
	if (ok)
		return outputs;
	outputs_close(outputs);
	return NULL;
}

/* Collects the saver, if it has ended or `flags` lets us wait. Returns its CPU time. */
static uint64_t reap_saver(struct outputs *outputs, int flags)
{
	struct rusage usage = { 0 };
	int status = 0;

	if (!outputs->saver || !TEMP_FAILURE_RETRY(wait4(outputs->saver, &status, flags, &usage)))
		return 0;
	outputs->saver = 0;
	outputs->checkpoint_failed |= WIFEXITED(status) && WEXITSTATUS(status);
	return (uint64_t)usage.ru_utime.tv_sec * NS_PER_S +
	       (uint64_t)usage.ru_utime.tv_usec * NS_PER_US;
}

void outputs_close(struct outputs *outputs)
{
	if (!outputs)
		return;
	reap_saver(outputs, 0);
	array_for_each(output, outputs->list)
		destination_close(&output->destination);
	arrfree(outputs->list);
	free(outputs);
}

static bool is_saved_whole(const struct profile *profile, const struct filter *filter)
{
	struct profile view;

	filter_view_init(&view, profile, filter);

	bool is_whole = view.span_count == profile->span_count && !profile->header.is_imported;
	filter_view_deinit(&view);
	return is_whole;
}

bool outputs_spare_inputs(const struct outputs *outputs, const struct profile *profile,
			  struct error *error)
{
	const struct options *options = outputs->options;

	array_for_each(output, outputs->list) {
		if (output->format->is_recording &&
		    is_saved_whole(profile, &options->report.filter))
			continue;
		array_for_each(file, options->files)
			if (destination_replaces(&output->destination, *file))
				return error_set(error,
						 "will not replace %s with less than it holds: "
						 "write to another file",
						 *file);
	}
	return true;
}

static void draw(FILE *out, const void *context)
{
	const struct drawing *drawing = context;
	struct report_options report = options_for_stream(drawing->options, out);

	/* Samples cannot be taken again, so a live run saves them all. */
	if (drawing->format->is_recording && drawing->options->command != COMMAND_REPORT)
		report.filter = (struct filter){ 0 };
	if (drawing->diff)
		drawing->format->write_diff(drawing->diff, &report, out);
	else
		drawing->format->write(drawing->profile, &report, out);
}

static bool write_output(const struct output *output, struct drawing drawing, struct error *error)
{
	/* Either signal would take the other outputs with it. No program is started after this. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	drawing.format = output->format;
	return destination_write(&output->destination, draw, &drawing, error);
}

bool outputs_checkpoint_due(const struct outputs *outputs)
{
	return monotonic_ns() >= outputs->checkpoint_ns;
}

static _Noreturn void save_and_exit(struct outputs *outputs, struct profile *profile)
{
	struct drawing drawing = { .options = outputs->options, .profile = profile };
	struct error error;
	int status = EXIT_SUCCESS;

	profile_note(profile, "Saved during the run: later samples are missing.");
	array_for_each(output, outputs->list) {
		if (!takes_checkpoints(output) || write_output(output, drawing, &error))
			continue;
		if (!outputs->checkpoint_failed)
			diagnostic("%s; sampling goes on", error.message);
		status = EXIT_FAILURE;
	}
	_exit(status);
}

/* A forked process has the profile as it stands, at no more cost than its page tables. */
void outputs_checkpoint(struct outputs *outputs, const struct profile *profile)
{
	uint64_t cost_ns = reap_saver(outputs, WNOHANG);

	outputs->checkpoint_ns =
		monotonic_ns() + MAX(CHECKPOINT_PERIOD_NS, cost_ns * CHECKPOINT_PERIOD_PER_COST);
	if (outputs->saver)
		return;

	pid_t saver = fork();
	if (saver == 0) {
		process_yield_priority();
		save_and_exit(outputs, (struct profile *)profile);
	}
	outputs->saver = MAX(saver, 0);
}

static bool write_or_explain(const struct output *output, struct drawing drawing)
{
	struct error error;

	if (write_output(output, drawing, &error))
		return true;
	diagnostic("%s", error.message);
	return false;
}

static void write_text_instead(struct drawing drawing, FILE *out)
{
	const struct output text = { { "the text report", out, -1, NULL }, format_text() };

	diagnostic("printing the text report instead");
	write_or_explain(&text, drawing);
}

static bool write_all(struct outputs *outputs, struct drawing drawing)
{
	bool ok = true, has_stdout = false, stdout_failed = false;

	/* A checkpoint that finished later would replace the whole recording. */
	reap_saver(outputs, 0);
	/* Files come first, because a stream's reader can keep us waiting. */
	array_for_each(output, outputs->list)
		if (!output->destination.stream)
			ok &= write_or_explain(output, drawing);
	array_for_each(output, outputs->list) {
		bool is_stdout = output->destination.stream == stdout;
		bool failed = output->destination.stream && !write_or_explain(output, drawing);

		has_stdout |= is_stdout;
		stdout_failed |= is_stdout && failed;
		ok &= !failed;
	}
	if (!ok && !has_stdout)
		write_text_instead(drawing, stdout);
	/* What was drawn from files can be drawn again. */
	else if (stdout_failed && !drawing.options->files)
		write_text_instead(drawing, stderr);
	return ok;
}

bool outputs_write(struct outputs *outputs, const struct profile *profile)
{
	return write_all(outputs, (struct drawing){ outputs->options, .profile = profile });
}

bool outputs_write_diff(struct outputs *outputs, const struct diff *diff)
{
	return write_all(outputs, (struct drawing){ outputs->options, .diff = diff });
}
