package main

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

func newLock(config *rest.Config, s settings) resourcelock.Interface {
	config = rest.CopyConfig(config)
	config.Timeout = s.requestTimeout
	// A candidate with no rate_limit has no rate limiter.
	config.QPS = -1
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: leaseNamespace, Name: leaseName},
		Client:     coordinationv1.NewForConfigOrDie(config),
		LockConfig: resourcelock.ResourceLockConfig{Identity: s.identity},
	}
}
