package main

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
)

type OldWidgetSpec struct {
	Text  string `json:"text,omitempty"`
	Count int    `json:"count,omitempty"`
}

// OldWidget is a Widget at v1beta1.
type OldWidget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              OldWidgetSpec `json:"spec"`
	Status            WidgetStatus  `json:"status,omitzero"`
}

func (in *OldWidget) DeepCopyObject() runtime.Object {
	out := *in
	in.ObjectMeta.DeepCopyInto(&out.ObjectMeta)
	return &out
}

func (*Widget) Hub() {}

func (old *OldWidget) ConvertTo(hub conversion.Hub) error {
	widget := hub.(*Widget)
	widget.ObjectMeta, widget.Status = old.ObjectMeta, old.Status
	widget.Spec = WidgetSpec{Value: old.Spec.Text, Size: old.Spec.Count}
	return nil
}

func (old *OldWidget) ConvertFrom(hub conversion.Hub) error {
	widget := hub.(*Widget)
	old.ObjectMeta, old.Status = widget.ObjectMeta, widget.Status
	old.Spec = OldWidgetSpec{Text: widget.Spec.Value, Count: widget.Spec.Size}
	return nil
}

type defaulter struct{}

func (defaulter) Default(_ context.Context, widget *Widget) error {
	if widget.Spec.Size == 0 {
		widget.Spec.Size = 1
	}
	return nil
}

// serveWebhooks serves those of ../manifests/webhooks.yaml.
func serveWebhooks(mgr ctrl.Manager) error {
	old := schema.GroupVersionKind{Group: groupVersion.Group, Version: "v1beta1", Kind: "Widget"}
	mgr.GetScheme().AddKnownTypeWithName(old, &OldWidget{})
	return ctrl.NewWebhookManagedBy(mgr, &Widget{}).WithDefaulter(defaulter{}).Complete()
}
