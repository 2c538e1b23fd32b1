// Blocks in C code that Go has called, and so on the thread's stack rather than the goroutine's.
package main

/*
#include "target.h"

static FRAME void in_c(void)
{
	ready();
	block();
	NO_TAIL_CALL();
}
*/
import "C"

//go:noinline
func callsC() { C.in_c() }

func main() { callsC() }
