// The five faults, each as its report describes it and as the docs of controller-runtime advise.
package main

import (
	"context"
	"os"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const finalizer = "bench.example.com/cluster"

// The docs advise RequeueAfter for what has to be polled, and leave the interval open.
var poll = ctrl.Result{RequeueAfter: 5 * time.Second}

var faults = map[string]func(mgr ctrl.Manager, advised bool){
	"duplicate-watch": duplicateWatch,
	"unknown-kind":    unknownKind,
	"lost-wake-up":    lostWakeUp,
	"back-off":        backOff,
	"hung-worker":     hungWorker,
}

type itemFunc func(context.Context, *Item) (ctrl.Result, error)

func (f itemFunc) Reconcile(ctx context.Context, item *Item) (ctrl.Result, error) {
	defer count()
	return f(ctx, item)
}

func control(mgr ctrl.Manager, options controller.Options, f itemFunc, filters ...predicate.Predicate) controller.Controller {
	built, err := ctrl.NewControllerManagedBy(mgr).For(&Item{}).WithOptions(options).
		WithEventFilter(predicate.And(filters...)).Build(reconcile.AsReconciler(mgr.GetClient(), f))
	must(err)
	return built
}

func remoteConfig() *rest.Config {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("REMOTE_KUBECONFIG"))
	must(err)
	config.QPS = -1
	return config
}

func remoteClient() client.Client {
	remote, err := client.New(remoteConfig(), client.Options{})
	must(err)
	return remote
}

func duplicateWatch(mgr ctrl.Manager, advised bool) {
	remote, err := cluster.New(remoteConfig())
	must(err)
	must(mgr.Add(remote))
	var self controller.Controller
	var once sync.Once
	self = control(mgr, controller.Options{}, func(ctx context.Context, item *Item) (ctrl.Result, error) {
		toItem := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(item)}}
		})
		watch := func() {
			must(self.Watch(source.Kind[client.Object](remote.GetCache(), &corev1.Node{}, toItem)))
		}
		if advised {
			once.Do(watch)
		} else {
			watch()
		}
		if err := remote.GetClient().List(ctx, &corev1.NodeList{}); err != nil {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, setStatus(ctx, mgr.GetClient(), item, "done")
	})
}

func unknownKind(mgr ctrl.Manager, advised bool) {
	control(mgr, controller.Options{}, func(ctx context.Context, item *Item) (ctrl.Result, error) {
		owner := &metav1.PartialObjectMetadata{}
		owner.SetGroupVersionKind(schema.GroupVersionKind{Group: "late.example.com", Version: "v1", Kind: "Owner"})
		err := client.IgnoreNotFound(mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(item), owner))
		if err == nil {
			return ctrl.Result{}, setStatus(ctx, mgr.GetClient(), item, "done")
		}
		if advised {
			return poll, nil
		}
		// The garbage collector put the item straight back into its queue.
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the owner")
		return ctrl.Result{RequeueAfter: time.Nanosecond}, nil
	})
}

func lostWakeUp(mgr ctrl.Manager, advised bool) {
	var filters []predicate.Predicate
	if !advised {
		filters = append(filters, predicate.GenerationChangedPredicate{})
	}
	control(mgr, controller.Options{}, func(ctx context.Context, item *Item) (ctrl.Result, error) {
		if item.Status.Value == "" {
			return ctrl.Result{}, setStatus(ctx, mgr.GetClient(), item, "adopted")
		}
		return ctrl.Result{}, setStatus(ctx, mgr.GetClient(), item, "done")
	}, filters...)
}

func backOff(mgr ctrl.Manager, advised bool) {
	remote := remoteClient()
	control(mgr, controller.Options{}, func(ctx context.Context, item *Item) (ctrl.Result, error) {
		addOn := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: item.Namespace, Name: "add-on"}}
		err := client.IgnoreAlreadyExists(remote.Create(ctx, addOn))
		if err == nil {
			return ctrl.Result{}, setStatus(ctx, mgr.GetClient(), item, "done")
		}
		if advised {
			return poll, nil
		}
		return ctrl.Result{}, err
	})
}

func hungWorker(mgr ctrl.Manager, advised bool) {
	remote, home := remoteClient(), mgr.GetClient()
	var options controller.Options
	if advised {
		options.ReconciliationTimeout = 10 * time.Second
	}
	control(mgr, options, func(ctx context.Context, item *Item) (ctrl.Result, error) {
		deleting := !item.DeletionTimestamp.IsZero()
		if !deleting && controllerutil.AddFinalizer(item, finalizer) {
			return ctrl.Result{}, home.Update(ctx, item)
		}
		if !deleting || !advised {
			if err := remote.List(ctx, &corev1.NodeList{}); err != nil && !deleting {
				// To return the error would add the fault of backOff.
				return poll, nil
			}
		}
		if deleting {
			controllerutil.RemoveFinalizer(item, finalizer)
			return ctrl.Result{}, home.Update(ctx, item)
		}
		return ctrl.Result{}, setStatus(ctx, home, item, item.Spec.Value)
	})
}
