package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

// The faulty one does not watch its ConfigMap, so only a restart brings back one that is deleted. Both elect a leader
// and record Events.
func unwatchedChild(mgr ctrl.Manager, fixed bool) error {
	c, recorder := mgr.GetClient(), mgr.GetEventRecorder("corpus")
	controller := ctrl.NewControllerManagedBy(mgr).For(&Widget{})
	if fixed {
		controller = controller.Owns(&corev1.ConfigMap{})
	}
	return controller.Complete(eachLiveWidget(c, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
		err := publish(ctx, c, widget)
		if err == errNotCached {
			recorder.Eventf(widget, nil, corev1.EventTypeNormal, "Created", "Create", "Created ConfigMap %s", widget.Name)
		}
		return ctrl.Result{}, err
	}))
}
