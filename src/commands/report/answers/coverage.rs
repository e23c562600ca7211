//! Which nodes and which times the figures cover, and which lists are cut.

use crate::model::Time;
use serde::Serialize;

/// What each kind of figure rests on. Where one is null there is no data, and its figures of 0 mean nothing.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sources {
    /// For the scratch, what is stuck, and the leaks on disk.
    pub scans: Option<Coverage>,
    /// For `deleted`.
    pub journals: Option<Coverage>,
    pub journals_last_24_hours: Option<Coverage>,
    /// For `live_removals`.
    pub events: Option<Coverage>,
    /// For `usage`, `shortages` and `timeline`.
    pub history: Option<Coverage>,
    pub trial: Option<Coverage>,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Coverage {
    /// How many nodes gave such records.
    pub nodes: usize,
    #[serde(flatten)]
    pub period: Period,
    /// How many of them `watch` missed for over a twentieth of the time until now, from `--since` or else from
    /// `from`. Null for scans and journals.
    pub partly_watched_nodes: Option<usize>,
}

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Period {
    pub from: Time,
    pub to: Time,
}

impl Period {
    pub fn at(time: Time) -> Self {
        Self {
            from: time,
            to: time,
        }
    }

    /// The shortest period that has both in it.
    pub fn with(self, other: Self) -> Self {
        Self {
            from: self.from.min(other.from),
            to: self.to.max(other.to),
        }
    }

    pub fn add_to(self, sum: &mut Option<Self>) {
        *sum = Some(sum.map_or(self, |sum| sum.with(self)));
    }

    /// The part from `start` on, if there is one.
    pub fn starting_at(self, start: Option<Time>) -> Option<Self> {
        let from = start.map_or(self.from, |start| self.from.max(start));
        (from <= self.to).then_some(Self { from, ..self })
    }

    pub fn seconds(self) -> f64 {
        self.to.since(self.from).as_secs_f64()
    }
}

/// A list that may be cut at `--rows`, with how long it would be.
pub struct Listed<T> {
    pub rows: Vec<T>,
    pub total: u64,
}

impl<T> Listed<T> {
    pub fn first(most: usize, rows: impl ExactSizeIterator<Item = T>) -> Self {
        Self {
            total: rows.len() as u64,
            rows: rows.take(most).collect(),
        }
    }

    pub fn left_out(&self) -> u64 {
        self.total - self.rows.len() as u64
    }
}

impl<T: Serialize> Serialize for Listed<T> {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.rows.serialize(output)
    }
}

#[cfg(test)]
impl<T: schemars::JsonSchema> schemars::JsonSchema for Listed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        Vec::<T>::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Vec::<T>::json_schema(generator)
    }
}
