// Writes two of the Go runtime's own pprof files: goroutine.pb.gz and cpu.pb.gz.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
)

//go:noinline
func parked(started chan<- bool) {
	started <- true
	select {}
}

//go:noinline
func burn() {
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < 2e8; {
		for i := 0; i < 1e7; i++ {
		}
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}

func create(path string) *os.File {
	file, err := os.Create(path)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.GOMAXPROCS(1)
	started := make(chan bool)
	for i := 0; i < 7; i++ {
		go parked(started)
		<-started
	}
	pprof.Lookup("goroutine").WriteTo(create("goroutine.pb.gz"), 0)
	pprof.StartCPUProfile(create("cpu.pb.gz"))
	burn()
	pprof.StopCPUProfile()
}
