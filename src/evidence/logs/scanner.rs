//! Streams a log past all of Spark's phrases at once, in fixed memory and without `mmap`: a log can
//! be truncated while it is read.

use super::cri;
use crate::host::{FileReader, OpenFile};
use crate::spark::log_line::{self, Message};
use crate::spark::log_time;
use flate2::read::MultiGzDecoder;
use memchr::{memchr, memchr_iter, memrchr};
use rayon::prelude::*;
use std::cell::RefCell;
use std::io::{self, BufRead, Read};

/// Of a longer line, this much is kept before and after a phrase.
const BEFORE: usize = 4 << 10;
const AFTER: usize = 28 << 10;
const LONGEST_PHRASE: usize = 64;
/// Past this many phrases in one line, only those that are evidence are parsed. Each costs a reading of its
/// whole line.
const MOST_HINTS: usize = 8;
/// The size of a read. It is small enough to stay in the processor's cache between the read and the search.
const CHUNK: usize = 128 << 10;
/// The size of the first reads. Most logs say what is wanted in their first lines.
const FIRST_CHUNK: usize = 32 << 10;
const PAGE: usize = 4 << 10;
/// Enough of a log's start to tell its format. Larger reads bypass this buffer. A whole page would go back to
/// the kernel after every log.
const PEEK: usize = 1 << 10;
/// What one thread takes of a large file.
const SEGMENT: u64 = 2 << 20;
/// The most bytes that are unpacked from one file. A small file can unpack to a thousand times its size.
const MOST_UNPACKED: u64 = 1 << 30;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// The line's number, counted from 1.
    pub number: u64,
    pub offset: u64,
    pub time: Option<String>,
    pub message: Message,
}

/// Receives the lines in which a scan has found a message.
pub trait LineSink {
    fn line(&mut self, line: Line);

    /// Whether to go on. It is asked before each read, with how much has been read.
    fn wants_more(&mut self, offset: u64) -> bool;
}

/// Fails once more than a limit has been read through it.
struct Limited<R>(io::Take<R>);

impl<R: Read> Limited<R> {
    fn new(input: R, limit: u64) -> Self {
        Self(input.take(limit.saturating_add(1)))
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 {
            return Err(io::Error::other(
                "it unpacks to more than the limit of 1 GiB",
            ));
        }
        self.0.read(buffer)
    }
}

/// Reads plain or gzipped text from its start. Returns whether the end was reached.
pub fn scan_stream(input: impl BufRead, sink: &mut impl LineSink) -> io::Result<bool> {
    Ok(scan(unpacked(input)?, 0..u64::MAX, sink)?.reached_end)
}

/// The text in a file that may be gzipped, and may be a container runtime's.
pub fn unpacked<'a>(input: impl BufRead + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut text = gunzipped(input)?;
    if !cri::is_framed(text.fill_buf()?) {
        return Ok(text);
    }
    Ok(Box::new(io::BufReader::new(cri::Joined::new(text))))
}

pub fn gunzipped<'a>(mut input: impl BufRead + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    if !input.fill_buf()?.starts_with(&GZIP_MAGIC) {
        return Ok(Box::new(input));
    }
    let text = Limited::new(MultiGzDecoder::new(input), MOST_UNPACKED);
    Ok(Box::new(io::BufReader::new(text)))
}

/// Reads a file in order, as far as the sink wants. Returns whether the end was reached.
/// It ends at `size`, however fast the file grows.
pub fn scan_file(file: &dyn OpenFile, size: u64, sink: &mut impl LineSink) -> io::Result<bool> {
    let input = FileReader::new(file).take(size);
    scan_stream(io::BufReader::with_capacity(PEEK, input), sink)
}

