//! The config file.

use super::files::{read_versioned, resolve_against};
use super::listen::Address;
use crate::fs::{Observed, Stat, Supervisor, cause};
use crate::model::{Span, parsed};
use crate::spark::kinds::{Goes, Kind};
use crate::study::goal::Goal;
use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::io;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

const DEFAULT_PATH: &str = "/etc/sparkdirs.toml";

/// Each key is the flag of the same name. None of them deletes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(deserialize_with = "parsed::list")]
    pub roots: Vec<PathBuf>,
    #[serde(deserialize_with = "parsed::list")]
    pub exclude: Vec<String>,
    #[serde(deserialize_with = "parsed::optional")]
    pub min_age: Option<Span>,
    #[serde(deserialize_with = "parsed::optional")]
    pub keep_logs: Option<Span>,
    #[serde(deserialize_with = "parsed::list")]
    pub keep_app: Vec<String>,
    pub assume_unshared: bool,
    pub no_shuffle_service: bool,
    pub assume_visible: bool,
    pub threads: Option<NonZeroUsize>,
    #[serde(deserialize_with = "parsed::optional")]
    pub timeout: Option<Span>,
    #[serde(deserialize_with = "parsed::list")]
    pub log: Vec<PathBuf>,
    #[serde(deserialize_with = "parsed::list")]
    pub shuffle_db: Vec<PathBuf>,
    #[serde(deserialize_with = "parsed::list")]
    pub spark_master: Vec<String>,
    #[serde(deserialize_with = "parsed::list")]
    pub yarn_rm: Vec<String>,
    #[serde(deserialize_with = "parsed::list")]
    pub mesos_master: Vec<String>,
    pub active_apps_command: Option<String>,
    pub credentials_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    #[serde(deserialize_with = "parsed::optional")]
    pub manager_timeout: Option<Span>,
    #[serde(deserialize_with = "parsed::list")]
    pub hostname: Vec<String>,
    pub trim: bool,
    #[serde(deserialize_with = "parsed::names")]
    pub also: Vec<Kind>,
    #[serde(deserialize_with = "parsed::optional")]
    pub until_free: Option<Goal>,
    pub rate: Option<NonZeroU32>,
    pub journal: Option<PathBuf>,
    pub events: Option<PathBuf>,
    pub textfile: Option<PathBuf>,
    pub metrics_conf: Option<PathBuf>,
    #[serde(deserialize_with = "parsed::optional")]
    pub listen: Option<Address>,
    /// Where the file is.
    #[serde(skip)]
    pub folder: PathBuf,
    /// It came through a pipe, which cannot be read again.
    #[serde(skip)]
    is_piped: bool,
    /// The path that was read, if any was.
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Config {
    /// As it is now. A file that was there at the start must still be, even the default one.
    pub fn reloaded(&self, named: Option<&Path>, supervisor: &Supervisor) -> Result<Self> {
        if self.is_piped {
            return Ok(self.clone());
        }
        Self::load(named.or(self.file.as_deref()), supervisor)
    }

    pub fn load(named: Option<&Path>, supervisor: &Supervisor) -> Result<Self> {
        let (path, is_default) = (named.unwrap_or(Path::new(DEFAULT_PATH)), named.is_none());
        if path == Path::new("/dev/null") {
            return Ok(Self::default());
        }
        let is_there = supervisor.call_on(path, move |path| {
            if is_default
                && Observed::from(path.symlink_metadata())
                    .unless_failed()?
                    .is_none()
            {
                return Ok(false);
            }
            if rustix::process::geteuid().is_root() {
                only_root_can_change(path)?;
            }
            Ok(true)
        });
        if !is_there.map_err(|error| anyhow!("{}: {}", path.display(), cause(error)))? {
            return Ok(Self::default());
        }
        let is_piped = supervisor.call_on(path, |path| Ok(!Stat::of_target(path)?.is_file()));
        let mut config: Self = read_versioned(path, supervisor)?;
        config.is_piped =
            is_piped.map_err(|error| anyhow!("{}: {}", path.display(), cause(error)))?;
        config.file = Some(path.into());
        if let Some(kind) = config.also.iter().find(|kind| !kind.is_leftover()) {
            bail!(
                "{}: `also` has `{kind}`, which is no kind of leftover",
                path.display()
            );
        }
        if let Some(kind) = config.also.iter().find(|kind| kind.goes() == Goes::Never) {
            bail!(
                "{}: `also` has `{kind}`, which only YARN may delete",
                path.display()
            );
        }
        config.folder = path.parent().unwrap_or(path).join(".");
        let files = [
            &mut config.credentials_file,
            &mut config.ca_file,
            &mut config.journal,
            &mut config.events,
            &mut config.textfile,
            &mut config.metrics_conf,
        ];
        let lists = [&mut config.roots, &mut config.log, &mut config.shuffle_db];
        resolve_against(
            path,
            files
                .into_iter()
                .flatten()
                .chain(lists.into_iter().flatten()),
        )?;
        Ok(config)
    }
}

/// The config names a command to run and directories to delete from.
fn only_root_can_change(file: &Path) -> io::Result<()> {
    let absolute = std::path::absolute(file)?;
    let real = absolute.canonicalize().unwrap_or(absolute.clone());
    for path in absolute.ancestors().chain(real.ancestors()) {
        let stat = Stat::of_target(path)?;
        // In a sticky directory only an entry's owner can replace it, and root made the link or file.
        let is_shared = stat.mode & 0o022 != 0 && !(stat.is_dir() && stat.mode & 0o1000 != 0);
        let link_owner = Stat::of_name(rustix::fs::CWD, path).map_or(0, |link| link.uid);
        if stat.uid != 0 || link_owner != 0 || is_shared {
            return Err(io::Error::other(format!(
                "refused, because someone other than root can write {}: chown it to root and chmod go-w",
                path.display()
            )));
        }
    }
    Ok(())
}
