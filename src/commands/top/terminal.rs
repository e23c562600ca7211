//! Takes over the terminal, and gives it back however the run ends.

use anyhow::{Result, ensure};
use ratatui::DefaultTerminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::cursor::Show;
use ratatui::crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use ratatui::crossterm::execute;
use ratatui::crossterm::style::force_color_output;
use ratatui::crossterm::terminal::{
    Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use signal_hook::consts::SIGSTOP;
use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;

/// What Rust exits with after a panic.
const PANICKED: i32 = 101;

/// The terminal, for as long as `top` has it. ratatui's own `drop` is never run: it would panic on a terminal
/// that has been closed, and so cut a deletion short.
pub struct Terminal(pub ManuallyDrop<DefaultTerminal>);

/// Fails unless there is a terminal to draw on. `instead` is the command that the error suggests.
pub fn require(instead: &str) -> Result<()> {
    let can_draw = std::env::var_os("TERM").is_none_or(|name| name != "dumb");
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal() && can_draw,
        "top needs a terminal to draw on (with ssh, pass -t); {instead} needs none"
    );
    Ok(())
}

fn take_over() -> io::Result<()> {
    enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        EnableBracketedPaste,
        Clear(ClearType::All)
    )
}

/// Restores the terminal. Errors are ignored, since one that has been closed needs no restoring.
fn give_back() {
    disable_raw_mode().ok();
    execute!(
        io::stdout(),
        DisableBracketedPaste,
        LeaveAlternateScreen,
        Show
    )
    .ok();
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let report = std::panic::take_hook();
        // Exit on a panic in any thread, or the screen would go on showing figures that no longer change.
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
            std::process::exit(PANICKED);
        }));
        // `--color` and `NO_COLOR` have been weighed already.
        force_color_output(true);
        let terminal = Self(ManuallyDrop::new(DefaultTerminal::new(
            CrosstermBackend::new(io::stdout()),
        )?));
        take_over()?;
        Ok(terminal)
    }

    /// Makes the next frame be drawn whole.
    pub fn forget_the_last_frame(&mut self) -> io::Result<()> {
        let area = self.0.size()?.into();
        self.0.resize(area)
    }

    /// Stops this process as Ctrl-Z does, and returns once the shell lets it go on.
    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        signal_hook::low_level::raise(SIGSTOP)?;
        take_over()?;
        self.forget_the_last_frame()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}
