package main

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const volumeFinalizer = "corpus.example.com/volume"

// A Widget keeps its data on a volume, which a finalizer deletes. A volume that is lost is reported, since an empty one
// would not replace it. The faulty one deletes the claim by name. If it restarts against a server that still shows the
// deletion of an earlier Widget, it deletes the claim of the present one.
func staleState(mgr ctrl.Manager, fixed bool) error {
	c := mgr.GetClient()
	release := func(ctx context.Context, widget *Widget) error {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: named(widget, widget.Name)}
		if !fixed {
			return c.Delete(ctx, claim)
		}
		if err := c.Get(ctx, client.ObjectKeyFromObject(claim), claim); err != nil || !metav1.IsControlledBy(claim, widget) {
			return err
		}
		return deleteExactly(ctx, c, claim)
	}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.PersistentVolumeClaim{}).
		Complete(eachWidget(c, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
			if widget.DeletionTimestamp == nil {
				if controllerutil.AddFinalizer(widget, volumeFinalizer) {
					return ctrl.Result{}, c.Update(ctx, widget)
				}
				return ctrl.Result{}, provision(ctx, c, widget)
			}
			if !controllerutil.RemoveFinalizer(widget, volumeFinalizer) {
				return ctrl.Result{}, nil
			}
			if err := release(ctx, widget); client.IgnoreNotFound(err) != nil {
				return ctrl.Result{}, err
			}
			return ctrl.Result{}, client.IgnoreNotFound(c.Update(ctx, widget))
		}))
}

func provision(ctx context.Context, c client.Client, widget *Widget) error {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: named(widget, widget.Name)}
	err := c.Get(ctx, client.ObjectKeyFromObject(claim), claim)
	switch {
	case client.IgnoreNotFound(err) != nil:
		return err
	case err == nil && metav1.IsControlledBy(claim, widget):
		return setStatus(ctx, c, widget, WidgetStatus{Phase: "Ready"})
	case widget.Status.Phase != "":
		return setStatus(ctx, c, widget, WidgetStatus{Phase: "VolumeLost"})
	case !apierrors.IsNotFound(err):
		// The claim is an earlier Widget's. Its deletion wakes this one.
		return nil
	}
	return ensure(ctx, c, widget, claim, func() {
		if claim.ResourceVersion == "" {
			claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
			claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
		}
	})
}
