//! What a path says about the cluster manager, application and container that own it.

use super::ids::{
    AppId, DirName, SandboxKey, app_of_container, is_standalone_id, is_timestamped_id, is_yarn_app,
    is_yarn_deleted,
};
use super::names::{digits, generated, is_lent, parts_of};
use crate::named::named_enum;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// How far below a root anything is looked for. Mesos, the deepest layout, needs nine levels.
pub const SEARCH_DEPTH: usize = 48;

named_enum! {
    /// The cluster manager whose tree a directory lies in.
    Layout {
        Mesos = "mesos",
        Yarn = "yarn",
        Standalone = "standalone",
        Kubernetes = "kubernetes",
        Local = "local",
    }
}

/// The directory in which a cluster manager runs one process: a Mesos run, a YARN container, or a
/// standalone executor or driver. The fresh local directory that `run` makes for one job is one too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sandbox {
    pub key: SandboxKey,
    pub path: PathBuf,
}

/// Who other than Spark keeps a directory, whether or not any process uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeper {
    /// It is in a pod's volume or a claim.
    Kubelet,
    /// A later executor pod adopts the shuffle files that it finds under `spark-*/executor-*`.
    NextPod,
    /// It is in a layer of a container's image.
    ContainerRuntime,
}

/// What a path says about the manager, the application and the sandboxes that it lies in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub manager: Option<Layout>,
    pub user: Option<String>,
    pub app_id: Option<AppId>,
    pub executor_id: Option<String>,
    /// The sandboxes that it is or lies in, outermost first.
    pub sandboxes: Vec<Sandbox>,
    pub in_appcache: bool,
    /// Under a tree that a NodeManager renamed in order to delete it.
    pub abandoned: bool,
    /// Someone other than Spark keeps what is here, whether or not any process uses it.
    pub keeper: Option<Keeper>,
    /// The name of the `executor-*` that holds this path.
    pub executor_dir: Option<DirName>,
    /// A directory that the cluster manager's own account made.
    pub daemon_dir: Option<PathBuf>,
}

fn path_of(parts: &[&[u8]]) -> PathBuf {
    let mut path = PathBuf::with_capacity(parts.iter().map(|part| part.len() + 1).sum());
    path.extend(parts.iter().map(|part| OsStr::from_bytes(part)));
    path
}

fn text<T: for<'a> From<&'a str>>(part: &[u8]) -> T {
    T::from(&String::from_utf8_lossy(part))
}

impl Place {
    pub fn of(path: &Path) -> Self {
        let parts = parts_of(path);
        let mut place = Self::default();
        for end in 1..=parts.len() {
            place.enter(&parts[..end], end == parts.len());
        }
        // Keep no spare room: there is one place for each of a node's directories, and most are in one sandbox.
        place.sandboxes.shrink_to_fit();
        place
    }

    /// Takes in what the last of `parts` adds. `is_last` says that it ends the whole path.
    fn enter(&mut self, parts: &[&[u8]], is_last: bool) {
        let here = || path_of(parts);
        let above = |levels: usize| {
            let left = parts.len().checked_sub(levels)?;
            Some(path_of(&parts[..left]))
        };
        let mut sandbox = None;
        match *parts {
            [
                ..,
                b"frameworks",
                framework,
                b"executors",
                executor,
                b"runs",
                run,
            ] => {
                self.manager = Some(Layout::Mesos);
                self.app_id = Some(text(framework));
                self.executor_id = Some(text(executor));
                self.daemon_dir = above(5);
                sandbox = Some(text(run));
            }
            [.., b"containers", child]
                if self.manager == Some(Layout::Mesos)
                    && self.sandbox().map(|s| &s.path) == above(2).as_ref() =>
            {
                sandbox = Some(text(child));
            }
            [ref before @ .., b"appcache", app] if is_yarn_app(app) => {
                self.manager = Some(Layout::Yarn);
                self.app_id = Some(text(app));
                self.in_appcache = true;
                if let [.., cache, user] = before
                    && cache.starts_with(b"usercache")
                {
                    self.user = Some(text(user));
                    self.daemon_dir = above(3);
                    self.abandoned = is_yarn_deleted(cache);
                }
            }
            [.., b"usercache", user, b"filecache"] => {
                self.manager = Some(Layout::Yarn);
                self.user = Some(text(user));
            }
            [.., app, container] if is_yarn_app(app) && app_of_container(container).is_some() => {
                self.manager = Some(Layout::Yarn);
                self.app_id = Some(text(app));
                sandbox = Some(text(container));
            }
            [.., app, executor] if is_timestamped_id(app, "app-") && digits(executor) => {
                self.executor_id = Some(text(executor));
                sandbox = Some(SandboxKey::of_standalone_executor(
                    &text::<String>(app),
                    &text::<String>(executor),
                ));
            }
            [.., id] if is_standalone_id(id) => {
                self.manager = Some(Layout::Standalone);
                self.app_id = Some(text(id));
                self.daemon_dir = above(1);
                sandbox = id.starts_with(b"driver-").then(|| text(id));
            }
            [.., spark_dir, executor]
                if generated(spark_dir, "spark-") && generated(executor, "executor-") =>
            {
                self.manager.get_or_insert(Layout::Standalone);
                self.executor_dir = (!is_last).then(|| text(executor));
            }
            [.., spark_dir, executor]
                if spark_dir.starts_with(b"spark-") && executor.starts_with(b"executor-") =>
            {
                self.manager.get_or_insert(Layout::Kubernetes);
                self.keeper.get_or_insert(Keeper::NextPod);
            }
            [.., name] if is_lent(name) => sandbox = Some(text(name)),
            [.., b"overlay2" | b"overlay", _, b"diff"] => {
                self.keeper = Some(Keeper::ContainerRuntime)
            }
            [.., b"snapshots", number, b"fs"] if digits(number) => {
                self.keeper = Some(Keeper::ContainerRuntime)
            }
            [.., b"pods", _, b"volumes" | b"volume-subpaths"]
            | [.., b"plugins", b"kubernetes.io"] => self.claim_for_kubelet(),
            [.., name]
                if name.starts_with(b"kubernetes.io~")
                    || name.get(..40).is_some_and(|claim| generated(claim, "pvc-")) =>
            {
                self.claim_for_kubelet();
            }
            [b"/", b"var", b"data", volume] if generated(volume, "spark-") => {
                self.manager = Some(Layout::Kubernetes)
            }
            _ => {}
        }
        self.sandboxes
            .extend(sandbox.map(|key| Sandbox { key, path: here() }));
    }

