// Keeps Go's runtime moving between stacks: it allocates, grows stacks, reads the clock and yields.
package main

import (
	"os"
	"runtime"
	"time"
)

var kept [][]byte

//go:noinline
func grow(depth int) int {
	if depth == 0 {
		return 0
	}
	return grow(depth-1) + 1
}

//go:noinline
func busyInner(done chan int) {
	kept = append(kept[:len(kept)%64], make([]byte, 40000))
	go func() { done <- grow(200) }()
	<-done
	for start := time.Now(); time.Since(start) < 20*time.Microsecond; {
	}
	runtime.Gosched()
}

func main() {
	done := make(chan int)
	os.Stdout.WriteString("ready\n")
	for start := time.Now(); time.Since(start) < 600*time.Second; {
		busyInner(done)
	}
}
