// The stock program for controller-runtime: a manager with one runnable that
// needs the Lease.
package main

import (
	"context"
	"log"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	grace := 30 * time.Second
	secondsFlag(&grace, "shutdown_grace", "how long a stop waits for the work")
	s := parseSettings()
	if s.onLoss != "EXIT" {
		log.Fatalf("--on_loss=%s: a program must exit when its manager returns", s.onLoss)
	}
	ctx := ctrl.SetupSignalHandler()
	ctrl.SetLogger(zap.New())
	cluster := ctrl.GetConfigOrDie()
	options := ctrl.Options{
		Metrics:                       server.Options{BindAddress: "0"},
		LeaderElection:                true,
		LeaderElectionNamespace:       leaseNamespace,
		LeaderElectionID:              leaseName,
		LeaderElectionReleaseOnCancel: s.release,
		LeaseDuration:                 &s.leaseDuration,
		RenewDeadline:                 &s.renewDeadline,
		RetryPeriod:                   &s.retryPeriod,
		GracefulShutdownTimeout:       &grace,
	}
	// The manager's own lock chooses its identity and its request timeout.
	if s.identity != "" {
		options.LeaderElectionResourceLockInterface = newLock(cluster, s)
	} else if s.requestTimeout != 0 {
		log.Fatal("--request_timeout needs --identity")
	}
	mgr, err := ctrl.NewManager(cluster, options)
	if err != nil {
		log.Fatal(err)
	}
	work := newWork(s)
	if err := mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		work.run(ctx)
		return nil
	})); err != nil {
		log.Fatal(err)
	}
	err = mgr.Start(ctx)
	// The scenario's stop_time says how long the work goes on. A program that
	// exits here at once has none after a loss.
	work.wait()
	if err != nil {
		log.Fatal(err)
	}
}
