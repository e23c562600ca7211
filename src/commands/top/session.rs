//! Joins the keys, the screen and the threads. This thread touches no disk, so it always answers.

use super::channel::{Incoming, UpdateSender};
use super::draw::draw;
use super::draw::frame::FrameContext;
use super::measure_loop::MeasureLoop;
use super::options::Options;
use super::screen::{Request, Screen, Update};
use super::tasks::Tasks;
use super::terminal::Terminal;
use crate::fs::{Supervisor, host_name, patience};
use crate::model::printable;
use crate::output::console::{Console, warn};
use crate::output::status::Status;
use crate::study::Round;
use ratatui::crossterm::event::{self, Event};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT};
use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

/// How soon a signal is noticed, and how often the count of names is redrawn.
const TICK: Duration = Duration::from_millis(200);

struct Session<'a> {
    screen: Screen,
    tasks: Tasks,
    incoming: Receiver<Incoming>,
    supervisor: &'a Supervisor,
    has_colour: bool,
    /// When the question on the screen was first drawn.
    asked: Option<Instant>,
    /// What each deletion came to. It is printed at the end, since the screen leaves no trace.
    summaries: Vec<String>,
    messages: Vec<String>,
    status: Status,
}

pub fn run(options: &Options, round: &Round, console: &mut Console) -> io::Result<Status> {
    let supervisor = &round.supervisor;
    signal_hook::flag::register_usize(SIGQUIT, supervisor.signal.clone(), SIGQUIT as usize)?;
    let ((sender, incoming), (demands, demanded)) = (mpsc::channel(), mpsc::sync_channel(1));
    let updates = UpdateSender(sender.clone());
    let impatient = round.with_supervisor(supervisor.with_patience(patience::OF_A_SCREEN));
    let mut terminal = Terminal::open()?;
    std::thread::spawn(move || read_input(&sender));
    let measure_loop = MeasureLoop::new(options, &impatient, updates.clone());
    std::thread::spawn(move || measure_loop.run(&demanded));
    let mut session = Session {
        screen: Screen::new(
            printable(host_name()),
            options.interval,
            !options.clean.delete,
        ),
        tasks: Tasks::new(options, round, impatient, console.style, updates, demands),
        incoming,
        supervisor,
        has_colour: console.style.colour,
        asked: None,
        status: Status::Success,
        summaries: Vec::new(),
        messages: Vec::new(),
    };
    let shown = session.show(&mut terminal);
    drop(terminal);
    let signal = supervisor.signal();
    session.stop_deleting();
    if signal.is_none() {
        supervisor.signal.store(0, Relaxed);
    }
    // Without a terminal there is nowhere to report to.
    if shown.is_err() {
        return Ok(Status::Signal(signal.unwrap_or(SIGHUP)));
    }
    session.messages.iter().for_each(warn);
    for summary in &session.summaries {
        writeln!(console.out, "{summary}")?;
    }
    Ok(signal.map_or(session.status, Status::Signal))
}

fn read_input(sender: &Sender<Incoming>) {
    loop {
        let input = event::read();
        let has_failed = input.is_err();
        if sender.send(Incoming::Input(input, Instant::now())).is_err() || has_failed {
            return;
        }
    }
}

impl Session<'_> {
    /// Draws frames and handles input, until the user quits or a signal comes.
    fn show(&mut self, terminal: &mut Terminal) -> io::Result<()> {
        let (mut is_stale, mut drawn) = (true, Instant::now());
        while self.supervisor.signal().is_none() {
            // Draw at least once a second, since a disk that hangs sends no update.
            if is_stale || self.screen.is_busy() || drawn.elapsed() >= Duration::from_secs(1) {
                drawn = Instant::now();
                let context = FrameContext {
                    now: drawn,
                    names: self.tasks.names_read(),
                    has_colour: self.has_colour,
                };
                terminal.0.draw(|frame| {
                    draw(frame, &mut self.screen, context);
                    if self.screen.is_asking() {
                        self.asked.get_or_insert_with(Instant::now);
                    }
                })?;
            }
            let mut next = self.incoming.recv_timeout(TICK).ok();
            is_stale = next.is_some();
            while let Some(incoming) = next {
                match self.open(incoming)? {
                    Some(Request::Quit) => return Ok(()),
                    Some(Request::Suspend) => terminal.suspend()?,
                    Some(Request::Redraw) => terminal.forget_the_last_frame()?,
                    Some(request) => {
                        self.tasks
                            .start(request, &self.screen, terminal.0.size()?.width)
                    }
                    None => {}
                }
                next = self.incoming.try_recv().ok();
            }
        }
        Ok(())
    }

    fn open(&mut self, incoming: Incoming) -> io::Result<Option<Request>> {
        match incoming {
            Incoming::Input(input, typed) => {
                // Ignore a key that was typed or pasted before the question was drawn: it is no answer to it.
                let is_early =
                    self.screen.is_asking() && self.asked.is_none_or(|asked| typed < asked);
                match input? {
                    Event::Key(key) if key.is_press() && !is_early => {
                        self.asked = None;
                        return Ok(self.screen.press(key));
                    }
                    Event::Paste(text) => self.screen.paste(&text),
                    _ => {}
                }
            }
            Incoming::Update(update) => {
                if let Update::Deleted {
                    summary,
                    messages,
                    has_errors,
                } = &update
                {
                    if *has_errors {
                        self.status = Status::Partial;
                    }
                    self.summaries.push(summary.clone());
                    self.messages.extend_from_slice(messages);
                }
                self.screen.apply(update);
            }
        }
        Ok(None)
    }

    /// Stops a deletion as a signal stops `clean`, and waits until the journal has it.
    fn stop_deleting(&mut self) {
        if self.screen.is_deleting && self.supervisor.signal().is_none() {
            self.supervisor.signal.store(SIGINT as usize, Relaxed);
        }
        while self.screen.is_deleting
            && let Ok(incoming) = self.incoming.recv()
        {
            if matches!(incoming, Incoming::Update(_)) {
                self.open(incoming).ok();
            }
        }
    }
}
