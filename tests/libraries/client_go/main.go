// The stock program for client-go: its elector around some work.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection"
)

func main() {
	s := parseSettings()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	cluster, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		log.Fatal(err)
	}
	work := newWork(s)
	config := leaderelection.LeaderElectionConfig{
		Lock:            newLock(cluster, s),
		LeaseDuration:   s.leaseDuration,
		RenewDeadline:   s.renewDeadline,
		RetryPeriod:     s.retryPeriod,
		ReleaseOnCancel: s.release,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: work.run,
			OnStoppedLeading: func() {},
		},
	}
	switch s.onLoss {
	case "EXIT":
		leaderelection.RunOrDie(ctx, config)
	case "REJOIN":
		for ctx.Err() == nil {
			leaderelection.RunOrDie(ctx, config)
		}
	case "IDLE":
		leaderelection.RunOrDie(ctx, config)
		<-ctx.Done()
	case "PAUSE":
		runWithRecovery(ctx, config, work)
	default:
		log.Fatalf("unknown --on_loss=%s", s.onLoss)
	}
	work.wait()
}
