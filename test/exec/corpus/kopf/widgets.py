"""What the operators share. All of it is meant to be right."""

import contextlib
import threading
import time

import kopf
from kubernetes import client, config

GROUP, VERSION, PLURAL = WIDGETS = ("corpus.example.com", "v1", "widgets")
LABEL = "corpus.example.com/widget"
TIMEOUT = {"_request_timeout": 5}

config.load_kube_config()
core, custom = client.CoreV1Api(), client.CustomObjectsApi()
one_at_a_time = threading.Lock()


@contextlib.contextmanager
def unless_absent():
    try:
        yield
    except client.ApiException as error:
        if error.status != 404:
            raise


def child_of(widget):
    """The ConfigMap that a Widget should have."""
    name = widget["metadata"]["name"]
    child = {"metadata": {"name": name, "labels": {LABEL: name}}, "data": {"value": widget["spec"]["value"]}}
    kopf.append_owner_reference(child, owner=widget)
    return child


def read_widget(namespace, name):
    with unless_absent():
        return custom.get_namespaced_custom_object(GROUP, VERSION, namespace, PLURAL, name, **TIMEOUT)


def read_child(namespace, name):
    with unless_absent():
        return core.read_namespaced_config_map(name, namespace, **TIMEOUT)


def is_owner(uid, child):
    return any(owner.uid == uid for owner in child.metadata.owner_references or [])


def publish(namespace, name):
    """Keeps a ConfigMap with the Widget's value, and then reports that value."""
    with one_at_a_time:
        widget = read_widget(namespace, name)
        if widget is None or "deletionTimestamp" in widget["metadata"]:
            return
        wanted, child = child_of(widget), read_child(namespace, name)
        if child is None:
            core.create_namespaced_config_map(namespace, wanted, **TIMEOUT)
            kopf.info(widget, reason="Created", message=f"Created ConfigMap {name}")
        elif child.data != wanted["data"] or not is_owner(widget["metadata"]["uid"], child):
            wanted["metadata"]["resourceVersion"] = child.metadata.resource_version
            core.replace_namespaced_config_map(name, namespace, wanted, **TIMEOUT)
        if widget.get("status", {}).get("value") != widget["spec"]["value"]:
            widget["status"] = {"value": widget["spec"]["value"]}
            custom.replace_namespaced_custom_object_status(GROUP, VERSION, namespace, PLURAL, name, widget, **TIMEOUT)


def until_done(work):
    """A handler that tries its work again after an error, which kopf does not do for `on.event`."""

    def handler(namespace, name, logger, **_):
        while True:
            try:
                return work(namespace, name)
            except Exception as error:
                logger.warning(f"Will try again: {error}")
                time.sleep(1)

    return handler


def publish_once(namespace, name, **_):
    publish(namespace, name)


def on_widgets(handler):
    kopf.on.event(*WIDGETS, id="widget")(handler)


def on_children(handler):
    kopf.on.event("v1", "configmaps", id="child", labels={LABEL: kopf.PRESENT})(handler)


def keep_published():
    """kopf gives no event for a child that was deleted while its watch was down, so a timer looks for that."""
    on_widgets(until_done(publish))
    on_children(until_done(publish))
    kopf.timer(*WIDGETS, id="timer", interval=3, initial_delay=3, backoff=3)(publish_once)
