// A candidate on etcd's concurrency.Election, which prints when its work starts and stops.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"go.uber.org/zap"
)

var (
	endpoints = flag.String("endpoints", "", "etcd's addresses, with commas")
	ttl       = flag.Int("ttl", 15, "the session's lease, in seconds")
	stopTime  = flag.Duration("stop_time", 0, "how long the work takes to stop")
	guard     = flag.Bool("guard_campaign", false, "give a campaign up when its session ends")
)

// The wait before a new session, and the most that one request may take.
const (
	retryPeriod    = time.Second
	requestTimeout = 5 * time.Second
)

// serveOneSession stands for election once, and leads if it wins.
func serveOneSession(stop context.Context, client *clientv3.Client) error {
	granting, cancel := context.WithTimeout(stop, requestTimeout)
	defer cancel()
	lease, err := client.Grant(granting, int64(*ttl))
	if err != nil {
		return err
	}
	session, err := concurrency.NewSession(client, concurrency.WithLease(lease.ID), concurrency.WithTTL(*ttl))
	if err != nil {
		return err
	}
	// Closing revokes the lease, which deletes the candidate's key.
	defer session.Close()

	campaign, giveUp := context.WithCancel(stop)
	defer giveUp()
	if *guard {
		go func() {
			<-session.Done()
			giveUp()
		}()
	}
	if err := concurrency.NewElection(session, "/election").Campaign(campaign, os.Getenv("NAME")); err != nil {
		return err
	}
	fmt.Println("work started")
	select {
	case <-session.Done():
	case <-stop.Done():
	}
	time.Sleep(*stopTime)
	fmt.Println("work stopped")
	return nil
}

func main() {
	flag.Parse()
	stop, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer cancel()
	client, err := clientv3.New(clientv3.Config{Endpoints: strings.Split(*endpoints, ","), Logger: zap.NewNop()})
	if err != nil {
		log.Fatal(err)
	}
	for stop.Err() == nil {
		if err := serveOneSession(stop, client); err != nil {
			log.Print(err)
			time.Sleep(retryPeriod)
		}
	}
}
