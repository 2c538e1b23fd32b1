// Build with inlined.go, to bring in cgo and the system's linker.
package main

// int answer(void) { return 42; }
import "C"

var answer = C.answer()
