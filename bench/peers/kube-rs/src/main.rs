//! The benchmark's operator on kube-rs. ../../README.md says what a peer does.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::{env, time::Duration};

use futures::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::api::{ObjectMeta, Patch, PatchParams};
use kube::runtime::controller::{Action, Config, Controller};
use kube::runtime::reflector::{self, ObjectRef, Store};
use kube::runtime::{WatchStreamExt, predicates, watcher};
use kube::{Api, Client, CustomResource, Error, Resource, ResourceExt};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Note {
    name: String,
    text: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct ItemStatus {
    value: Option<String>,
}

#[derive(Clone, CustomResource, Debug, Deserialize, Serialize)]
#[kube(group = "bench.example.com", version = "v1", kind = "Item", namespaced)]
#[kube(status = "ItemStatus", schema = "disabled")]
struct ItemSpec {
    value: String,
    notes: Vec<Note>,
}

struct Context {
    items: Api<Item>,
    maps: Api<ConfigMap>,
    held: Store<ConfigMap>,
}

static RUNS: AtomicU64 = AtomicU64::new(0);
static EXPECTED: LazyLock<u64> = LazyLock::new(|| env::var("EXPECTED").unwrap().parse().unwrap());

fn count() -> Result<Action, Error> {
    let runs = RUNS.fetch_add(1, Ordering::Relaxed) + 1;
    if runs == 1 || runs == *EXPECTED {
        println!("{runs}");
    }
    Ok(Action::await_change())
}

async fn reconcile(item: Arc<Item>, context: Arc<Context>) -> Result<Action, Error> {
    let (name, value) = (item.name_any(), &item.spec.value);
    context.held.wait_until_ready().await.unwrap();
    let held = context.held.get(&ObjectRef::new(&name).within(&item.namespace().unwrap()));
    if held.as_ref().and_then(|map| map.data.as_ref()?.get("value")) != Some(value) {
        let wanted = ConfigMap {
            metadata: ObjectMeta {
                name: Some(name.clone()),
                owner_references: item.controller_owner_ref(&()).map(|owner| vec![owner]),
                ..Default::default()
            },
            data: Some([("value".to_owned(), value.clone())].into()),
            ..Default::default()
        };
        context.maps.patch(&name, &PatchParams::apply("items").force(), &Patch::Apply(wanted)).await?;
    }
    if item.status.as_ref().and_then(|status| status.value.as_ref()) != Some(value) {
        let status = Patch::Merge(serde_json::json!({ "status": { "value": value } }));
        context.items.patch_status(&name, &PatchParams::default(), &status).await?;
    }
    count()
}

fn retry<K, C>(_: Arc<K>, error: &Error, _: Arc<C>) -> Action {
    eprintln!("{error}");
    Action::requeue(Duration::from_secs(1))
}

fn trim<K: Resource>(object: &mut K) {
    object.meta_mut().managed_fields = None;
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let client = Client::try_default().await?;
    let namespace = env::var("NAMESPACE").unwrap();
    let (config, watching) = (Config::default().concurrency(32), watcher::Config::default());
    if env::var("WORK").unwrap() == "pods" {
        let (store, writer) = reflector::store();
        let events = watcher(Api::<Pod>::namespaced(client, &namespace), watching).default_backoff().modify(trim);
        let pods = Controller::for_stream(events.reflect(writer).applied_objects(), store).with_config(config);
        pods.run(|_, _| async { count() }, retry, Arc::new(())).for_each(|_| async {}).await;
        return Ok(());
    }
    let (items, maps) = (Api::namespaced(client.clone(), &namespace), Api::namespaced(client, &namespace));
    let ((store, item_writer), (held, map_writer)) = (reflector::store(), reflector::store());
    let item_events = watcher(items.clone(), watching.clone()).default_backoff().modify(trim).reflect(item_writer);
    let map_events = watcher(maps.clone(), watching).default_backoff().modify(trim).reflect(map_writer);
    let changed = item_events.applied_objects().predicate_filter(predicates::generation, Default::default());
    Controller::for_stream(changed, store)
        .owns_stream(map_events.touched_objects())
        .with_config(config)
        .run(reconcile, retry, Arc::new(Context { items, maps, held }))
        .for_each(|_| async {})
        .await;
    Ok(())
}
