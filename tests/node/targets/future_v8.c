/* Exports the symbols by which V8 and its version are recognised. */
#include "target.h"

int v8dbg_SmiTag;
int major __asm__("_ZN2v88internal7Version6major_E") = 99;
int minor __asm__("_ZN2v88internal7Version6minor_E") = 1;

int main(void)
{
	ready();
	block();
}
