//! Short texts for cells and sentences: counts, sizes, and names that are cut to fit.

use crate::model::{printable, size_text};
use crate::spark::kinds::Kind;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// What stands for the application of scratch that nothing ties to one.
pub const NO_KNOWN_APPLICATION: &str = "no known application";

/// What stands for it where the scratch of several users is told apart.
pub fn no_known_application_of(user: &str) -> String {
    format!("{NO_KNOWN_APPLICATION} ({user})")
}

/// The words that follow the first of `count` things.
pub fn and_more(count: usize) -> String {
    if count > 1 {
        format!(" and {} more", count - 1)
    } else {
        String::new()
    }
}

/// How many bytes of `chars` fit in `width` columns beside an ellipsis.
fn fitting(chars: impl Iterator<Item = char>, width: usize) -> usize {
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    chars.take_while(fits).map(char::len_utf8).sum()
}

/// At most `width` columns of the end of `text`, where ids and paths differ.
pub fn tail(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text;
    }
    format!(
        "…{}",
        &text[text.len() - fitting(text.chars().rev(), width)..]
    )
}

/// At most `width` columns of the start of `text`.
pub fn head(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text;
    }
    format!("{}…", &text[..fitting(text.chars(), width)])
}

/// At most `width` columns of `text`, from both of its ends, since names may differ at either.
pub fn middle_cut(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text;
    }
    let (start, end) = (
        fitting(text.chars(), width / 2),
        fitting(text.chars().rev(), width / 2),
    );
    format!("{}…{}", &text[..start], &text[text.len() - end..])
}

/// `1 file`, `2 files`, `2 directories`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match (count.try_into().unwrap_or(u64::MAX), noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (count, Some(stem)) => format!("{count} {stem}ies"),
        (count, None) => format!("{count} {noun}s"),
    }
}

/// `once`, `2 times`.
pub fn how_often(count: u64) -> String {
    match count {
        1 => "once".into(),
        _ => counted(count, "time"),
    }
}

/// Formats a size that may be incomplete: `?` if nothing could be read, and a lower bound such as `>1 GiB` if
/// only some files could.
pub fn known_size(bytes: u64, files: u64, is_measured: bool) -> String {
    match (is_measured, files) {
        (true, _) => size_text(bytes),
        (false, 0) => "?".into(),
        (false, _) => format!(">{}", size_text(bytes)),
    }
}

/// Shortens a generated name to enough to tell it from its neighbours, and to give to `explain`.
pub fn short_name(name: &str, kind: Kind) -> String {
    match kind
        .prefix()
        .and_then(|prefix| name.get(..prefix.len() + 8))
    {
        Some(start) => start.into(),
        None if kind.is_leftover() => kind.to_string(),
        None => tail(name, 18),
    }
}

/// Formats a count in at most a few digits: `99999`, `100k`, `10M`.
pub fn short_count(count: u64) -> String {
    match count {
        ..100_000 => count.to_string(),
        100_000..10_000_000 => format!("{}k", count / 1000),
        _ => format!("{}M", count / 1_000_000),
    }
}
