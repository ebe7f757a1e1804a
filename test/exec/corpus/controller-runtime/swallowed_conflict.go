package main

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// A Widget's status shows its value. The faulty one drops a conflict, and trusts that the other write will wake it. But
// its predicate lets only changes of the spec through.
func swallowedConflict(mgr ctrl.Manager, fixed bool) error {
	c := mgr.GetClient()
	var filter predicate.Predicate = predicate.GenerationChangedPredicate{}
	if fixed {
		// After a relist, a Widget that was made again is an update, and may have the same generation.
		filter = predicate.ResourceVersionChangedPredicate{}
	}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}, builder.WithPredicates(filter)).
		Complete(eachLiveWidget(c, func(ctx context.Context, widget *Widget) (ctrl.Result, error) {
			err := setStatus(ctx, c, widget, WidgetStatus{Value: widget.Spec.Value})
			if apierrors.IsConflict(err) && !fixed {
				return ctrl.Result{}, nil
			}
			return ctrl.Result{}, err
		}))
}
