//! Moments on the wall clock.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;
use std::time::Duration;

/// Nanoseconds since the Unix epoch. In JSON it is RFC 3339 text, in whole seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub const MAX: Self = Self(i64::MAX);

    pub fn new(seconds: i64, nanos: i64) -> Self {
        Self(seconds.saturating_mul(1_000_000_000).saturating_add(nanos))
    }

    pub fn plus(self, span: Duration) -> Self {
        Self(
            self.0
                .saturating_add(span.as_nanos().try_into().unwrap_or(i64::MAX)),
        )
    }

    pub fn minus(self, span: Duration) -> Self {
        Self(
            self.0
                .saturating_sub(span.as_nanos().try_into().unwrap_or(i64::MAX)),
        )
    }

    /// The time from `earlier` to `self`, or zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0).max(0).unsigned_abs())
    }

    /// Whether a file with this ctime would get another from any change at `now` or later. The coarsest
    /// filesystems count in whole seconds, and the others in the kernel's ticks.
    pub fn is_a_tick_before(self, now: Self) -> bool {
        let counts_seconds = self.0 % 1_000_000_000 == 0;
        let tick = Duration::from_millis(if counts_seconds { 2000 } else { 50 });
        self.plus(tick) < now
    }

    pub fn rfc3339(self) -> String {
        chrono::DateTime::from_timestamp_nanos(self.0)
            .to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
    }

    /// Reads RFC 3339 text, to the second.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let time = chrono::DateTime::parse_from_rfc3339(text.trim());
        let time = time.map_err(|_| "its time is not like 2026-01-31T23:59:00Z")?;
        Ok(Self::new(time.timestamp(), 0))
    }

    /// The start of its hour on the clock.
    pub fn hour(self) -> Self {
        Self(
            self.0
                .saturating_sub(self.0.rem_euclid(HOUR.as_nanos() as i64)),
        )
    }
}

pub const HOUR: Duration = Duration::from_secs(3600);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(&self.rfc3339())
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
        Self::parse(&Text::deserialize(input)?.0).map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
impl schemars::JsonSchema for Time {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
