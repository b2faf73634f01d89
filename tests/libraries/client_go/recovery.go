package main

import (
	"context"
	"log"

	"k8s.io/client-go/tools/leaderelection"
)

// pausableWork runs while the elector's write gate is open. Only the election
// loop calls it.
type pausableWork struct {
	parent context.Context
	work   *work
	cancel context.CancelFunc
}

func (p *pausableWork) Resume() {
	ctx, cancel := context.WithCancel(p.parent)
	p.cancel = cancel
	go p.work.run(ctx)
}

func (p *pausableWork) Pause() {
	p.cancel()
}

func runWithRecovery(ctx context.Context, config leaderelection.LeaderElectionConfig, w *work) {
	config.Recovery = &leaderelection.RecoveryConfig{}
	config.Callbacks.OnStartedLeading = func(context.Context) {}
	elector, err := leaderelection.NewLeaderElector(config)
	if err != nil {
		log.Fatal(err)
	}
	elector.RegisterPausable(&pausableWork{parent: ctx, work: w, cancel: func() {}})
	elector.Run(ctx)
}
