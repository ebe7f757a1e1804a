package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A Widget has as many members as its size. The faulty one counts on seeing each size on the way down, and removes only
// the member just beyond it. If its watch skips a size, a member stays.
func unobservedState(mgr ctrl.Manager, fixed bool) error {
	c := mgr.GetClient()
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&corev1.ConfigMap{}).
		Complete(eachLiveWidget(c, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
			member := func(index int) string { return fmt.Sprintf("%s-%d", widget.Name, index) }
			wanted := map[string]bool{}
			for index := range widget.Spec.Size {
				wanted[member(index)] = true
				if err := ensureConfigMap(ctx, c, widget, member(index)); err != nil {
					return ctrl.Result{}, err
				}
			}
			var all corev1.ConfigMapList
			if err := c.List(ctx, &all, client.InNamespace(widget.Namespace)); err != nil {
				return ctrl.Result{}, err
			}
			for _, child := range all.Items {
				isSurplus := child.Name == member(widget.Spec.Size)
				if fixed {
					isSurplus = !wanted[child.Name]
				}
				if isSurplus && metav1.IsControlledBy(&child, widget) {
					if err := deleteExactly(ctx, c, &child); err != nil {
						return ctrl.Result{}, err
					}
				}
			}
			return ctrl.Result{}, nil
		}))
}
