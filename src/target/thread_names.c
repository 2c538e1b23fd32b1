#include "target/thread_names.h"

#include "base/containers.h"

#include <fcntl.h>
#include <sched.h>

struct thread_name thread_name_read(const struct process *process, pid_t tid)
{
	struct thread_name name;
	char path[32];

	snprintf(path, sizeof path, "task/%d/comm", tid);
	AUTO_CLOSE int fd = openat(process->folder_fd, path, O_RDONLY | O_CLOEXEC);
	ssize_t length = read(fd, name.text, sizeof name.text);

	/* In place of the newline. */
	name.text[MAX(length, 1) - 1] = '\0';
	return name;
}

static void *read_batch(void *context)
{
	struct name_batch *batch = context;

	/* Two threads that open files in one table slow each other down. */
	unshare(CLONE_FILES);
	for (ptrdiff_t i = 0; i < arrlen(batch->tids); i++)
		batch->names[i] = thread_name_read(batch->process, batch->tids[i]);
	return NULL;
}

bool name_batch_start(struct name_batch *batch, const struct process *process, const pid_t *tids)
{
	*batch = (struct name_batch){ process, tids,
				      .names = XNEWVEC(struct thread_name, arrlenu(tids)) };
	if (pthread_create(&batch->reader, NULL, read_batch, batch) == 0)
		return true;
	free(batch->names);
	return false;
}

struct thread_name *name_batch_finish(struct name_batch *batch)
{
	pthread_join(batch->reader, NULL);
	return batch->names;
}
