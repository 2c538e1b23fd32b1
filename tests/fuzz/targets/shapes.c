/* Functions with frames of several shapes. It needs no headers, so it compiles for any CPU. */
int elsewhere(void *, int);

int table[4];

int leaf(int a)
{
	return table[a & 3];
}

static inline __attribute__((always_inline)) int inlined(int a)
{
	return elsewhere(&a, 1) + a;
}

int framed(int a, int b)
{
	while (a < b)
		a += inlined(b) * inlined(a);
	return a ? a : elsewhere(0, b);
}

int variable(int size)
{
	return elsewhere(__builtin_alloca(size), size) + 1;
}

int aligned(int a)
{
	_Alignas(64) char large[70000];

	return elsewhere(large, a) + a;
}

int branching(int a)
{
	switch (a) {
	case 0:
		return framed(a, 2) + 1;
	case 1:
		return variable(a);
	case 2:
		return aligned(a) * 3;
	case 3:
		__builtin_trap();
	case 4:
		return inlined(a);
	default:
		return 0;
	}
}