/// Like [`scan_file`], but on all threads of the current pool, and past holes without reading them.
/// It fails once it has read more than `limit` bytes, which is a number of GiB.
pub fn scan_large_file(
    file: &dyn OpenFile,
    size: u64,
    limit: u64,
    sink: &mut impl LineSink,
) -> io::Result<bool> {
    let too_large = || io::Error::other(format!("larger than the limit of {} GiB", limit >> 30));
    let mut start = [0; 64];
    if size > SEGMENT {
        FileReader::new(file).read(&mut start).map(drop)?;
    }
    if size <= SEGMENT || start.starts_with(&GZIP_MAGIC) {
        return scan_file(file, size, sink);
    }
    // The pieces of a line may lie in different segments.
    if cri::is_framed(&start) {
        let reached_end = scan_file(file, size.min(limit), sink)?;
        return if reached_end && size > limit {
            Err(too_large())
        } else {
            Ok(reached_end)
        };
    }
    let (segments, mut lines_before, mut read) = (size.div_ceil(SEGMENT), 0, 0);
    let (mut next, mut batch) = (0, 2);
    while next < segments {
        match file.next_data(next * SEGMENT) {
            Some(offset) if offset < size => next = next.max(offset / SEGMENT),
            _ => break,
        }
        if !sink.wants_more(next * SEGMENT) {
            return Ok(false);
        }
        if read >= limit {
            return Err(too_large());
        }
        let end = (next + batch).min(segments);
        read += (end - next) * SEGMENT;
        let scanned: Vec<_> = (next..end)
            .into_par_iter()
            .map(|segment| scan_segment(file, segment * SEGMENT))
            .collect();
        let mut found = 0;
        for segment in scanned {
            let (lines, newlines) = segment?;
            found += lines.len();
            lines.into_iter().for_each(|line| {
                sink.line(Line {
                    number: line.number + lines_before,
                    ..line
                })
            });
            lines_before += newlines;
        }
        // Threads idle at the end of each batch, but a batch's findings wait in memory.
        (next, batch) = (
            end,
            if found > 10_000 {
                2
            } else {
                (batch * 2).min(16)
            },
        );
    }
    Ok(true)
}

fn scan_segment(file: &dyn OpenFile, start: u64) -> io::Result<(Vec<Line>, u64)> {
    struct Collector(Vec<Line>);
    impl LineSink for Collector {
        fn line(&mut self, line: Line) {
            self.0.push(line);
        }

        fn wants_more(&mut self, _: u64) -> bool {
            true
        }
    }
    let (mut lines, lead) = (Collector(Vec::new()), start.min(BEFORE as u64));
    let scanned = scan(
        FileReader {
            file,
            offset: start - lead,
        },
        lead..lead + SEGMENT,
        &mut lines,
    )?;
    lines
        .0
        .iter_mut()
        .for_each(|line| line.offset += start - lead);
    Ok((lines.0, scanned.newlines))
}

struct Scanned {
    newlines: u64,
    reached_end: bool,
}

/// Reports the phrases that start within `range` of `input`, and counts the line ends there.
fn scan(
    mut input: impl Read,
    range: std::ops::Range<u64>,
    sink: &mut impl LineSink,
) -> io::Result<Scanned> {
    const CARRY: usize = BEFORE + AFTER;
    thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; CARRY + CHUNK + PAGE]));
    BUFFER.with_borrow_mut(|buffer| {
        // The kernel copies several times faster into an aligned buffer.
        let aligned = buffer.as_ptr().align_offset(PAGE).min(PAGE);
        let buffer = &mut buffer[aligned..][..CARRY + CHUNK];
        let (mut carried, mut read_so_far, mut searched, mut newlines) = (0, 0u64, range.start, 0);
        loop {
            if !sink.wants_more(read_so_far) {
                return Ok(Scanned {
                    newlines,
                    reached_end: false,
                });
            }
            let wanted = if read_so_far < CHUNK as u64 {
                FIRST_CHUNK
            } else {
                range
                    .end
                    .saturating_sub(read_so_far)
                    .clamp(PAGE as u64, CHUNK as u64) as usize
            };
            let (read, failure) = match input.read(&mut buffer[CARRY..CARRY + wanted]) {
                Ok(read) => (read, None),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => (0, Some(error)),
            };
            let base = read_so_far - carried as u64;
            let text = &buffer[CARRY - carried..CARRY + read];
            read_so_far += read as u64;
            // A phrase is ready once its line has ended, or enough of it has come.
            let whole_lines = memrchr(b'\n', text).map_or(0, |last| last + 1);
            let ready = if read == 0 {
                text.len()
            } else {
                whole_lines.max(text.len().saturating_sub(AFTER))
            };
            let until = (base + ready as u64).min(range.end);
            if until > searched {
                newlines = search(
                    text,
                    (searched - base) as usize..(until - base) as usize,
                    base,
                    newlines,
                    sink,
                );
                searched = until;
            }
            if read == 0 || searched == range.end {
                return failure.map_or(
                    Ok(Scanned {
                        newlines,
                        reached_end: read == 0,
                    }),
                    Err,
                );
            }
            carried = text.len() - whole_lines.max(ready.saturating_sub(BEFORE));
            buffer.copy_within(CARRY + read - carried..CARRY + read, CARRY - carried);
        }
    })
}

