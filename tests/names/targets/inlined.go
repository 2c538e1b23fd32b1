// Blocks in a system call, below an inlined call and a function whose name reads like a C clone's.
package main

import (
	"os"
	"runtime"
	"syscall"
)

//go:noinline
func cold() {
	left := syscall.Timespec{Sec: 600}
	os.Stdout.WriteString("ready\n")
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
}

func inlined() {
	cold() // in inlined
}

//go:noinline
func outer() {
	inlined() // in outer
}

func main() {
	runtime.LockOSThread()
	outer()
}
