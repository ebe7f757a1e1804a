package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"
)

const definition = `
spec:
  scope: Namespaced
  names: { plural: gadgets, kind: Gadget }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            ratio: { type: number, minimum: -0.5, default: 1.5, enum: [1.5, 2] }
            names: { type: array, items: { type: string } }
            labels: { type: object, additionalProperties: { type: string } }
            anything: { type: object, additionalProperties: true }
`

func got[T any](value T, err error) T {
	must(err)
	return value
}

func show(what string, value any) {
	fmt.Printf("%s: %s\n", what, got(json.Marshal(value)))
}

// useClientGo makes the requests that no controller here does, in the namespace that NAMESPACE names, and prints what
// it gets. The output must be the same for every server.
func useClientGo(config *rest.Config) {
	ctx, namespace := context.Background(), os.Getenv("NAMESPACE")
	clients := kubernetes.NewForConfigOrDie(config)
	create, update, get := metav1.CreateOptions{}, metav1.UpdateOptions{}, metav1.GetOptions{}
	web := metav1.ObjectMeta{Name: "web", Namespace: namespace, Labels: map[string]string{"app": "web"}}
	spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}}

	mapper := restmapper.NewDiscoveryRESTMapper(got(restmapper.GetAPIGroupResources(clients.Discovery())))
	show("discovery", got(mapper.RESTMapping(schema.GroupKind{Group: "apps", Kind: "Deployment"})).Resource)

	deployments := clients.AppsV1().Deployments(namespace)
	got(deployments.Create(ctx, &appsv1.Deployment{ObjectMeta: web, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: web.Labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: web, Spec: spec},
	}}, create))
	scale := got(deployments.GetScale(ctx, "web", get))
	scale.Spec.Replicas = 3
	show("scale", got(deployments.UpdateScale(ctx, "web", scale, update)).Spec)
	show("precondition", apierrors.ReasonForError(deployments.Delete(ctx, "web", *metav1.NewPreconditionDeleteOptions("other"))))
	must(deployments.Delete(ctx, "web", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}))

	pods := clients.CoreV1().Pods(namespace)
	got(pods.Create(ctx, &corev1.Pod{ObjectMeta: web, Spec: spec}, create))
	binding := &corev1.Binding{ObjectMeta: web, Target: corev1.ObjectReference{Kind: "Node", Name: "a"}}
	must(pods.Bind(ctx, binding, create))
	show("second binding", pods.Bind(ctx, binding, create).Error())
	eviction := &policyv1.Eviction{ObjectMeta: web, DeleteOptions: metav1.NewDeleteOptions(600)}
	must(pods.EvictV1(ctx, eviction))

	factory := informers.NewSharedInformerFactoryWithOptions(clients, 0, informers.WithNamespace(namespace))
	lister := factory.Core().V1().Pods().Lister()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	pod := got(lister.Pods(namespace).Get("web"))
	show("informer", []any{pod.Spec.NodeName, pod.Status.Conditions[0].Type, pod.DeletionGracePeriodSeconds})
	partial := metadata.NewForConfigOrDie(config).Resource(corev1.SchemeGroupVersion.WithResource("pods"))
	show("metadata", got(partial.Namespace(namespace).List(ctx, metav1.ListOptions{})).Items[0].Labels)

	then := metav1.NewMicroTime(time.Date(2020, 1, 2, 3, 4, 5, 6000, time.UTC))
	got(clients.EventsV1().Events(namespace).Create(ctx, &eventsv1.Event{
		ObjectMeta: web, EventTime: then, Regarding: corev1.ObjectReference{Kind: "Pod", Name: "web", Namespace: namespace},
		ReportingController: "example.com/corpus", ReportingInstance: "a", Action: "Bind", Reason: "Bound", Type: "Normal", Note: "bound",
	}, create))
	event := got(clients.CoreV1().Events(namespace).Get(ctx, "web", get))
	show("event", []any{event.Message, event.InvolvedObject.Name, event.EventTime, event.ReportingController})

	lease := &coordinationv1.Lease{ObjectMeta: web, Spec: coordinationv1.LeaseSpec{HolderIdentity: new("a"), RenewTime: &then}}
	show("lease", got(clients.CoordinationV1().Leases(namespace).Create(ctx, lease, create)).Spec)

	access := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: "a", Groups: []string{"system:masters"}, ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "get", Resource: "pods"},
	}}
	show("access", got(clients.AuthorizationV1().SubjectAccessReviews().Create(ctx, access, create)).Status.Allowed)
	token := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: "unknown"}}
	show("token", got(clients.AuthenticationV1().TokenReviews().Create(ctx, token, create)).Status.Authenticated)

	var crd apiextensionsv1.CustomResourceDefinition
	must(yaml.Unmarshal([]byte(definition), &crd))
	crd.Spec.Group = namespace + ".example.com"
	crd.Name = "gadgets." + crd.Spec.Group
	definitions := apiextensions.NewForConfigOrDie(config).CustomResourceDefinitions()
	show("definition", got(definitions.Create(ctx, &crd, metav1.CreateOptions{DryRun: []string{"All"}})).Spec.Versions)
}