    fn claim_for_kubelet(&mut self) {
        self.manager = Some(Layout::Kubernetes);
        self.keeper = Some(Keeper::Kubelet);
    }

    /// Whether a Worker or a NodeManager launched the executors that work here.
    pub fn is_in_a_daemons_tree(&self) -> bool {
        self.in_appcache || self.executor_dir.is_some()
    }

    /// The innermost sandbox.
    pub fn sandbox(&self) -> Option<&Sandbox> {
        self.sandboxes.last()
    }

    /// The name of the innermost directory that a manager made for one process or one application.
    pub fn enclosure(&self) -> Option<&str> {
        let of_application = self.app_id.as_deref().filter(|_| self.in_appcache);
        self.sandbox()
            .map(|sandbox| &*sandbox.key)
            .or(self.executor_dir.as_deref())
            .or(of_application)
    }

    /// The place of `dir`, if it is a sandbox itself.
    pub fn of_sandbox(dir: &Path) -> Option<Self> {
        Some(Self::of(dir))
            .filter(|place| place.sandbox().is_some_and(|sandbox| sandbox.path == dir))
    }
}

/// If a manager keeps its applications or runs directly in `folder`, the top of that tree, which its settings lead
/// to: a NodeManager's local directory, or a Mesos agent's `slaves`.
pub fn managers_base(folder: &Path) -> Option<&Path> {
    let levels = match parts_of(folder)[..] {
        [.., b"usercache", _, b"appcache"] => 3,
        [.., b"slaves", _, b"frameworks", _, b"executors", _, b"runs"] => 6,
        _ => return None,
    };
    folder.ancestors().nth(levels)
}

/// Whether `dir` has a name under which managers usually keep their sandboxes or logs.
pub fn leads_to_sandboxes(dir: &Path) -> bool {
    let usual = [
        "work",
        "mesos",
        "userlogs",
        "containers",
        "container-logs",
        "logs",
        "log",
    ];
    usual.iter().any(|name| dir.ends_with(name)) || dir.iter().any(|name| name == "slaves")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> PathBuf {
        text.replace('U', "3f2a9c1e-7b4d-4e0a-9c55-0d1e2f3a4b5c")
            .into()
    }

    #[test]
    fn a_nested_mesos_container_is_its_own_sandbox() {
        let place = Place::of(&path(
            "/m/slaves/a/frameworks/f/executors/7/runs/r/containers/c/blockmgr-U",
        ));
        assert_eq!(
            place.sandboxes.iter().map(|s| &*s.key).collect::<Vec<_>>(),
            ["r", "c"]
        );
        assert_eq!(
            (
                place.manager.unwrap(),
                place.app_id.unwrap(),
                place.executor_id.unwrap()
            ),
            (Layout::Mesos, "f".into(), "7".into())
        );
    }

    #[test]
    fn yarn_paths_name_user_application_and_container() {
        let place = Place::of(&path(
            "/y/usercache/etl/appcache/application_17_0042/container_e03_17_0042_01_000002/tmp/spark-U",
        ));
        assert_eq!(place.user.as_deref(), Some("etl"));
        assert_eq!(place.daemon_dir, Some("/y/usercache".into()));
        assert_eq!(
            app_of_container(place.sandbox().unwrap().key.as_bytes()),
            place.app_id
        );
    }
}
