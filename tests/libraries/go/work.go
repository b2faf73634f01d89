package main

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// work stands for what only a leader may do. An old term's work may still be
// stopping when a new term's starts, so it prints a line when the first begins
// to act and when the last has ended.
type work struct {
	startTime time.Duration
	stopTime  time.Duration

	running sync.WaitGroup
	mutex   sync.Mutex
	acting  int
}

func newWork(s settings) *work {
	return &work{startTime: s.workStartTime, stopTime: s.workStopTime}
}

// run does the work of one term, which ends with ctx.
func (w *work) run(ctx context.Context) {
	w.running.Add(1)
	defer w.running.Done()
	if !labor(ctx, w.startTime) {
		return
	}
	w.begin()
	<-ctx.Done()
	labor(context.Background(), w.stopTime)
	w.end()
}

// wait returns when the work of every term has stopped.
func (w *work) wait() {
	w.running.Wait()
}

func (w *work) begin() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.acting++
	if w.acting == 1 {
		fmt.Println("work started")
	}
}

func (w *work) end() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.acting--
	if w.acting == 0 {
		fmt.Println("work stopped")
	}
}

// labor takes the given time, and returns false if ctx ended first. It sleeps
// in short steps, since a frozen process gets nothing done.
func labor(ctx context.Context, left time.Duration) bool {
	const longestStep = 100 * time.Millisecond
	for ; left > 0; left -= longestStep {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(left, longestStep)):
		}
	}
	return true
}
