package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Widget gets a ConfigMap and a Secret. The faulty one makes the Secret only in the run that makes the ConfigMap, so
// after a crash between the two writes it never does.
func intermediateState(mgr ctrl.Manager, fixed bool) error {
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{}).Owns(&corev1.Secret{}).
		Complete(eachLiveWidget(c, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
			isNew := apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(widget), &corev1.ConfigMap{}))
			err := ensureConfigMap(ctx, c, widget, widget.Name)
			if err != nil && err != errNotCached {
				return ctrl.Result{}, err
			}
			if isNew || fixed {
				secret := &corev1.Secret{ObjectMeta: named(widget, widget.Name)}
				fill := func() { secret.Data = map[string][]byte{"user": []byte(widget.Name)} }
				if err := ensure(ctx, c, widget, secret, fill); err != nil {
					return ctrl.Result{}, err
				}
			}
			if err != nil {
				return ctrl.Result{}, err
			}
			return ctrl.Result{}, setStatus(ctx, c, widget, WidgetStatus{Value: widget.Spec.Value})
		}))
}
