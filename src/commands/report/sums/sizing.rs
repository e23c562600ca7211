//! The trend of a recurring job, and the room to give it.

use crate::commands::report::answers::history::{RunPeak, Suggestion, UsageTotals};

/// The margin over the highest peak, in percent. It is the job's own growth if that is more, up to the second.
const LEAST_MARGIN: f64 = 25.0;
const MOST_MARGIN: f64 = 100.0;

/// How the median peak of the later half of `runs` compares with that of the earlier. `None` for a single run.
pub fn trend_percent(runs: &[RunPeak]) -> Option<f64> {
    let half = Some(runs.len() / 2).filter(|half| *half > 0)?;
    let median = |runs: &[RunPeak]| {
        let mut peaks = Vec::from_iter(runs.iter().map(|run| run.peak_bytes));
        peaks.sort_unstable();
        peaks[(half - 1) / 2].midpoint(peaks[half / 2]).max(1) as f64
    };
    let (earlier, later) = (median(&runs[..half]), median(&runs[runs.len() - half..]));
    // Adding 0 turns a rounded -0 into 0.
    Some(((later / earlier - 1.0) * 100.0).round() + 0.0)
}

pub fn suggest(totals: &UsageTotals, trend_percent: f64) -> Suggestion {
    let margin = trend_percent.clamp(LEAST_MARGIN, MOST_MARGIN);
    let with_margin = |bytes: u64| rounded_up((bytes as f64 * (1.0 + margin / 100.0)) as u64);
    let why = if margin > LEAST_MARGIN {
        " for its growth"
    } else {
        ""
    };
    Suggestion {
        executor_bytes: with_margin(totals.executor_peak_bytes),
        node_bytes: with_margin(totals.peak_bytes),
        basis: format!(
            "the highest of {} runs, plus {margin}%{why}, rounded up",
            totals.runs
        ),
    }
}

/// Rounds up to a size that someone would type.
fn rounded_up(bytes: u64) -> u64 {
    let step: u64 = match bytes >> 30 {
        0 => 64 << 20,
        1..4 => 512 << 20,
        _ => 1 << 30,
    };
    bytes.max(1).div_ceil(step).saturating_mul(step)
}
