// An operator laid out as Kubebuilder does it. It knows nothing of Tenure, and
// tests whether the simulated cluster is enough for such a program.
package main

import (
	"flag"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func must(err error, failure string) {
	if err != nil {
		ctrl.Log.WithName("setup").Error(err, failure)
		os.Exit(1)
	}
}

func main() {
	elect := flag.Bool("leader-elect", false, "run the controllers only while holding the Lease")
	probes := flag.String("health-probe-bind-address", "127.0.0.1:0", "where to serve /healthz and /readyz")
	logging := zap.Options{Development: true}
	logging.BindFlags(flag.CommandLine)
	flag.Parse()
	ctrl.SetLogger(zap.New(zap.UseFlagOptions(&logging)))

	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	addWidgets(scheme)

	// With no LeaderElectionNamespace, the manager reads its service account's.
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme:                 scheme,
		Metrics:                server.Options{BindAddress: "0"},
		HealthProbeBindAddress: *probes,
		LeaderElection:         *elect,
		LeaderElectionID:       "widgets.example.com",
	})
	must(err, "cannot create the manager")
	ctx := ctrl.SetupSignalHandler()
	must(addWidgetController(ctx, mgr), "cannot create the controller")
	must(mgr.AddHealthzCheck("healthz", healthz.Ping), "cannot add the health check")
	must(mgr.AddReadyzCheck("readyz", healthz.Ping), "cannot add the readiness check")
	must(mgr.Start(ctx), "the manager failed")
}
