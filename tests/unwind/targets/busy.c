/* Runs through frames of many shapes, and through libc, the PLT and the vDSO, for ever. */
#include "target.h"

#include <string.h>

#define USE(value) __asm__ volatile("" ::"r"(value) : "memory")

static FRAME int leaf(int number)
{
	return number * 3 + 1;
}

static FRAME int many_arguments(int a, int b, int c, int d, int e, int f, int g, int h)
{
	return leaf(a + b) + leaf(c + d) + leaf(e + f) + leaf(g + h);
}

static FRAME int variable_frame(int size)
{
	char area[size];

	USE(area);
	return leaf(size) + 1;
}

static FRAME int aligned_frame(int size)
{
	_Alignas(64) char area[64];

	USE(area);
	return leaf(size) + 1;
}

/* Both at once make gcc keep the old sp in another register. */
static FRAME int aligned_variable_frame(int size)
{
	_Alignas(64) char aligned[64];
	char area[size];

	USE(aligned);
	USE(area);
	return many_arguments(size, 2, 3, 4, 5, 6, 7, 8) + 1;
}

static FRAME int probed_frame(int size)
{
	char area[40000];

	USE(area);
	return leaf(size) + 1;
}

static FRAME __attribute__((cold)) int seldom(int number)
{
	USE(number);
	return number;
}

static int compare(const void *a, const void *b)
{
	return leaf(*(const int *)a) - leaf(*(const int *)b);
}

static FRAME int library_calls(int number)
{
	int numbers[] = { 3, number, 1 };
	char *line = malloc(64);

	qsort(numbers, 3, sizeof(*numbers), compare);
	snprintf(line, 64, "%d %s", numbers[0], "text");
	USE(strlen(line));
	free(line);
	return (int)now_ns() & getppid();
}

static FRAME int jump_table(int number)
{
	switch (number % 8) {
	case 0:
		return variable_frame(number % 64 + 1) + 1;
	case 1:
		return aligned_frame(number) + 2;
	case 2:
		return aligned_variable_frame(number % 64 + 1) + 3;
	case 3:
		return probed_frame(number) + 4;
	case 4:
		return many_arguments(1, 2, 3, 4, 5, 6, 7, number) + 5;
	case 5:
		return library_calls(number) + 6;
	case 6:
		return seldom(number) + leaf(number);
	default:
		return leaf(number);
	}
}

static FRAME void busy_loop(void)
{
	alarm(LIFETIME_S);
	ready();
	for (int number = 0;; number = (number + 1) % 1024)
		USE(jump_table(number));
}

int main(void)
{
	busy_loop();
	NO_TAIL_CALL();
	return 0;
}
