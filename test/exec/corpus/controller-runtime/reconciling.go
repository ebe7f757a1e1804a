// What the controllers share. All of it is meant to be right.
package main

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// errNotCached ends a run that has created a child. If that child is deleted before the cache has seen it, no event
// need ever come, so the run is repeated until the cache has it.
var errNotCached = errors.New("a new child is not in the cache yet")

// eachWidget is a reconciler of the Widgets that the reader has.
func eachWidget(reader client.Reader, run func(context.Context, *Widget) (ctrl.Result, error)) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		widget := &Widget{}
		if err := reader.Get(ctx, request.NamespacedName, widget); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		result, err := run(ctx, widget)
		if errors.Is(err, errNotCached) {
			return ctrl.Result{RequeueAfter: 100 * time.Millisecond}, nil
		}
		if err != nil {
			return ctrl.Result{}, err
		}
		return result, nil
	}
}

// eachLiveWidget leaves out those that are being deleted, whose children the garbage collector takes.
func eachLiveWidget(reader client.Reader, run func(context.Context, *Widget) (ctrl.Result, error)) reconcile.Func {
	return eachWidget(reader, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
		if widget.DeletionTimestamp != nil {
			return ctrl.Result{}, nil
		}
		return run(ctx, widget)
	})
}

func named(widget *Widget, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: widget.Namespace, Name: name}
}

// ensure creates or updates a child, and takes it over from an earlier Widget of the same name.
func ensure(ctx context.Context, c client.Client, widget *Widget, child client.Object, fill func()) error {
	result, err := controllerutil.CreateOrUpdate(ctx, c, child, func() error {
		fill()
		return controllerutil.SetControllerReference(widget, child, c.Scheme())
	})
	if result == controllerutil.OperationResultCreated {
		return errNotCached
	}
	return err
}

func ensureConfigMap(ctx context.Context, c client.Client, widget *Widget, name string) error {
	child := &corev1.ConfigMap{ObjectMeta: named(widget, name)}
	return ensure(ctx, c, widget, child, func() { child.Data = map[string]string{"value": widget.Spec.Value} })
}

func setStatus(ctx context.Context, c client.Client, widget *Widget, status WidgetStatus) error {
	if widget.Status == status {
		return nil
	}
	widget.Status = status
	return c.Status().Update(ctx, widget)
}

// publish keeps a ConfigMap with the Widget's value, and then reports that value.
func publish(ctx context.Context, c client.Client, widget *Widget) error {
	if err := ensureConfigMap(ctx, c, widget, widget.Name); err != nil {
		return err
	}
	return setStatus(ctx, c, widget, WidgetStatus{Value: widget.Spec.Value})
}

// deleteExactly deletes this object, and no later one of the same name.
func deleteExactly(ctx context.Context, c client.Client, object client.Object) error {
	uid := object.GetUID()
	return client.IgnoreNotFound(c.Delete(ctx, object, client.Preconditions{UID: &uid}))
}
