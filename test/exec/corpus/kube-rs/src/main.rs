//! A small controller that keeps a ConfigMap for each Widget, with a choice of faults. ../../cases.ts lists them.

use std::collections::HashMap;
use std::{env, process, sync::Arc, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ObjectMeta, Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Api, Client, CustomResource, Error, Resource, ResourceExt};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    /// The ConfigMap has no owner, so it stays when its Widget is deleted.
    LeakedChild,
    /// After an error it waits for a change, which may never come.
    NoRetry,
    /// It renders a HashMap, whose order differs in each run, and each write of the ConfigMap causes a run.
    MapOrder,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct WidgetStatus {
    value: Option<String>,
}

#[derive(Clone, CustomResource, Debug, Deserialize, Serialize)]
#[kube(group = "corpus.example.com", version = "v1", kind = "Widget", namespaced)]
#[kube(status = "WidgetStatus", schema = "disabled")]
struct WidgetSpec {
    value: String,
}

struct Context {
    client: Client,
    fault: Option<Fault>,
}

/// `owns` gives no event for a child that was deleted while its watch was down, so each Widget is looked at this often.
const POLL: Duration = Duration::from_secs(3);

fn render(value: &str, fault: Option<Fault>) -> String {
    let settings: HashMap<_, _> = ('a'..='l').map(|key| (key, value)).collect();
    let mut lines: Vec<_> = settings.iter().map(|(key, value)| format!("{key}={value}\n")).collect();
    if fault != Some(Fault::MapOrder) {
        lines.sort();
    }
    lines.concat()
}

async fn reconcile(widget: Arc<Widget>, context: Arc<Context>) -> Result<Action, Error> {
    if widget.meta().deletion_timestamp.is_some() {
        return Ok(Action::await_change());
    }
    let (name, namespace, value) = (widget.name_any(), widget.namespace().unwrap(), &widget.spec.value);
    let owner = widget.controller_owner_ref(&()).filter(|_| context.fault != Some(Fault::LeakedChild));
    let wanted = ConfigMap {
        metadata: ObjectMeta {
            name: Some(name.clone()),
            owner_references: owner.map(|owner| vec![owner]),
            ..Default::default()
        },
        data: Some([("value".into(), value.clone()), ("settings".into(), render(value, context.fault))].into()),
        ..Default::default()
    };
    let maps: Api<ConfigMap> = Api::namespaced(context.client.clone(), &namespace);
    let held = maps.get_opt(&name).await?;
    if !held.is_some_and(|held| held.data == wanted.data && held.owner_references() == wanted.owner_references()) {
        maps.patch(&name, &PatchParams::apply("corpus").force(), &Patch::Apply(wanted)).await?;
    }
    if widget.status.as_ref().and_then(|status| status.value.as_ref()) != Some(value) {
        let widgets: Api<Widget> = Api::namespaced(context.client.clone(), &namespace);
        let status = Patch::Merge(serde_json::json!({ "status": { "value": value } }));
        widgets.patch_status(&name, &PatchParams::default(), &status).await?;
    }
    Ok(Action::requeue(POLL))
}

fn on_error(_: Arc<Widget>, error: &Error, context: Arc<Context>) -> Action {
    eprintln!("{error}");
    match context.fault {
        Some(Fault::NoRetry) => Action::await_change(),
        _ => Action::requeue(Duration::from_millis(500)),
    }
}

fn usage() -> ! {
    eprintln!("usage: corpus NAME faulty|fixed");
    process::exit(1)
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let fault = match env::args().nth(1).as_deref() {
        Some("leaked-child") => Fault::LeakedChild,
        Some("no-retry") => Fault::NoRetry,
        Some("map-order") => Fault::MapOrder,
        _ => usage(),
    };
    let fault = match env::args().nth(2).as_deref() {
        Some("faulty") => Some(fault),
        Some("fixed") => None,
        _ => usage(),
    };
    let client = Client::try_default().await?;
    Controller::new(Api::<Widget>::all(client.clone()), watcher::Config::default())
        .owns(Api::<ConfigMap>::all(client.clone()), watcher::Config::default())
        .shutdown_on_signal()
        .run(reconcile, on_error, Arc::new(Context { client, fault }))
        .for_each(|_| async {})
        .await;
    Ok(())
}
