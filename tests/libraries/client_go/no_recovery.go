package main

import (
	"context"
	"log"

	"k8s.io/client-go/tools/leaderelection"
)

func runWithRecovery(context.Context, leaderelection.LeaderElectionConfig, *work) {
	log.Fatal("--on_loss=PAUSE needs client-go 0.38")
}
