//! What kubelet's paths, Spark's pod names and Kubernetes' quantities mean.

use super::layout::{Keeper, Place};
use super::names::{digits, is_uuid};
use std::path::Path;

pub const USUAL_KUBELET_DIR: &str = "/var/lib/kubelet";
pub const USUAL_POD_LOGS_DIR: &str = "/var/log/pods";
/// Where `emptyDir` volumes lie, below a pod's own directory.
pub const EMPTY_DIRS: &str = "volumes/kubernetes.io~empty-dir";

/// The name of a folder of pod logs, `NAMESPACE_POD_UID`. Neither name can hold an underscore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogFolder<'a> {
    pub namespace: &'a str,
    pub pod: &'a str,
    pub uid: &'a str,
}

fn name_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}

fn is_hexadecimal(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|b| b.is_ascii_hexdigit())
}

/// Whether `text` is a pod's uid. A static pod has a hash in place of a UUID.
fn is_pod_uid(text: &str) -> bool {
    is_uuid(text.as_bytes()) || is_hexadecimal(text, 32)
}

impl<'a> LogFolder<'a> {
    pub fn at(folder: &'a Path) -> Option<Self> {
        let (namespace, rest) = name_of(folder)?.split_once('_')?;
        let (pod, uid) = rest.split_once('_')?;
        is_pod_uid(uid).then_some(Self {
            namespace,
            pod,
            uid,
        })
    }

    /// The folder of a log at `NAMESPACE_POD_UID/CONTAINER/RESTARTS.log`, rotated or not.
    pub fn of_log(log: &'a Path) -> Option<Self> {
        let (restarts, rotation) = name_of(log)?.split_once(".log")?;
        // Kubelet is still compressing a `.tmp`, and its original lies beside it.
        let is_a_log = digits(restarts.as_bytes()) && !rotation.ends_with(".tmp");
        Self::at(log.parent()?.parent()?).filter(|_| is_a_log)
    }
}

/// The pod's uid and the container's name, if `source` is the file that kubelet mounts into every container for
/// its termination message: `pods/UID/containers/NAME/ID`.
pub fn container_of_mount(source: &Path) -> Option<(&str, &str)> {
    let mut names = source.iter().rev().skip(1).map(|name| name.to_str());
    let [name, containers, uid, pods] = [(); 4].map(|()| names.next().flatten());
    let is_kubelets = (pods?, containers?) == ("pods", "containers") && is_pod_uid(uid?);
    is_kubelets.then_some((uid?, name?))
}

/// Kubelet's `pods/UID`, and that uid, if `path` lies in one of that pod's volumes.
pub fn pod_dir_above(path: &Path) -> Option<(&Path, &str)> {
    path.ancestors().find_map(|volumes| {
        let dir = volumes.parent().filter(|_| volumes.ends_with("volumes"))?;
        let uid = name_of(dir).filter(|uid| is_pod_uid(uid))?;
        dir.parent()?.ends_with("pods").then_some((dir, uid))
    })
}

/// Whether `path` lies where kubelet mounts each `subPath`. That may be one of a hostPath, which is not
/// kubelet's own.
pub fn is_a_subpath(path: &Path) -> bool {
    path.iter().any(|name| name == "volume-subpaths")
}

/// Whether a later executor pod looks for old shuffle files at this path, which is one inside a pod.
pub fn is_adopted_from(path: &Path) -> bool {
    Place::of(path).keeper == Some(Keeper::NextPod)
}

/// Whether Spark's recovery would search this local directory, if a pod had it at this path. It asks only
/// that the folder above begins with `spark-`, which many a plain local directory's does too.
pub fn is_searched_by_recovery(dir: &Path) -> bool {
    let above = dir.parent().and_then(Path::file_name).unwrap_or_default();
    let above = above.as_encoded_bytes();
    above.starts_with(b"spark-") && !super::names::generated(above, "spark-")
}

/// The plugin that adopts an earlier pod's shuffle files.
pub const RECOVERY_PLUGIN: &str = "KubernetesLocalDiskShuffleDataIO";

/// What Spark's name for a pod says of its application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SparkPod<'a> {
    /// The application's name, in lower case, and with hyphens for what a pod's name cannot hold.
    pub app_name: &'a str,
    /// What the executors of one run share, unless the job chose their names itself.
    pub run: Option<&'a str>,
}

