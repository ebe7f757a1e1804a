"""Small operators, each with one fault and a fixed twin. ../cases.ts lists them."""

import sys

import kopf

import widgets
from widgets import GROUP, PLURAL, TIMEOUT, VERSION, WIDGETS, core

FINALIZER = "corpus.example.com/child"


def no_child_handler(fixed):
    """The faulty one does not watch its ConfigMap, so only a restart brings back one that is deleted."""
    if fixed:
        widgets.keep_published()
    else:
        widgets.on_widgets(widgets.until_done(widgets.publish))


def unretried_event(fixed):
    """The faulty one counts on kopf to retry a handler that raises. For `on.event`, kopf only logs the error."""
    if fixed:
        widgets.keep_published()
    else:
        widgets.on_widgets(widgets.publish_once)
        widgets.on_children(widgets.publish_once)


def create_twice(fixed):
    """The faulty one takes `on.create` to run once. After a crash it runs again, and fails on its own ConfigMap."""
    if fixed:
        return widgets.keep_published()

    @kopf.on.create(*WIDGETS, backoff=1, retries=3)
    def create(body, namespace, patch, **_):
        core.create_namespaced_config_map(namespace, widgets.child_of(body), **TIMEOUT)
        patch.status["value"] = body["spec"]["value"]


def stuck_finalizer(fixed):
    """A finalizer deletes the ConfigMap. The faulty one fails for ever if that is gone already.

    It does without `on.delete`, for which kopf keeps an annotation. If the reply to the patch that adds kopf's own
    finalizer is lost, kopf writes that annotation only after the next event, and so the twin would have a finding too.
    """
    widgets.keep_published()

    def delete_child(namespace, name, uid):
        if not fixed:
            core.delete_namespaced_config_map(name, namespace, **TIMEOUT)
            return
        child = widgets.read_child(namespace, name)
        if child and widgets.is_owner(uid, child):
            with widgets.unless_absent():
                options = {"preconditions": {"uid": child.metadata.uid}}
                core.delete_namespaced_config_map(name, namespace, body=options, **TIMEOUT)

    def finalize(namespace, name):
        widget = widgets.read_widget(namespace, name)
        if widget is None:
            return
        finalizers = widget["metadata"].setdefault("finalizers", [])
        is_deleted = "deletionTimestamp" in widget["metadata"]
        if is_deleted and FINALIZER in finalizers:
            delete_child(namespace, name, widget["metadata"]["uid"])
            finalizers.remove(FINALIZER)
        elif not is_deleted and FINALIZER not in finalizers:
            finalizers.append(FINALIZER)
        else:
            return
        widgets.custom.replace_namespaced_custom_object(GROUP, VERSION, namespace, PLURAL, name, widget, **TIMEOUT)

    kopf.on.event(*WIDGETS, id="finalizer")(widgets.until_done(finalize))


CASES = {
    "no-child-handler": no_child_handler,
    "unretried-event": unretried_event,
    "create-twice": create_twice,
    "stuck-finalizer": stuck_finalizer,
}

if len(sys.argv) != 3 or sys.argv[1] not in CASES or sys.argv[2] not in ("faulty", "fixed"):
    sys.exit(f"usage: {sys.argv[0]} NAME faulty|fixed")
CASES[sys.argv[1]](sys.argv[2] == "fixed")
kopf.configure()
kopf.run(clusterwide=True)
