//! Cuts a file into JSON objects. Each is one line, unless a tool such as `jq` has indented it, or has put them all
//! in one array.

use crate::evidence::logs::scanner::unpacked;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::value::RawValue;
use std::io::{self, BufRead, BufReader, Read};

/// The most bytes in one object. A scan of 100,000 directories is about a third of this.
const LARGEST: usize = 256 << 20;
const BUFFER: usize = 256 << 10;

/// Calls `each` with every object and the number of its first line, until that returns false.
pub fn each_object(input: impl Read, mut each: impl FnMut(u64, &[u8]) -> bool) -> io::Result<()> {
    let bytes = unpacked(BufReader::with_capacity(BUFFER, input))?;
    let decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    let mut text = BufReader::with_capacity(BUFFER, decoded);
    let (mut record, mut lines) = (Vec::new(), 0);
    let mut read_line = |record: &mut Vec<u8>| {
        let room = (LARGEST + 1 - record.len()) as u64;
        let length = text.by_ref().take(room).read_until(b'\n', record)?;
        if record.len() > LARGEST {
            return Err(io::Error::other(
                "one record in it is larger than the limit of 256 MiB",
            ));
        }
        Ok(length)
    };
    // The indent of the opening brace, while an indented object is being read.
    let (mut open, mut first_line) = (None, 0);
    let mut each = |line: u64, text: &[u8]| match text.trim_ascii() {
        b"[" | b"]" => true,
        array @ [b'[', ..] => match serde_json::from_slice::<Vec<&RawValue>>(array) {
            Ok(items) => items.iter().all(|item| each(line, item.get().as_bytes())),
            Err(_) => each(line, text),
        },
        [object @ .., b','] if object.ends_with(b"}") && !is_torn(text) => each(line, object),
        _ => each(line, text),
    };
    loop {
        let mut start = record.len();
        let has_ended = read_line(&mut record)? == 0;
        lines += 1;
        let (indent, line) = (indent_of(&record[start..]), record[start..].trim_ascii());
        let (is_outermost, opens, closes) = (
            open == Some(indent),
            line == b"{",
            matches!(line, b"}" | b"},"),
        );
        // An object that was cut short must not swallow those that follow it.
        if open.is_some() && (has_ended || is_outermost && line.starts_with(b"{")) {
            if !each(first_line, &record[..start]) {
                return Ok(());
            }
            record.drain(..start);
            (open, start) = (None, 0);
        }
        if has_ended {
            return Ok(());
        }
        if start == 0 {
            (open, first_line) = (opens.then_some(indent), lines);
        } else if is_outermost && closes {
            open = None;
        }
        if open.is_none() {
            if !record.trim_ascii().is_empty() && !each(first_line, &record) {
                return Ok(());
            }
            record.clear();
        }
    }
}

/// Whether `line` is the beginning of one of our lines, whose rest a full disk did not take.
pub fn is_torn(line: &[u8]) -> bool {
    const START: &[u8] = br#"{"schema_version":1,"#;
    let line = line.trim_ascii();
    let begins_as_ours = line.starts_with(START) || START.starts_with(line);
    let parsed = serde_json::from_slice::<serde_json::Value>(line);
    begins_as_ours && parsed.is_err_and(|error| error.is_eof())
}

fn indent_of(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;
    use serde_json::{Value, json};

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn a_line_is_torn_wherever_it_is_cut(name in "\\PC{0,6}[\\\\\"\\x01é]", number: i32) {
            let rest = json!({"a": name, "b": [number, null, true], "c": {}}).to_string();
            let line = format!("{{\"schema_version\":1,{}", &rest[1..]).into_bytes();
            prop_assert!(!is_torn(&line) && !is_torn(&line[1..]));
            for cut in 1..line.len() {
                prop_assert!(is_torn(&[&line[..cut], b"\n"].concat()), "at {}", cut);
            }
        }

        #[test]
        fn objects_come_back_however_they_were_saved(
            names in prop::collection::vec(("[{}\n\" a]{0,6}", any::<bool>()), 0..6), is_crlf: bool, has_bom: bool, form in 0..3_usize,
        ) {
            let objects = Vec::from_iter(names.iter().map(|(name, _)| json!({"list": [{"name": name}], "empty": {}})));
            let mut text = String::from(if has_bom { "\u{feff}" } else { "" });
            for (object, (_, is_indented)) in objects.iter().zip(&names) {
                text += &if *is_indented { format!("{object:#}\n\n") } else { format!("{object}\n") };
            }
            let all = Value::from(objects.clone());
            let text = [text, format!("{all}"), format!("{all:#}")][form].clone();
            let text = if is_crlf { text.replace('\n', "\r\n") } else { text };
            let mut read = Vec::new();
            each_object(text.trim_end().as_bytes(), |_, record| {
                read.push(serde_json::from_slice::<Value>(record).unwrap());
                true
            }).unwrap();
            prop_assert_eq!(read, objects);
        }
    }
}
