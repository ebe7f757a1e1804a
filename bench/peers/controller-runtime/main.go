// The benchmark's operator on controller-runtime. ../README.md says what a peer does.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

var runs atomic.Int64
var expected, _ = strconv.ParseInt(os.Getenv("EXPECTED"), 10, 64)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func count() {
	if n := runs.Add(1); n == 1 || n == expected {
		fmt.Println(n)
	}
}

func setStatus(ctx context.Context, c client.Client, item *Item, value string) error {
	if item.Status.Value == value {
		return nil
	}
	patch := client.MergeFrom(item.DeepCopy())
	item.Status.Value = value
	return c.Status().Patch(ctx, item, patch)
}

type items struct{ client.Client }

func (r items) Reconcile(ctx context.Context, item *Item) (ctrl.Result, error) {
	defer count()
	var held corev1.ConfigMap
	if err := r.Get(ctx, client.ObjectKeyFromObject(item), &held); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if held.Data["value"] != item.Spec.Value {
		owner := metav1ac.OwnerReference().WithAPIVersion(groupVersion.String()).WithKind("Item").
			WithName(item.Name).WithUID(item.UID).WithController(true).WithBlockOwnerDeletion(true)
		wanted := corev1ac.ConfigMap(item.Name, item.Namespace).WithOwnerReferences(owner).
			WithData(map[string]string{"value": item.Spec.Value})
		if err := r.Apply(ctx, wanted, client.FieldOwner("items"), client.ForceOwnership); err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, setStatus(ctx, r, item, item.Spec.Value)
}

type pods struct{}

func (pods) Reconcile(context.Context, *corev1.Pod) (ctrl.Result, error) {
	count()
	return ctrl.Result{}, nil
}

func main() {
	ctrl.SetLogger(zap.New())
	caching := cache.Options{DefaultNamespaces: map[string]cache.Config{os.Getenv("NAMESPACE"): {}}}
	if !slices.Contains(os.Args, "untrimmed") {
		caching.DefaultTransform = cache.TransformStripManagedFields()
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme:     newScheme(),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      caching,
		Controller: config.Controller{MaxConcurrentReconciles: 32},
	})
	must(err)
	c := mgr.GetClient()
	switch work := os.Getenv("WORK"); work {
	case "items":
		must(ctrl.NewControllerManagedBy(mgr).
			For(&Item{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
			Owns(&corev1.ConfigMap{}).
			Complete(reconcile.AsReconciler(c, items{c})))
	case "pods":
		must(ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(reconcile.AsReconciler(c, pods{})))
	default:
		faults[work](mgr, os.Getenv("WAY") == "advised")
	}
	must(mgr.Start(ctrl.SetupSignalHandler()))
}
