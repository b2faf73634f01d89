package main

import (
	"flag"
	"log"
	"math"
	"strconv"
	"time"
)

// The Lease that every stock program locks.
const (
	leaseNamespace = "default"
	leaseName      = "election"
)

// settings holds the flags that model/hosts/stock_program.cc passes.
type settings struct {
	identity       string
	leaseDuration  time.Duration
	renewDeadline  time.Duration
	retryPeriod    time.Duration
	requestTimeout time.Duration
	release        bool
	onLoss         string
	workStartTime  time.Duration
	workStopTime   time.Duration
}

// secondsFlag defines a flag that takes decimal seconds.
func secondsFlag(value *time.Duration, name, usage string) {
	flag.Func(name, usage+", in seconds", func(text string) error {
		seconds, err := strconv.ParseFloat(text, 64)
		*value = time.Duration(math.Round(seconds * float64(time.Second)))
		return err
	})
}

func parseSettings() settings {
	var s settings
	flag.StringVar(&s.identity, "identity", "", "the holder's name")
	secondsFlag(&s.leaseDuration, "lease_duration", "the lease duration")
	secondsFlag(&s.renewDeadline, "renew_deadline", "the renew deadline")
	secondsFlag(&s.retryPeriod, "retry_period", "the retry period")
	secondsFlag(&s.requestTimeout, "request_timeout", "the limit on one request, or 0 for none")
	flag.BoolVar(&s.release, "release", false, "release the Lease at the end of a term")
	flag.StringVar(&s.onLoss, "on_loss", "EXIT", "EXIT, REJOIN, IDLE or PAUSE")
	secondsFlag(&s.workStartTime, "work_start_time", "how long the work takes to start")
	secondsFlag(&s.workStopTime, "work_stop_time", "how long the work takes to stop")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}
	return s
}