/// Reports the messages whose phrases start in `span`. Returns `newlines` plus the line ends in `span`.
fn search(
    text: &[u8],
    span: std::ops::Range<usize>,
    base: u64,
    mut newlines: u64,
    sink: &mut impl LineSink,
) -> u64 {
    let count = |from: usize, to: usize| memchr_iter(b'\n', &text[from..to]).count() as u64;
    let haystack =
        aho_corasick::Input::new(text).span(span.start..text.len().min(span.end + LONGEST_PHRASE));
    let mut hits = log_line::phrases()
        .find_iter(haystack)
        .take_while(|hit| hit.start() < span.end);
    let mut counted = span.start;
    let (mut last_hit, mut hits_in_line) = (span.start, 0);
    for hit in &mut hits {
        let is_on_a_new_line = memchr(b'\n', &text[last_hit..hit.start()]).is_some();
        (last_hit, hits_in_line) = (
            hit.start(),
            if is_on_a_new_line {
                1
            } else {
                hits_in_line + 1
            },
        );
        if hits_in_line > MOST_HINTS && hit.pattern().as_usize() >= log_line::EVIDENCE_PHRASES {
            continue;
        }
        let before = &text[hit.start().saturating_sub(BEFORE)..hit.start()];
        let before =
            String::from_utf8_lossy(&before[memrchr(b'\n', before).map_or(0, |at| at + 1)..]);
        let after = &text[hit.end()..text.len().min(hit.end() + AFTER - LONGEST_PHRASE)];
        let after = String::from_utf8_lossy(&after[..memchr(b'\n', after).unwrap_or(after.len())]);
        if let Some(message) = log_line::parse(hit.pattern().as_usize(), &before, &after) {
            newlines += count(counted, hit.start());
            counted = hit.start();
            sink.line(Line {
                number: newlines + 1,
                offset: base + counted as u64,
                time: log_time::time(&before, &after),
                message,
            });
        }
    }
    newlines + count(counted, span.end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs::Links;
    use crate::host::{Host, Linux};
    use crate::testing::seeded;
    use proptest::prelude::*;
    use std::io::Write;

    const CREATED: &str = "26/01/02 03:04:05 INFO D: Created local directory at /d/blockmgr-3f2a9c1e-7b4d-4e0a-9c55-0d1e2f3a4b5c\n";

    impl LineSink for Vec<(u64, Option<String>)> {
        fn line(&mut self, line: Line) {
            self.push((line.number, line.time));
        }

        fn wants_more(&mut self, _: u64) -> bool {
            true
        }
    }

    proptest! {
        #![proptest_config(seeded(48))]

        #[test]
        fn a_line_is_found_once_wherever_a_read_or_a_segment_ends(
            edge in prop::sample::select(vec![FIRST_CHUNK + PAGE, CHUNK + PAGE, SEGMENT as usize, 2 * SEGMENT as usize]),
            back in 0..CREATED.len() + 2,
            line_length in prop::sample::select(vec![80, 50_000, usize::MAX]),
        ) {
            let mut text = vec![b'.'; edge - back];
            text.iter_mut().step_by(line_length).for_each(|byte| *byte = b'\n');
            let number = memchr_iter(b'\n', &text).count() as u64 + 1;
            let mut file = tempfile::NamedTempFile::new().unwrap();
            file.write_all(&[&text, CREATED.as_bytes(), CREATED.trim_end().as_bytes()].concat()).unwrap();
            let expected = [number, number + 1].map(|number| (number, Some("2026-01-02T03:04:05".to_owned())));
            let (mut in_order, mut in_segments) = (Vec::new(), Vec::new());
            let (file, stat) = Linux.open(file.path(), Links::Refuse).unwrap();
            scan_file(&*file, stat.size, &mut in_order).unwrap();
            scan_large_file(&*file, stat.size, u64::MAX, &mut in_segments).unwrap();
            prop_assert_eq!(&in_order, &expected);
            prop_assert_eq!(&in_segments, &expected);
        }
    }
}
