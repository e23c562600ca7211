//! Standard output and standard error. A service [detaches](detach) them, so that a reader which has stopped
//! reading costs messages and stops no work.

use crate::fs::{cause, lock};
use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// A message is left out while this many bytes wait. So one of any size is written whole or not at all.
const MOST_WAITING_BYTES: usize = 1 << 20;
/// How long each stream's last messages may take, as the process ends.
const LAST_WAIT: Duration = Duration::from_millis(500);

static IS_DETACHED: AtomicBool = AtomicBool::new(false);
static QUEUES: [Queue; 2] = [Queue::new(), Queue::new()];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Errors,
}

/// Writes to a stream. Once the streams are detached, all that is written up to a flush is one message.
pub struct StreamWriter {
    stream: Stream,
    message: Vec<u8>,
}

struct Queue {
    waiting: Mutex<Waiting>,
    has_changed: Condvar,
}

struct Waiting {
    messages: VecDeque<Vec<u8>>,
    /// Their bytes, and those of the message that is being written.
    bytes: usize,
    left_out: u64,
}

/// From now on a thread for each stream does the writing, and no other waits for it.
pub fn detach() -> io::Result<()> {
    for stream in [Stream::Output, Stream::Errors] {
        std::thread::Builder::new().spawn(move || stream.write_for_ever())?;
    }
    IS_DETACHED.store(true, Relaxed);
    Ok(())
}

pub fn is_detached() -> bool {
    IS_DETACHED.load(Relaxed)
}

/// Gives the waiting messages a moment to be written. Call it last.
pub fn drain() {
    for queue in &QUEUES {
        let is_busy = |waiting: &mut Waiting| waiting.bytes > 0;
        let waiting = lock(&queue.waiting);
        drop((queue.has_changed).wait_timeout_while(waiting, LAST_WAIT, is_busy));
    }
}

impl Queue {
    const fn new() -> Self {
        Self {
            waiting: Mutex::new(Waiting {
                messages: VecDeque::new(),
                bytes: 0,
                left_out: 0,
            }),
            has_changed: Condvar::new(),
        }
    }

    fn next_message(&self) -> Vec<u8> {
        let is_idle = |waiting: &mut Waiting| waiting.messages.is_empty();
        let waiting = self.has_changed.wait_while(lock(&self.waiting), is_idle);
        let mut waiting = waiting.unwrap_or_else(PoisonError::into_inner);
        waiting.messages.pop_front().unwrap_or_default()
    }
}

impl Stream {
    pub fn writer(self) -> StreamWriter {
        StreamWriter {
            stream: self,
            message: Vec::new(),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Output => "standard output",
            Self::Errors => "standard error",
        }
    }

    fn send(self, message: Vec<u8>) {
        let queue = &QUEUES[self as usize];
        let mut waiting = lock(&queue.waiting);
        if waiting.bytes < MOST_WAITING_BYTES {
            waiting.bytes += message.len();
            waiting.messages.push_back(message);
            queue.has_changed.notify_all();
            return;
        }
        waiting.left_out += 1;
        if waiting.left_out == 1 && self == Self::Output {
            say("standard output is not being read, so reports are left out; the work goes on");
        }
    }

    fn write_for_ever(self) {
        let (queue, mut was_failing) = (&QUEUES[self as usize], false);
        loop {
            let message = queue.next_message();
            let written = match self {
                Self::Output => io::stdout()
                    .write_all(&message)
                    .and_then(|()| io::stdout().flush()),
                Self::Errors => io::stderr().write_all(&message),
            };
            let is_failing = written.is_err();
            if let (Err(error), false, Self::Output) = (written, was_failing, self) {
                say(&format!("cannot write the output: {}", cause(error)));
            }
            was_failing = is_failing;
            let mut waiting = lock(&queue.waiting);
            waiting.bytes -= message.len();
            let has_caught_up = waiting.bytes == 0 && waiting.left_out > 0;
            let left_out = has_caught_up.then(|| std::mem::take(&mut waiting.left_out));
            drop(waiting);
            if let Some(count) = left_out {
                let name = self.name();
                say(&format!(
                    "{name} was not read for a time: {count} messages were left out"
                ));
            }
            queue.has_changed.notify_all();
        }
    }
}

/// Writes one line to standard error, after the program's name. `text` must be printable.
pub fn say(text: &str) {
    // There is nowhere left to report that this failed.
    let line = format!("sparkdirs: {text}\n");
    Stream::Errors.writer().write_all(line.as_bytes()).ok();
}

impl Write for StreamWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.stream {
            _ if is_detached() => self.message.write(bytes),
            Stream::Output => io::stdout().write(bytes),
            Stream::Errors => io::stderr().write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if !self.message.is_empty() {
            self.stream.send(std::mem::take(&mut self.message));
        } else if self.stream == Stream::Output && !is_detached() {
            io::stdout().flush()?;
        }
        Ok(())
    }
}

impl Drop for StreamWriter {
    fn drop(&mut self) {
        if is_detached() {
            self.flush().ok();
        }
    }
}
