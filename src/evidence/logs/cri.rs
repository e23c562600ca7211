//! A container runtime's log, in which each line is `TIME STREAM TAG TEXT`.
//!
//! The runtime cuts a line wherever one of its reads ends, and tags all pieces but the last `P`. A message
//! that was missed for that reason could leave a directory out of its JVM's record, so the pieces are joined.

use regex::bytes::Regex;
use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

/// Past this, a line is handed on in parts. No message that is read comes near it.
const LONGEST_LINE: usize = 1 << 20;

/// The `TIME STREAM TAG ` that a line begins with.
struct Frame {
    is_stderr: bool,
    is_partial: bool,
    length: usize,
}

fn frame_of(line: &[u8]) -> Option<Frame> {
    static FRAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[0-9]{4}-[0-9T:.+Z-]{15,32} std(?:out|err) [PF] ").expect("a valid pattern")
    });
    let frame = FRAME.find(line)?.as_bytes();
    Some(Frame {
        is_stderr: frame[frame.len() - 4] == b'r',
        is_partial: frame.ends_with(b"P "),
        length: frame.len(),
    })
}

/// Whether text that begins with `start` is a container runtime's log.
pub fn is_framed(start: &[u8]) -> bool {
    frame_of(start).is_some()
}

/// A reader that joins the pieces of each line. It gives a line whole where its last piece was, and an empty
/// line for each other piece, so that lines keep their numbers. Only the first piece keeps its frame.
pub struct Joined<R> {
    input: R,
    /// What has come of each stream's unfinished line.
    pending: [Vec<u8>; 2],
    ready: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Joined<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            pending: Default::default(),
            ready: io::Cursor::default(),
        }
    }

    /// Reads one piece, and returns the line that it completes, or else an empty line. A line that is still
    /// unfinished at the end of the file is never given, since it may say something else.
    fn next_line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        let mut bounded = (&mut self.input).take(LONGEST_LINE as u64);
        bounded.read_until(b'\n', &mut line)?;
        let Some(frame) = frame_of(&line) else {
            return Ok(line);
        };
        let pending = &mut self.pending[usize::from(frame.is_stderr)];
        let skipped = if pending.is_empty() { 0 } else { frame.length };
        pending.extend(&line[skipped..]);
        if !frame.is_partial || pending.len() > LONGEST_LINE {
            return Ok(std::mem::take(pending));
        }
        pending.pop_if(|last| *last == b'\n');
        Ok(b"\n".into())
    }
}

impl<R: BufRead> Read for Joined<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.fill_buf()?.is_empty() {
            let mut lines = Vec::new();
            while lines.len() < buffer.len() && !self.input.fill_buf()?.is_empty() {
                lines.append(&mut self.next_line()?);
            }
            self.ready = io::Cursor::new(lines);
        }
        self.ready.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    const TIME: &str = "2026-01-02T03:04:05.678Z";

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn a_line_is_whole_however_it_was_cut_and_the_next_keeps_its_number(
            pieces in prop::collection::vec("[ -~]{0,12}", 1..6),
            interrupted: bool,
        ) {
            let mut log = String::new();
            for (position, piece) in pieces.iter().enumerate() {
                let tag = if position + 1 == pieces.len() { "F" } else { "P" };
                if interrupted {
                    log += &format!("{TIME} stdout F other\n");
                }
                log += &format!("{TIME} stderr {tag} {piece}\n");
            }
            let mut joined = String::new();
            Joined::new(log.as_bytes()).read_to_string(&mut joined).unwrap();
            prop_assert_eq!(joined.lines().count(), log.lines().count());
            let text = &joined.lines().last().unwrap()[format!("{TIME} stderr F ").len()..];
            prop_assert_eq!(text, pieces.concat());
        }
    }
}
