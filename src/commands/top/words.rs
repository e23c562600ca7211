//! Rates and times in words, for the screen and for `--once`.

use crate::model::size_text;
use crate::monitor::trend::TimeToFull;

/// A disk that will be full later than this many seconds from now is shown as not filling.
const HORIZON: u64 = 30 * 86400;

/// A rate with its sign, such as `+4.0 MiB/s`. It is blank while the rate is not known.
pub fn rate_text(bytes_per_second: Option<f64>) -> String {
    match bytes_per_second.map(f64::round) {
        None => String::new(),
        Some(0.0) => "0".into(),
        Some(rate) => {
            let sign = if rate < 0.0 { '-' } else { '+' };
            format!("{sign}{}/s", size_text(rate.abs() as u64))
        }
    }
}

/// How soon a disk is full, such as `full in 5 min`. `None` if it is not filling, or not soon.
pub fn full_text(full: Option<TimeToFull>) -> Option<String> {
    let TimeToFull { seconds, of_inodes } = full.filter(|full| full.seconds < HORIZON)?;
    let state = if of_inodes { "no inodes" } else { "full" };
    let in_units = |unit: u64| (seconds + unit / 2) / unit;
    Some(match seconds {
        0 => state.into(),
        1..100 => format!("{state} in {seconds} s"),
        // Show a decimal, since a whole number of minutes could be a fifth off.
        100..180 => format!("{state} in {:.1} min", seconds as f64 / 60.0),
        180..10_800 => format!("{state} in {} min", in_units(60)),
        10_800..259_200 => format!("{state} in {} h", in_units(3600)),
        _ => format!("{state} in {} d", in_units(86400)),
    })
}
