# Symbols of the shapes that assembly language and compilers leave. It is never run.
	.text
	.macro function name, size
	.type \name, %function
	.size \name, \size
\name:
	.endm

	function __GI___wait_here, 16
	.globl __wait_here
	function __wait_here, 16
	.weak wait_here, wait_here64
	function wait_here64, 16
	function wait_here, 16
	.skip 16
gap:	.skip 16

	function enclosing, 0x30000
	.skip 0x20000
	function enclosed, 16
	.skip 0x10000

	function work.isra.0.cold, 16
	.skip 16
	function _ZN3app4workEv.part.3, 16
	.skip 16

	.type sizeless, %function
sizeless:
	.cfi_startproc
	.skip 16
	.cfi_endproc
after_sizeless:
	.skip 16

	.section .note.GNU-stack, "", %progbits
