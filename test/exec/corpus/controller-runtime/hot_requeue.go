package main

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Widget waits for a Secret, and polls for it, so as not to cache every Secret. The faulty one leaves the unit out of
// its interval, which is then 3 ns.
func hotRequeue(mgr ctrl.Manager, fixed bool) error {
	c := mgr.GetClient()
	poll := ctrl.Result{RequeueAfter: 3}
	if fixed {
		poll = ctrl.Result{RequeueAfter: 3 * time.Second}
	}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).
		Complete(eachLiveWidget(c, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
			status := WidgetStatus{Phase: "Ready"}
			err := mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(widget), &corev1.Secret{})
			if client.IgnoreNotFound(err) != nil {
				return ctrl.Result{}, err
			}
			if err != nil {
				status.Phase = "WaitingForSecret"
			}
			return poll, setStatus(ctx, c, widget, status)
		}))
}
