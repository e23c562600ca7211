//! Sends the figures to every destination that was asked for.

use super::endpoint::Endpoint;
use super::figures::Metrics;
use super::health::Health;
use super::sinks::{self, Sink};
use crate::evidence::properties;
use crate::fs::output::{Readers, replace};
use crate::fs::stuck::watched;
use crate::fs::{Dir, Links, Supervisor, cause};
use crate::host::{Host, Linux};
use crate::model::Problem;
use crate::output::console::warn;
use crate::study::Round;
use anyhow::{Context as _, Result, anyhow};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const LOCK_TRIES: usize = 20;

const BETWEEN_LOCK_TRIES: Duration = Duration::from_millis(10);

pub struct Publisher {
    textfile: Option<PathBuf>,
    sinks: Option<(PathBuf, Vec<Sink>)>,
    pub endpoint: Option<Arc<Endpoint>>,
    pub health: Arc<Health>,
    notes: Vec<String>,
    /// Why there are no sinks, though some were asked for.
    failure: Option<Problem>,
}

impl Publisher {
    pub fn new(textfile: Option<&Path>) -> Self {
        Self {
            textfile: textfile.map(|path| std::path::absolute(path).unwrap_or_default()),
            sinks: None,
            endpoint: None,
            health: Arc::default(),
            notes: Vec::new(),
            failure: None,
        }
    }

    /// Adds the sinks that Spark's `metrics.properties` sets up. `text` is what was read from `file`.
    pub fn with_sinks(self, file: &Path, text: &str) -> Result<Self> {
        let properties =
            properties(text).map_err(|error| anyhow!("{}: {error}", file.display()))?;
        let (sinks, notes) =
            sinks::configure(&properties).with_context(|| file.display().to_string())?;
        Ok(Self {
            sinks: Some((std::path::absolute(file).unwrap_or_default(), sinks)),
            notes,
            ..self
        })
    }

    /// Notes that the sinks' `file` could not be read, which each publication then reports. A file that hangs
    /// must not stop the cleaning.
    pub fn without_sinks(self, file: &Path, why: &str) -> Self {
        let file = std::path::absolute(file).unwrap_or_default();
        Self {
            failure: Some(Problem::new(file, why)),
            ..self
        }
    }

    /// Serves the figures from now on, if there is an address.
    pub fn listening_at(self, address: Option<SocketAddr>, quiet: bool) -> Result<Self> {
        let Some(address) = address else {
            return Ok(self);
        };
        let (endpoint, address) = Endpoint::open(address, self.health.clone())
            .map_err(|error| anyhow!("cannot listen at {address}: {}", cause(error)))?;
        if !quiet {
            warn(format!("serving http://{address}/metrics and /healthz"));
        }
        Ok(Self {
            endpoint: Some(endpoint),
            ..self
        })
    }

    pub fn has_destination(&self) -> bool {
        self.textfile.is_some()
            || self.endpoint.is_some()
            || self.sinks.is_some()
            || self.failure.is_some()
    }

    /// What the textfile holds now. It is empty if that cannot be read.
    pub fn old_textfile(&self, round: &Round) -> String {
        let read = |file: &PathBuf| round.host().read_text(file).ok();
        self.textfile.as_ref().and_then(read).unwrap_or_default()
    }

    /// Sends the figures to each destination, and returns a problem for each that failed.
    pub fn publish(
        &self,
        metrics: &Metrics,
        console: &mut dyn Write,
        supervisor: &Supervisor,
        quiet: bool,
    ) -> Vec<Problem> {
        self.notes.iter().filter(|_| !quiet).for_each(warn);
        let mut problems: Vec<_> = self.failure.iter().cloned().collect();
        if let Some(endpoint) = &self.endpoint {
            endpoint.show(metrics);
        }
        if let Some(file) = &self.textfile {
            let (path, metrics) = (file.clone(), metrics.clone());
            if let Err(error) = supervisor.call(move || write_textfile(&path, &metrics)) {
                problems.push(Problem::new(
                    file,
                    format!("cannot write the metrics: {}", cause(error)),
                ));
            }
        }
        if let Some((file, sinks)) = &self.sinks {
            let failures = sinks
                .iter()
                .filter_map(|sink| sink.send(metrics, console, supervisor).err());
            problems.extend(failures.map(|failure| Problem::new(file, failure)));
        }
        problems
    }
}

/// Merges the figures into the textfile. `watch` and `clean` each keep the other's gauges, so they take turns
/// by the lock of the file's folder. Any user can hold that lock, so it is waited for only briefly.
fn write_textfile(path: &Path, metrics: &Metrics) -> io::Result<()> {
    let folder = path.with_file_name(".");
    let lock = watched(&folder, Links::Follow, || Ok(Dir::open(&folder)?));
    for _ in 0..LOCK_TRIES {
        if lock.as_ref().ok().is_none_or(Dir::try_lock) {
            break;
        }
        std::thread::sleep(BETWEEN_LOCK_TRIES);
    }
    let old = (&Linux as &dyn Host).read_text(path).unwrap_or_default();
    replace(path, metrics.over(&old).as_bytes(), Readers::Everyone)
}
