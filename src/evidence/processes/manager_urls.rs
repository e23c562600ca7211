//! Where a daemon's manager should answer on the web. It is suggested to the operator, and never contacted.

use crate::evidence::host_config::settings::YarnSettings;
use crate::host::Process;
use crate::spark::jvm::{Role, from_main_class};

const MASTER_RPC_PORT: &str = "7077";
const MASTER_WEB_PORT: &str = "8080";

/// The `host:port` of each Master, if the process is a Worker.
pub fn masters_of(process: &Process) -> impl Iterator<Item = &str> {
    let mut args = from_main_class(&process.args).iter();
    let masters = args.find_map(|arg| arg.strip_prefix("spark://"));
    masters
        .filter(|_| Role::of_command_line(&process.args) == Role::Worker)
        .into_iter()
        .flat_map(|list| list.split(','))
}

/// The web address of each of a Worker's Masters. It knows only their RPC ports, so the web port is a guess,
/// unless that Master runs here.
pub fn of_worker(worker: &Process, live: &[Process]) -> Vec<String> {
    let url = |(host, rpc_port): (&str, &str)| {
        let is_that_master = |process: &&Process| {
            Role::of_command_line(&process.args) == Role::Master
                && process.uids == worker.uids
                && process.option("--port").unwrap_or(MASTER_RPC_PORT) == rpc_port
                && process.option("--host").is_none_or(|own| own == host)
        };
        let best_informed = live.iter().find(is_that_master);
        let port = best_informed.and_then(|master| master.option("--webui-port"));
        let port = port.or(master_web_port(best_informed.unwrap_or(worker)));
        format!("http://{host}:{}", port.unwrap_or(MASTER_WEB_PORT))
    };
    let addresses = masters_of(worker).filter_map(|master| master.rsplit_once(':'));
    addresses.map(url).collect()
}

fn master_web_port(daemon: &Process) -> Option<&str> {
    let setting = daemon.property("spark.master.ui.port");
    setting.or(daemon.variable("SPARK_MASTER_WEBUI_PORT"))
}

/// The web address of each ResourceManager in a NodeManager's settings.
pub fn of_node_manager(settings: &YarnSettings) -> Vec<String> {
    let get = |key: &str| settings.get(&format!("yarn.resourcemanager.{key}"));
    let (scheme, address_key, port) = match settings.get("yarn.http.policy").as_deref() {
        Some("HTTPS_ONLY") => ("https", "webapp.https.address", 8090),
        _ => ("http", "webapp.address", 8088),
    };
    let is_ha = get("ha.enabled").is_some_and(|value| value.eq_ignore_ascii_case("true"));
    let suffixes = match get("ha.rm-ids") {
        Some(ids) if is_ha => ids.split(',').map(|id| format!(".{}", id.trim())).collect(),
        _ => vec![String::new()],
    };
    let url = |suffix: String| {
        // The ResourceManager's own file may say only that it listens on every address.
        let address = get(&format!("{address_key}{suffix}"));
        let (host, port) = match address.as_deref().and_then(|text| text.rsplit_once(':')) {
            Some(("0.0.0.0", port)) => (None, port.into()),
            Some((host, port)) => (Some(host.into()), port.into()),
            None => (None, port.to_string()),
        };
        let host = host.or_else(|| get(&format!("hostname{suffix}")))?;
        Some(format!("{scheme}://{host}:{port}"))
    };
    suffixes.into_iter().filter_map(url).collect()
}
