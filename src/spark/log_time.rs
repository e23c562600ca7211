//! The timestamp of a log line, in any of the usual layouts.

use super::log_line::in_json_string;

/// The line's time as written, to the second. Wrappers put theirs first, so the last one is Spark's.
pub fn time(before: &str, after: &str) -> Option<String> {
    let timestamps =
        |text| memchr::memchr_iter(b':', text).filter_map(move |colon| timestamp_at(text, colon));
    timestamps(before.as_bytes()).next_back().or_else(|| {
        timestamps(after.as_bytes())
            .next()
            .filter(|_| in_json_string(before))
    })
}

/// `yy/MM/dd HH:mm:ss` or its ISO spelling, given the colon after the hour.
fn timestamp_at(text: &[u8], colon: usize) -> Option<String> {
    let start = colon.checked_sub(11)?;
    let timestamp = text.get(start..colon + 6)?;
    let [
        _,
        _,
        b'-' | b'/' | b'.',
        _,
        _,
        b'-' | b'/' | b'.',
        _,
        _,
        b' ' | b'T',
        _,
        _,
        b':',
        _,
        _,
        b':',
        _,
        _,
    ] = timestamp
    else {
        return None;
    };
    let pair = |two: &[u8]| {
        two.iter().try_fold(0, |value, b| {
            Some(value * 10 + char::from(*b).to_digit(10)?)
        })
    };
    let field = |index: usize| pair(&timestamp[index * 3..][..2]);
    let century = start
        .checked_sub(2)
        .and_then(|at| pair(&text[at..start]))
        .filter(|c| matches!(c, 19..=21))
        .unwrap_or(20);
    let date = chrono::NaiveDate::from_ymd_opt(
        i32::try_from(century * 100 + field(0)?).ok()?,
        field(1)?,
        field(2)?,
    )?;
    Some(format!(
        "{date}T{}",
        chrono::NaiveTime::from_hms_opt(field(3)?, field(4)?, field(5)?)?
    ))
}
