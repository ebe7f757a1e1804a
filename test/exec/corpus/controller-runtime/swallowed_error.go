package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

// The faulty one logs an error, and does not return it, so nothing tries again. Both have webhooks.
func swallowedError(mgr ctrl.Manager, fixed bool) error {
	if err := serveWebhooks(mgr); err != nil {
		return err
	}
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{}).
		Complete(eachLiveWidget(c, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
			err := publish(ctx, c, widget)
			if err != nil && err != errNotCached && !fixed {
				ctrl.LoggerFrom(ctx).Error(err, "could not publish the Widget")
				return ctrl.Result{}, nil
			}
			return ctrl.Result{}, err
		}))
}
