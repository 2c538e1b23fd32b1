/* Blocks in a function that is called from two levels of inlined code. */
#include "target.h"

#define INLINED static inline __attribute__((always_inline))

static FRAME void leaf(void)
{
	ready();
	block();
}

INLINED void inlined_inner(void)
{
	leaf(); /* in inlined_inner */
	NO_TAIL_CALL();
}

INLINED void inlined_outer(void)
{
	inlined_inner(); /* in inlined_outer */
	NO_TAIL_CALL();
}

static FRAME void caller(void)
{
	inlined_outer(); /* in caller */
	NO_TAIL_CALL();
}

int main(void)
{
	caller();
}
