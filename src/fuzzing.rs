//! What must hold of the name and log parsers for any input. Each function panics if it does not.
//!
//! The targets in `tests/fuzz` call these, and so do the seeded tests below.

use crate::evidence::logs::scanner::{Line, LineSink, scan_stream};
use crate::spark::block::{Block, FileKind, committed_name};
use crate::spark::ids::{app_of_container, is_yarn_app};
use crate::spark::kinds::{Kind, enclosing_scratch, scratch_names_in};
use crate::spark::layout::Place;
use crate::spark::log_file::is_log;
use crate::spark::log_line::{Message, messages};
use crate::spark::log_time;
use crate::spark::names::{UUID_LEN, is_job_output, is_renamed_scratch, is_uuid, sub_dir_number};
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const UUID: &str = "3f2a9c1e-7b4d-4e0a-9c55-0d1e2f3a4b5c";

/// Checks a file's name: its ids print back as they were read, and `--trim` takes nothing that is wanted.
pub fn file_name(name: &[u8]) {
    let block = Block::parse(name);
    if block.private {
        assert!(!block.kind.is_servable() && !is_log(name) && !is_job_output(name));
        assert!(is_uuid(&name[name.len() - UUID_LEN..]));
    }
    if let Some(rdd) = block.rdd {
        assert!(name.starts_with(format!("rdd_{rdd}_").as_bytes()));
    }
    if let Some(map) = block.map {
        let shuffle = block.shuffle.expect("a map output has a shuffle");
        assert!(name.starts_with(format!("shuffle_{shuffle}_{map}_").as_bytes()));
        if !block.private && name.contains(&b'.') {
            let uncommitted = [name, b".", UUID.as_bytes()].concat();
            assert_eq!(committed_name(&uncommitted), name);
            let expected = Block {
                kind: FileKind::Temp,
                private: true,
                ..block
            };
            assert_eq!(Block::parse(&uncommitted), expected);
        }
    }
    if let Some(number) = sub_dir_number(name) {
        assert_eq!(format!("{number:02x}").as_bytes(), name);
    }
}

/// Checks a directory's path: only whole names are scratch, a process that names scratch is seen to, and
/// what the path is said to lie in is above it.
pub fn directory_path(bytes: &[u8]) {
    let path = Path::new(OsStr::from_bytes(bytes));
    let mentioned = Vec::from_iter(scratch_names_in(bytes).map(str::as_bytes));
    for name in &mentioned {
        assert!(Kind::of_name(name).is_some() && memchr::memmem::find(bytes, name).is_some());
    }
    for name in path.iter().map(OsStr::as_bytes) {
        if let Some(kind) = Kind::of_name(name) {
            assert!(!is_renamed_scratch(name));
            assert_eq!(Kind::of_name(&[name, b".keep"].concat()), None);
            assert!(kind.prefix().is_none() || mentioned.contains(&name));
        }
        if let Some(app) = app_of_container(name) {
            assert!(is_yarn_app(app.as_bytes()));
        }
    }
    for dir in enclosing_scratch(path) {
        let name = dir.file_name().expect("scratch has a name");
        assert!(Kind::of_name(name.as_bytes()).is_some());
    }

    let place = Place::of(path);
    let mut inner = path;
    for sandbox in place.sandboxes.iter().rev() {
        assert!(inner.starts_with(&sandbox.path));
        inner = &sandbox.path;
    }
    assert!(place.daemon_dir.iter().all(|dir| path.starts_with(dir)));
    // What kubelet or a container runtime keeps, it keeps all the way down.
    let is_parent_kept = (path.parent()).is_some_and(|parent| Place::of(parent).keeper.is_some());
    assert!(place.keeper.is_some() || !is_parent_kept);
}

/// Checks one line of a log: it claims only scratch, gives no path that it does not hold, and has a real time or none.
pub fn log_line(bytes: &[u8]) {
    let line = String::from_utf8_lossy(bytes);
    // JSON may spell a path with escapes.
    let is_verbatim = !line.contains('\\');
    for message in messages(&line) {
        for name in message.own_dirs() {
            assert!(Kind::of_name(name.as_bytes()).is_some(), "{message:?}");
        }
        if let Some((_, Some(path))) = message.event() {
            assert!(!path.contains(|c: char| c.is_control() && c != '\t'));
            assert!(!is_verbatim || line.contains(path), "{message:?}");
        }
        if let Message::Failed(failure) = &message {
            assert!(Path::new(&failure.path).starts_with(&failure.directory));
        }
    }
    if let Some(time) = log_time::time(&line, "") {
        assert!(time.parse::<chrono::NaiveDateTime>().is_ok(), "{time}");
        assert!(line.contains(&time["2026-01-02T".len()..]), "{time}");
    }
}

