package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

const (
	colorIndex = "spec.color"
	// A leader keeps writing, so that two leaders would show in their writes.
	passPeriod = time.Second
)

type widgetReconciler struct {
	client.Client
	recorder events.EventRecorder
}

// Reconcile counts the Widgets of this one's color, and records that in its
// status.
func (r *widgetReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var widget Widget
	if err := r.Get(ctx, request.NamespacedName, &widget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var same WidgetList
	if err := r.List(ctx, &same, client.InNamespace(widget.Namespace),
		client.MatchingFields{colorIndex: widget.Spec.Color}); err != nil {
		return ctrl.Result{}, err
	}
	changed := widget.Status.SameColor != len(same.Items)
	widget.Status.SameColor = len(same.Items)
	widget.Status.Passes++
	if err := r.Status().Update(ctx, &widget); err != nil {
		return ctrl.Result{}, err
	}
	if changed {
		r.recorder.Eventf(&widget, nil, corev1.EventTypeNormal, "Counted", "Count",
			"%d Widgets are %s", len(same.Items), widget.Spec.Color)
	}
	ctrl.LoggerFrom(ctx).Info("reconciled", "sameColor", len(same.Items), "passes", widget.Status.Passes)
	return ctrl.Result{RequeueAfter: passPeriod}, nil
}

func addWidgetController(ctx context.Context, mgr ctrl.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &Widget{}, colorIndex, func(object client.Object) []string {
		return []string{object.(*Widget).Spec.Color}
	}); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&Widget{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(&widgetReconciler{Client: mgr.GetClient(), recorder: mgr.GetEventRecorder("widget-controller")})
}
