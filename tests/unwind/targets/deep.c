/* Blocks under exactly 10,000 frames of recurse. */
#include "target.h"

static FRAME void deep_leaf(void)
{
	ready();
	block();
	NO_TAIL_CALL();
}

static FRAME void recurse(int depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		deep_leaf();
	NO_TAIL_CALL();
}

static FRAME void deep_root(void)
{
	recurse(10000);
	NO_TAIL_CALL();
}

int main(void)
{
	deep_root();
	return 0;
}
