package main

import (
	"context"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
)

const heartbeat = 2 * time.Second

// A Widget's status has a heartbeat. The faulty one renews it in every run, and that write causes the next run.
func statusTimestamp(mgr ctrl.Manager, fixed bool) error {
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).
		Complete(eachLiveWidget(c, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
			last, err := time.Parse(time.RFC3339Nano, widget.Status.LastSeen)
			if err != nil || time.Since(last) >= heartbeat || !fixed {
				last = time.Now().UTC()
			}
			status := WidgetStatus{Value: widget.Spec.Value, LastSeen: last.Format(time.RFC3339Nano)}
			next := max(time.Until(last.Add(heartbeat)), time.Millisecond)
			return ctrl.Result{RequeueAfter: next}, setStatus(ctx, c, widget, status)
		}))
}
