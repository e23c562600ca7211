//! What each key does. Those of ncdu and of htop both work, where they do not clash.

use super::marks::{MarkedOrphans, orphans_in, outermost};
use super::order::SortColumn;
use super::rows::RowKey;
use super::screen::{ListLevel, Overlay, Request, Screen, TextPage};
use crate::model::printable;
use ratatui::crossterm::event::KeyCode::{self, *};
use ratatui::crossterm::event::{KeyEvent, KeyModifiers};

const HELP: &str = "\
↑ ↓  k j  PgUp PgDn  Home End   Move
Enter  →  l                     Open: directories, then shuffles and RDDs
←  h  Backspace  Esc            Go back
Tab                             Show one filesystem after another
e  i                            Explain the row

P  s  C  n  v                   Sort by rate, size, files, name or verdict
>  F6                           Sort by the next of these
I                               Turn the order around
/  \\  F3  F4                    Filter by name, id, user, pid or verdict

Space                           Mark or unmark the row's orphans
U                               Unmark all
d  F9  Delete                   Delete what is marked, or the row's orphans

r  F5                           Scan again now
!                               Show what could not be read
?  F1                           This page
q  F10  Ctrl-C                  Quit

A rate is the mean of the last ten seconds, or of one longer interval.";
const LABEL_WIDTH: usize = 12;

/// How far a key moves, if it is one that does.
fn step_of(key: KeyCode, page: usize) -> Option<isize> {
    Some(match key {
        Up | Char('k') => -1,
        Down | Char('j') => 1,
        PageUp => -page.cast_signed(),
        PageDown => page.cast_signed(),
        Home | Char('g') => isize::MIN,
        End | Char('G') => isize::MAX,
        _ => return None,
    })
}

