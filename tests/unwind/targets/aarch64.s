// Functions that never run: tests make up stacks for them. With NO_CFI defined, they have no CFI.
	.macro cfi directive:vararg
	.ifndef NO_CFI
	\directive
	.endif
	.endm

	.macro begin name
	.globl \name
	.type \name, %function
\name:	cfi .cfi_startproc
	.endm

	.macro finish name
	cfi .cfi_endproc
	.size \name, . - \name
	.endm

	.text
// Its return address stays in the link register.
begin frameless
	svc #0
	ret
finish frameless

// It signs its return address, and has a frame of 32 bytes.
begin signing
	paciasp
	cfi .cfi_negate_ra_state
	stp x29, x30, [sp, #-32]!
	cfi .cfi_def_cfa_offset 32
	cfi .cfi_offset x29, -32
	cfi .cfi_offset x30, -24
	mov x29, sp
	bl frameless
	svc #0
	ldp x29, x30, [sp], #32
	autiasp
	ret
finish signing

// It stores only the link register, so its caller's fp is nowhere in memory.
begin keeps_fp
	str x30, [sp, #-16]!
	cfi .cfi_def_cfa_offset 16
	cfi .cfi_offset x30, -16
	svc #0
	ldr x30, [sp], #16
	ret
finish keeps_fp

// As clang does, it counts the CFA from fp. Its frame is 64 bytes, with the record on top.
begin by_fp
	sub sp, sp, #64
	stp x29, x30, [sp, #48]
	add x29, sp, #48
	cfi .cfi_def_cfa x29, 16
	cfi .cfi_offset x29, -16
	cfi .cfi_offset x30, -8
	blr x0
	ldp x29, x30, [sp, #48]
	add sp, sp, #64
	ret
finish by_fp

begin _start
	cfi .cfi_undefined x30
	mov x29, #0
	blr x0
	brk #0
finish _start

// As in the vDSO, where it has no CFI.
	.globl sigreturn
	.type sigreturn, %function
sigreturn:
	mov x8, #139
	svc #0
	.size sigreturn, . - sigreturn