/// Checks a whole log: its messages come in order, with the right line numbers, however the reads are cut.
pub fn log_file(bytes: &[u8]) {
    // These bytes may be gzip or a container runtime's frames, and damage there is an error.
    let (lines, _) = scanned(bytes);
    assert!(lines.is_sorted_by(|a, b| a.offset < b.offset && a.number <= b.number));

    // After an empty line they are plain text. The scanner keeps only part of a line that is longer than this.
    let text = [b"\n", &bytes[..bytes.len().min(16 << 10)]].concat();
    let (lines, reached_end) = scanned(&text[..]);
    assert!(reached_end.expect("plain text is readable"));
    for line in &lines {
        let newlines = memchr::memchr_iter(b'\n', &text[..line.offset as usize]).count();
        assert_eq!(line.number, newlines as u64 + 1);
    }
    let in_pieces = ShortReads {
        rest: &text,
        most: 1 + text.len() % 97,
    };
    assert_eq!(scanned(BufReader::new(in_pieces)).0, lines);
}

fn scanned(input: impl BufRead) -> (Vec<Line>, io::Result<bool>) {
    let mut lines = Lines(Vec::new());
    let reached_end = scan_stream(input, &mut lines);
    (lines.0, reached_end)
}

struct Lines(Vec<Line>);

impl LineSink for Lines {
    fn line(&mut self, line: Line) {
        self.0.push(line);
    }

    fn wants_more(&mut self, _: u64) -> bool {
        true
    }
}

/// Gives at most `most` bytes for each read, as a pipe may.
struct ShortReads<'a> {
    rest: &'a [u8],
    most: usize,
}

impl Read for ShortReads<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.most);
        self.rest.read(&mut buffer[..length])
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::seeded;
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    fn file_names() -> Vec<String> {
        let rows = include_str!("../tests/data/block-names.tsv").lines();
        Vec::from_iter(
            rows.skip(1)
                .map(|row| row.split('\t').next().unwrap().into()),
        )
    }

    /// One field of each recorded log line that has it.
    fn from_log_lines(field: &str) -> Vec<String> {
        let cases = include_str!("../tests/data/log-lines.jsonl").lines();
        let cases = cases.map(|case| serde_json::from_str::<serde_json::Value>(case).unwrap());
        Vec::from_iter(cases.filter_map(|case| Some(case[field].as_str()?.into())))
    }

    /// A sample as it is, with a few bytes replaced, or cut off and run into the end of another.
    fn damaged(samples: Vec<String>) -> impl Strategy<Value = Vec<u8>> {
        let sample = || select(samples.clone()).prop_map(String::into_bytes);
        let changes = prop::collection::vec(any::<(Index, u8)>(), 0..3);
        let changed = (sample(), changes).prop_map(|(mut bytes, changes)| {
            for (at, byte) in changes {
                *at.get_mut(&mut bytes) = byte;
            }
            bytes
        });
        let spliced = (sample(), sample(), any::<[Index; 2]>()).prop_map(|(a, b, [end, start])| {
            [&a[..end.index(a.len() + 1)], &b[start.index(b.len())..]].concat()
        });
        prop_oneof![changed, spliced]
    }

    proptest! {
        #![proptest_config(seeded(1024))]

        #[test]
        fn damaged_file_names_keep_the_invariants(name in damaged(file_names())) {
            super::file_name(&name);
        }

        #[test]
        fn damaged_paths_keep_the_invariants(path in damaged(from_log_lines("path"))) {
            super::directory_path(&path);
        }

        #[test]
        fn damaged_lines_keep_the_invariants(line in damaged(from_log_lines("line"))) {
            super::log_line(&line);
        }

        #[test]
        fn damaged_logs_keep_the_invariants(lines in prop::collection::vec(damaged(from_log_lines("line")), 0..5)) {
            super::log_file(&lines.join(&b'\n'));
        }
    }
}
