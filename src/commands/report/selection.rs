//! Which records a report is about, and how long its lists may get.

use crate::model::Time;
use crate::study::filter::means_application;
use serde::Serialize;
use std::time::Duration;

pub const DAY: Duration = Duration::from_secs(86400);

/// The filters. An empty list lets everything pass.
#[derive(Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Filters {
    pub apps: Vec<String>,
    pub users: Vec<String>,
    pub hosts: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Selection {
    pub now: Time,
    pub since: Option<Time>,
    pub stale_after: Duration,
    pub filters: Filters,
    pub most_rows: usize,
}

impl Filters {
    /// Whether only some applications or users pass.
    pub fn is_of_jobs(&self) -> bool {
        !self.apps.is_empty() || !self.users.is_empty()
    }

    /// A host passes by its whole name or by its first label, in any letter case.
    pub fn passes_host(&self, host: &str) -> bool {
        let first_label = host.split('.').next().unwrap_or(host);
        let is_meant = |word: &String| {
            [host, first_label]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(word))
        };
        self.hosts.is_empty() || self.hosts.iter().any(is_meant)
    }

    pub fn passes_app(&self, app_id: Option<&str>, name: Option<&str>) -> bool {
        self.apps.is_empty()
            || self
                .apps
                .iter()
                .any(|word| means_application(word, app_id, name))
    }

    /// `users` are a job's submitter and its account.
    pub fn passes(
        &self,
        app_id: Option<&str>,
        name: Option<&str>,
        users: [Option<&str>; 2],
    ) -> bool {
        let is_meant = |word: &String| users.contains(&Some(word));
        self.passes_app(app_id, name) && (self.users.is_empty() || self.users.iter().any(is_meant))
    }
}

impl Selection {
    pub fn has(&self, time: Time) -> bool {
        self.since.is_none_or(|since| time >= since)
    }

    pub fn is_in_the_future(&self, time: Time) -> bool {
        is_in_the_future(time, self.now)
    }

    /// Whether figures of this time cannot be taken for recent ones.
    pub fn is_stale(&self, time: Time) -> bool {
        self.is_in_the_future(time) || self.now.since(time) > self.stale_after
    }
}

/// True if `time` is over a day ahead, which no time-zone mistake explains.
pub fn is_in_the_future(time: Time, now: Time) -> bool {
    time.since(now) > DAY
}