impl<'a> SparkPod<'a> {
    /// Parses `NAME-ID-exec-N` or `NAME-ID-driver`.
    pub fn named(pod: &'a str) -> Option<Self> {
        let of_executor = || {
            let (prefix, number) = pod.rsplit_once("-exec-")?;
            digits(number.as_bytes()).then_some(prefix)
        };
        let prefix = pod.strip_suffix("-driver").or_else(of_executor)?;
        Some(match prefix.rsplit_once('-') {
            Some((app_name, id)) if is_hexadecimal(id, 16) => Self {
                app_name,
                run: Some(prefix),
            },
            _ => Self {
                app_name: prefix,
                run: None,
            },
        })
    }
}

/// The pod's host name in kubelet's `etc-hosts`. On the host's network, that file is the node's.
pub fn name_in_hosts(text: &str) -> Option<&str> {
    let mut lines = text.lines();
    if lines.next()? != "# Kubernetes-managed hosts file." {
        return None;
    }
    // The pod's aliases follow, after a blank line and a comment.
    let own = lines.take_while(|line| !line.is_empty() && !line.starts_with('#'));
    own.last()?.split_whitespace().last()
}

/// Bytes, from `500Mi`, `2G`, `1e9` or `1500m`.
pub fn quantity(text: &str) -> Option<u64> {
    match text.trim().strip_suffix('m') {
        Some(thousandths) => Some(thousandths.parse::<u64>().ok()?.div_ceil(1000)),
        None => parse_size::parse_size(text.trim()).ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UID: &str = "3f2a9c1e-7b4d-4e0a-9c55-0d1e2f3a4b5c";

    #[test]
    fn a_logs_path_names_its_pod() {
        let pod_of = |file: &str| {
            let path = format!("/var/log/pods/etl_a-exec-1_{UID}/spark/{file}");
            let folder = LogFolder::of_log(Path::new(&path))?;
            Some([folder.namespace, folder.pod, folder.uid].join(" "))
        };
        for log in ["0.log", "12.log.20260102-030405.gz"] {
            assert_eq!(pod_of(log), Some(format!("etl a-exec-1 {UID}")));
        }
        for other in ["gc.log", "0.log.20260102-030405.tmp"] {
            assert_eq!(pod_of(other), None);
        }
    }

    #[test]
    fn a_mount_names_its_container_wherever_kubelets_disk_begins() {
        for disk in ["", "/var/lib/kubelet"] {
            let source = format!("{disk}/pods/{UID}/containers/spark/2b6c25bc");
            assert_eq!(container_of_mount(Path::new(&source)), Some((UID, "spark")));
        }
        assert_eq!(container_of_mount(Path::new("/containers/a/b")), None);
    }

    #[test]
    fn a_pods_name_gives_its_application() {
        let read = |pod| SparkPod::named(pod).map(|pod| (pod.app_name, pod.run));
        assert_eq!(
            read("a-exec-b-1bf962a2c492cbd1-exec-12"),
            Some(("a-exec-b", Some("a-exec-b-1bf962a2c492cbd1")))
        );
        assert_eq!(read("nightly-etl-driver"), Some(("nightly-etl", None)));
        assert_eq!(read("web-exec-5d8f7"), None);
    }

    #[test]
    fn a_hosts_file_names_the_pod_and_neither_an_alias_nor_the_node() {
        let own = "# Kubernetes-managed hosts file.\n127.0.0.1\tlocalhost\n10.0.0.7\ta.b.svc\ta\n";
        let aliases = "\n# Entries added by HostAliases.\n10.0.0.9\tdb\n";
        assert_eq!(name_in_hosts(&[own, aliases].concat()), Some("a"));
        let nodes = "# Kubernetes-managed hosts file (host network).\n10.0.0.1\tnode\n";
        assert_eq!(name_in_hosts(nodes), None);
    }

    #[test]
    fn quantities_are_read_as_kubernetes_reads_them() {
        assert_eq!(
            ["200Mi", "2G", "1e3", "1500m", "7", "ten"].map(quantity),
            [
                Some(200 << 20),
                Some(2_000_000_000),
                Some(1000),
                Some(2),
                Some(7),
                None
            ]
        );
    }
}