impl Screen {
    pub fn press(&mut self, event: KeyEvent) -> Option<Request> {
        if (event.modifiers).intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) {
            return match event.code {
                _ if event.modifiers != KeyModifiers::CONTROL => None,
                Char('c' | '\\' | '4') => Some(Request::Quit),
                Char('z') => Some(Request::Suspend),
                Char('l') => Some(Request::Redraw),
                // Some terminals send these for Backspace and Enter.
                Char('h') => self.press(Backspace.into()),
                Char('j') => self.press(Enter.into()),
                _ => None,
            };
        }
        self.message = None;
        match self.overlay.take() {
            Some(Overlay::Confirmation(directories)) if matches!(event.code, Char('y' | 'Y')) => {
                (self.is_deleting, self.marks) = (true, MarkedOrphans::default());
                return Some(Request::Delete(directories));
            }
            Some(Overlay::Confirmation(_)) => self.message = Some("Nothing was deleted.".into()),
            Some(Overlay::Page(page)) => self.in_page(page, event.code),
            None if self.is_typing => self.in_filter(event.code),
            None => return self.in_list(event.code),
        }
        None
    }

    /// Adds pasted text to the filter, if one is being typed. It is never taken for keys.
    pub fn paste(&mut self, text: &str) {
        if self.is_typing {
            self.level.filter += &printable(text.trim());
            self.list();
        }
    }

    /// Handles a key while a page is shown. Any key that does not scroll closes it.
    fn in_page(&mut self, mut page: TextPage, key: KeyCode) {
        let key = if key == Char(' ') { PageDown } else { key };
        if let Some(step) = step_of(key, self.page_height) {
            page.scroll = page.scroll.saturating_add_signed(step);
            self.overlay = Some(Overlay::Page(page));
        }
    }

    fn in_filter(&mut self, key: KeyCode) {
        match key {
            Char(typed) => self.level.filter.push(typed),
            Backspace => drop(self.level.filter.pop()),
            Esc => self.level.filter.clear(),
            _ => {}
        }
        self.is_typing = matches!(key, Char(_) | Backspace);
        self.list();
    }

    fn in_list(&mut self, key: KeyCode) -> Option<Request> {
        if let Some(step) = step_of(key, self.page_height) {
            self.move_by(step);
            return None;
        }
        // Pin the cursor to its row: whoever has asked about a row expects to find the cursor on it afterwards.
        if matches!(key, Char('e' | 'i' | 'd' | ' ') | Delete | F(9)) {
            self.move_by(0);
        }
        match key {
            Char('q') | F(10) => return Some(Request::Quit),
            Enter | Right | Char('l') => return self.open(),
            Esc if !self.level.filter.is_empty() => self.level.filter.clear(),
            Left | Backspace | Esc | Char('h' | '<') => return self.go_back(),
            Char('e' | 'i') => return self.explain(),
            Char('r') | F(5) => return Some(self.scan_again()),
            Tab => self.next_filesystem(),
            Char('P' | 'R') => self.order.choose(SortColumn::Rate),
            Char('s' | 'M') => self.order.choose(SortColumn::Size),
            Char('C') => self.order.choose(SortColumn::Files),
            Char('n' | 'N') => self.order.choose(SortColumn::Name),
            Char('v') => self.order.choose(SortColumn::Verdict),
            Char('>') | F(6) => self.order.next(),
            Char('I') => self.order.choose(self.order.column),
            Char('/' | '\\') | F(3 | 4) => self.is_typing = true,
            Char(' ') => self.mark(),
            Char('U') => self.marks = MarkedOrphans::default(),
            Char('d') | Delete | F(9) => self.ask_to_delete(),
            Char('!') => self.show_problems(),
            Char('?') | F(1) => self.show("Keys", HELP.into()),
            _ => self.message = Some("That key does nothing here. ? lists the keys.".into()),
        }
        self.list();
        None
    }

    fn move_by(&mut self, step: isize) {
        let last = self.rows.len().saturating_sub(1);
        self.level.cursor = self.level.cursor.saturating_add_signed(step).min(last);
        self.level.followed = self.selected().map(|row| row.key.clone());
    }

    fn open(&mut self) -> Option<Request> {
        let row = self.selected()?;
        let request = match &row.key {
            RowKey::Part(_) | RowKey::File(_) | RowKey::DeletedOpen(..) => return None,
            RowKey::Folder(folder) => Some(Request::Measure(folder.clone())),
            _ => None,
        };
        let opened = ListLevel {
            key: row.key.clone(),
            name: row.name.clone(),
            ..ListLevel::default()
        };
        self.level.followed = Some(opened.key.clone());
        self.above.push(std::mem::replace(&mut self.level, opened));
        self.list();
        request
    }

    fn go_back(&mut self) -> Option<Request> {
        let was_browsing = self.is_browsing();
        self.level = self.above.pop()?;
        self.list();
        was_browsing.then_some(Request::StopMeasuring)
    }

    fn scan_again(&mut self) -> Request {
        let RowKey::Folder(folder) = self.level.key.clone() else {
            return Request::Survey;
        };
        self.level.listing = None;
        self.list();
        Request::Measure(folder)
    }

    /// Limits the list to the next filesystem. After the last one, all are shown again.
    fn next_filesystem(&mut self) {
        let mut devices = self.disks.keys().copied();
        self.device = devices.find(|device| Some(*device) > self.device);
    }

    fn explain(&mut self) -> Option<Request> {
        let row = self.selected()?;
        let Some(explain_target) = row.explain_target.clone() else {
            self.message = Some(if row.directories.is_empty() {
                "This is not Spark's, so there is no verdict to explain.".into()
            } else {
                "Nothing ties these to an application. Open the row, and explain a directory."
                    .into()
            });
            return None;
        };
        self.overlay = Some(Overlay::Page(TextPage {
            title: format!(
                "explain {}",
                printable(explain_target.file_name().unwrap_or_default())
            ),
            text: "Gathering the evidence…".into(),
            // A directory is explained as labels and values, and an application as a paragraph.
            indent: if explain_target.is_absolute() {
                LABEL_WIDTH
            } else {
                0
            },
            scroll: 0,
            awaits: Some(explain_target.clone()),
        }));
        Some(Request::Explain(explain_target))
    }

    fn mark(&mut self) {
        match self.selected().map(orphans_in) {
            Some(Ok(orphans)) => {
                self.marks.toggle(orphans);
                self.move_by(1);
            }
            Some(Err(why)) => self.message = Some(why),
            None => {}
        }
    }

    fn ask_to_delete(&mut self) {
        let chosen = if self.is_dry_run {
            Err("Nothing can be deleted, because of --dry-run.".into())
        } else if self.is_deleting {
            Err("A deletion is still running.".into())
        } else if self.marks.count() > 0 {
            Ok(self.marks.all())
        } else {
            (self.selected()).map_or(Err("There is nothing here to delete.".into()), orphans_in)
        };
        match chosen {
            Ok(orphans) => self.overlay = Some(Overlay::Confirmation(outermost(orphans))),
            Err(why) => self.message = Some(why),
        }
    }

    fn show_problems(&mut self) {
        let problems = Vec::from_iter(self.problems().cloned());
        if problems.is_empty() {
            self.message = Some("Everything could be read.".into());
        } else {
            self.show("What could not be read", problems.join("\n\n"));
        }
    }
}
