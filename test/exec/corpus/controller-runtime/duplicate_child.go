package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// A Widget has one child, which its status names. The faulty one lets the server make up the name. It reads past the
// cache, so it is right until the reply to the create is lost.
func duplicateChild(mgr ctrl.Manager, fixed bool) error {
	c, server := mgr.GetClient(), mgr.GetAPIReader()
	controller := ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{})
	if fixed {
		return controller.Complete(eachLiveWidget(c, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
			if err := ensureConfigMap(ctx, c, widget, widget.Name); err != nil {
				return ctrl.Result{}, err
			}
			return ctrl.Result{}, setStatus(ctx, c, widget, WidgetStatus{Child: widget.Name})
		}))
	}
	return controller.Complete(eachLiveWidget(server, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
		if widget.Status.Child != "" {
			key := client.ObjectKey{Namespace: widget.Namespace, Name: widget.Status.Child}
			if err := server.Get(ctx, key, &corev1.ConfigMap{}); !apierrors.IsNotFound(err) {
				return ctrl.Result{}, err
			}
		}
		child := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, GenerateName: widget.Name + "-"},
			Data:       map[string]string{"value": widget.Spec.Value},
		}
		must(controllerutil.SetControllerReference(widget, child, c.Scheme()))
		if err := c.Create(ctx, child); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, setStatus(ctx, c, widget, WidgetStatus{Child: child.Name})
	}))
}
