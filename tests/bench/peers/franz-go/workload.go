package main

import (
	"flag"
	"log"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// workload is what the command line asks of a contender.
type workload struct {
	brokers, topic, group, emit string
	records                     int64
	rounds, concurrency         int
	work                        func(offset int64)
}

// parse ends the process with status 3 on an option or a kind of work that it does not know.
func parse(args []string) (load workload) {
	flags := flag.NewFlagSet("franz-go", flag.ContinueOnError)
	flags.StringVar(&load.brokers, "brokers", "", "the cluster's addresses")
	flags.StringVar(&load.topic, "topic", "", "the topic to consume")
	flags.StringVar(&load.group, "group", "", "what each round's group starts with")
	flags.StringVar(&load.emit, "emit", "", "a topic to copy each record to")
	flags.Int64Var(&load.records, "records", 0, "how many records the topic holds")
	flags.IntVar(&load.rounds, "rounds", 0, "how often to consume it")
	flags.IntVar(&load.concurrency, "concurrency", 0, "how many handlers may run at once")
	kind := flags.String("work", "", "none, spin, sleep or jitter")
	micros := flags.Int64("micros", 0, "how long the work takes")
	if flags.Parse(args) != nil {
		os.Exit(3)
	}
	if load.brokers == "" || load.topic == "" || load.group == "" || load.records < 1 || load.rounds < 1 ||
		load.concurrency < 1 {
		log.Fatal("give --brokers, --topic and --group, and at least 1 for --records, --rounds and --concurrency")
	}
	load.work = workOf(*kind, time.Duration(*micros)*time.Microsecond)
	return load
}

func workOf(kind string, delay time.Duration) func(offset int64) {
	switch kind {
	case "none":
		return func(int64) {}
	case "spin":
		return func(int64) { spin(delay) }
	case "sleep":
		return func(int64) { time.Sleep(delay) }
	case "jitter":
		return func(offset int64) {
			time.Sleep(time.Duration(float64(uint32(offset*2654435761)) / (1 << 32) * float64(delay)))
		}
	}
	refuse("--work " + kind)
	return nil
}

// spin computes for this much of its thread's CPU time. By the wall clock, one that had lost its core would get on too.
func spin(length time.Duration) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for until := clock(unix.CLOCK_THREAD_CPUTIME_ID) + length; clock(unix.CLOCK_THREAD_CPUTIME_ID) < until; {
	}
}

func clock(id int32) time.Duration {
	var now unix.Timespec
	check(unix.ClockGettime(id, &now))
	return time.Duration(now.Nano())
}

// refuse ends the process with the status for a workload that this peer cannot do.
func refuse(what string) {
	log.Print("This peer cannot do ", what)
	os.Exit(3)
}
