//! Tests of the screen, most against saved frames. `SPARKDIRS_REGENERATE=1` writes those anew.

use super::browse::{FolderItem, FolderListing};
use super::draw::draw;
use super::draw::frame::FrameContext;
use super::measurement::{MeasuredApp, MeasuredDir, Measurement, Obstacle, PartShare, Remainder};
use super::screen::{Request, Screen, Update};
use crate::fs::Space;
use crate::model::{Code, Dataset, FileId, Reason, Tally, Verdict};
use crate::monitor::trend::SpaceReading;
use crate::spark::kinds::Kind;
use crate::study::parts::Part;
use crate::testing::seeded;
use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::crossterm::event::KeyCode::*;
use ratatui::style::Color;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

fn directory(dev: u64, ino: u64, verdict: Verdict, parts: &[(Part, u64, u64)]) -> MeasuredDir {
    let (code, message) = match verdict {
        Verdict::InUse => (Code::Witnessed, "pid 8578 made it, and is alive"),
        Verdict::Served => (Code::Registered, "executor 2 registered it"),
        _ => (Code::MakerDead, "its maker has ended"),
    };
    let share = |(part, bytes, rate): &(Part, u64, u64)| PartShare {
        part: *part,
        tally: Tally {
            files: bytes / (8 * MIB),
            bytes: *bytes,
        },
        rate: *rate as f64,
    };
    let is_live = verdict == Verdict::InUse;
    MeasuredDir {
        id: FileId { dev, ino },
        path: format!("/data/{dev}/blockmgr-{ino:08x}-3c1d-4b5e-8f2a-0123456789ab").into(),
        name: format!("blockmgr-{ino:08x}"),
        executor: Some(if is_live { "1" } else { "2" }.into()),
        process: if is_live { "8578" } else { "" }.into(),
        verdict,
        reasons: Arc::new([Reason {
            rules: Vec::new(),
            code,
            message: message.into(),
            remedy: None,
        }]),
        obstacle: None,
        is_measured: true,
        nested_bytes: parts.iter().map(|(_, bytes, _)| bytes).sum(),
        parts: parts.iter().map(share).collect(),
    }
}

fn application(
    number: u32,
    name: &str,
    process: &str,
    directories: Vec<MeasuredDir>,
) -> MeasuredApp {
    let id = format!("application_1700000000000_{number:04}");
    MeasuredApp {
        key: id.clone(),
        name: name.into(),
        user: "etl".into(),
        process: process.into(),
        details: format!("{id} ({name}); user etl"),
        explain_target: Some(id.clone()),
        id,
        directories: directories.into_iter().map(Arc::new).collect(),
    }
}

/// A measurement of three applications. `of_nightly` is the verdict on the one that is dead at first.
fn measurement(of_nightly: Verdict, measured_at: Instant) -> Measurement {
    let shuffle = |id| Part::Dataset(Dataset::Shuffle(id));
    let growing = [
        (shuffle(3), 9 * GIB, 40 * MIB),
        (Part::Spills, 2 * GIB, 8 * MIB),
        (Part::Dataset(Dataset::Rdd(7)), 12 * GIB, 0),
    ];
    let runaway = vec![
        directory(1, 1, Verdict::InUse, &growing),
        directory(2, 2, Verdict::InUse, &[(shuffle(3), GIB, 2 * MIB)]),
        directory(1, 3, Verdict::Served, &[(shuffle(1), 6 * GIB, 0)]),
    ];
    let nightly = vec![
        directory(1, 4, of_nightly, &[(shuffle(0), 40 * GIB, 0)]),
        directory(2, 5, of_nightly, &[(shuffle(0), 2 * GIB, 0)]),
    ];
    let leftover = MeasuredDir {
        name: "work-dir".into(),
        executor: None,
        obstacle: Some(Obstacle::Leftover(Kind::WorkDir)),
        ..directory(2, 6, Verdict::Orphan, &[(Part::Spills, 80 * MIB, 0)])
    };
    let remainder = |device, spark_bytes, spark_rate: u64| Remainder {
        device,
        mount_point: format!("/data/{device}").into(),
        measured_at,
        spark_bytes,
        spark_rate: spark_rate as f64,
        holders: Vec::from_iter((device == 2).then(|| (311, "rsyslogd".into(), GIB))),
    };
    Measurement {
        applications: vec![
            application(41, "nightly-etl", "", nightly),
            application(42, "train-ranker", "8578", runaway),
            application(43, "売上の集計とその長い名前の続き", "", vec![leftover]),
        ],
        remainders: vec![
            remainder(1, 69 * GIB, 48 * MIB),
            remainder(2, 3 * GIB, 2 * MIB),
        ],
        is_walked: true,
        has_rates: true,
        ..Measurement::default()
    }
}

struct Scene {
    screen: Screen,
    now: Instant,
    size: (u16, u16),
}

impl Scene {
    fn blank() -> Self {
        Self {
            screen: Screen::new("node-7".into(), Duration::from_secs(2), false),
            now: Instant::now(),
            size: (80, 24),
        }
    }

    fn new() -> Self {
        let mut scene = Self::blank();
        for second in 0..6 {
            scene.now += Duration::from_secs(1);
            scene.read(1, 88 * GIB + second * 48 * MIB);
            scene.read(2, 10 * GIB + second * 2 * MIB);
        }
        scene
            .screen
            .apply(Update::Measurement(measurement(Verdict::Orphan, scene.now)));
        scene
    }

    fn read(&mut self, device: u64, used: u64) {
        self.screen.apply(Update::Space {
            device,
            mount_point: format!("/data/{device}"),
            reading: SpaceReading {
                at: self.now,
                space: Space {
                    size: 100 * GIB,
                    used,
                    free: 100 * GIB - used,
                    ..Space::default()
                },
                reserved: 0,
            },
        });
    }

    /// Returns what the last key asks for.
    fn press(&mut self, keys: &[KeyCode]) -> Option<Request> {
        let mut request = None;
        for key in keys {
            self.frame(false);
            request = self.screen.press((*key).into());
        }
        request
    }

    fn type_in(&mut self, text: &str) -> Option<Request> {
        self.press(&Vec::from_iter(text.chars().map(Char)))
    }

    fn frame(&mut self, has_colour: bool) -> TestBackend {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        let context = FrameContext {
            now: self.now,
            names: 123_456,
            has_colour,
        };
        terminal
            .draw(|frame| draw(frame, &mut self.screen, context))
            .unwrap();
        terminal.backend().clone()
    }

    #[track_caller]
    fn looks_like(&mut self, name: &str) {
        let shown = self.frame(false).to_string();
        // The backend quotes each line, and notes where a wide character covers a cell.
        let lines = shown
            .lines()
            .map(|line| line.split('"').nth(1).unwrap().trim_end());
        let shown = String::from_iter(lines.map(|line| format!("{line}\n")));
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/top/{name}.txt"));
        if std::env::var_os("SPARKDIRS_REGENERATE").is_some() {
            std::fs::write(&path, &shown).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).unwrap() == shown,
            "{name} is now:\n{shown}"
        );
    }

    fn names(&self) -> Vec<&str> {
        self.screen.rows.iter().map(|row| &*row.name).collect()
    }
}

#[test]
fn the_first_frames_fill_in() {
    let mut scene = Scene::blank();
    scene.looks_like("first-frame");
    scene.read(1, 88 * GIB);
    let unwalked = MeasuredDir {
        is_measured: false,
        ..directory(1, 1, Verdict::Unknown, &[])
    };
    scene.screen.apply(Update::Measurement(Measurement {
        applications: vec![application(42, "train-ranker", "8578", vec![unwalked])],
        ..Measurement::default()
    }));
    scene.type_in("d");
    scene.looks_like("before-the-walk");
}

#[test]
fn enter_leads_from_applications_to_shuffles_and_back() {
    let mut scene = Scene::new();
    scene.looks_like("applications");
    scene.press(&[Enter]);
    scene.looks_like("directories");
    scene.press(&[Enter]);
    scene.looks_like("parts");
    scene.press(&[Left, Esc]);
    scene.looks_like("applications");
}

#[test]
fn it_fits_a_wide_and_a_narrow_terminal() {
    let mut scene = Scene::new();
    for (name, size) in [
        ("wide", (140, 14)),
        ("narrow", (50, 12)),
        ("too-small", (30, 3)),
    ] {
        scene.size = size;
        scene.looks_like(name);
    }
}

#[test]
fn the_pages() {
    let mut scene = Scene::new();
    scene.type_in("?");
    scene.looks_like("help");
    let Some(Request::Explain(explain_target)) = scene.type_in("qe") else {
        panic!("e asked for no explanation");
    };
    assert_eq!(explain_target, Path::new("application_1700000000000_0042"));
    scene.screen.apply(Update::Explanation(
        "another".into(),
        "A late answer.".into(),
    ));
    scene.looks_like("explaining");
}

#[test]
fn a_silent_disk_and_an_error_are_shown_beside_the_rest() {
    let mut scene = Scene::new();
    scene.now += Duration::from_secs(9);
    scene.read(2, 10 * GIB);
    scene.screen.apply(Update::Measurement(Measurement {
        problems: vec!["/data/1: timed out: it does not answer".into()],
        ..measurement(Verdict::Orphan, scene.now)
    }));
    scene.looks_like("silent-disk");
}

#[test]
fn of_many_disks_those_that_fill_first_are_shown() {
    let mut scene = Scene::new();
    (3..=12).for_each(|device| scene.read(device, device * GIB));
    scene.looks_like("many-disks");
    scene.press(&[Tab, Tab]);
    scene.looks_like("one-disk");
}

#[test]
fn what_is_not_sparks_is_measured_when_it_is_opened_and_never_deleted() {
    let mut scene = Scene::new();
    let Some(Request::Measure(folder)) = scene.press(&[Down, Down, Down, Enter]) else {
        panic!("Enter measured nothing");
    };
    let item = |name: &str, is_dir, bytes| FolderItem {
        path: folder.join(name),
        is_dir,
        bytes,
    };
    let items = vec![
        item("hdfs", true, 18 * GIB),
        item("core\x1b[2J\n", false, GIB),
    ];
    scene
        .screen
        .apply(Update::Listing(folder, FolderListing { items, note: None }));
    assert!(scene.type_in("d").is_none());
    scene.looks_like("not-sparks");
}

#[test]
fn rows_are_sorted_and_filtered_and_the_cursor_keeps_its_row() {
    let mut scene = Scene::new();
    scene.type_in("j");
    for (keys, first) in [
        ("s", "nightly"),
        ("s", "売上"),
        ("I", "nightly"),
        ("P", "train"),
    ] {
        scene.type_in(keys);
        assert!(scene.names()[0].starts_with(first), "{:?}", scene.names());
        assert_eq!(scene.screen.selected().unwrap().name, "nightly-etl");
    }
    for filter in ["RANK", "served", "8578", "_0042"] {
        scene.type_in(&format!("/{filter}"));
        assert_eq!(scene.names(), ["train-ranker"]);
        scene.press(&[Enter, Esc]);
        assert_eq!(scene.names().len(), 6);
    }
}

#[test]
fn the_cursor_stays_on_the_first_row_until_a_key_is_about_that_row() {
    for (keys, expected) in [("n", "nightly-etl"), ("eqn", "train-ranker")] {
        let mut scene = Scene::new();
        scene.type_in(keys);
        assert_eq!(scene.screen.selected().unwrap().name, expected);
    }
}

#[test]
fn only_y_deletes_and_only_what_the_question_named() {
    let mut scene = Scene::new();
    scene.type_in("j ");
    scene.looks_like("marked");
    for no in [Enter, Esc, Char('n'), Char('d'), Char(' ')] {
        assert!(scene.press(&[Char('d'), no]).is_none());
    }
    scene.type_in("d");
    scene.looks_like("question");
    let Some(Request::Delete(to_delete)) = scene.type_in("y") else {
        panic!("y deleted nothing");
    };
    assert_eq!(
        Vec::from_iter(to_delete.iter().map(|dir| dir.id.ino)),
        [4, 5]
    );
    assert!(
        scene.type_in("kdy").is_none(),
        "one deletion runs at a time"
    );
}

#[test]
fn a_mark_goes_when_its_directory_is_an_orphan_no_longer() {
    let mut scene = Scene::new();
    scene.type_in("j ");
    scene
        .screen
        .apply(Update::Measurement(measurement(Verdict::InUse, scene.now)));
    assert_eq!(scene.screen.marks.count(), 0);
}

#[test]
fn the_key_says_why_something_cannot_be_deleted() {
    for (keys, why) in [
        ("d", "is in-use: pid 8578 made it"),
        (" ", "is in-use: pid 8578 made it"),
        ("lGd", "is served: executor 2 registered it"),
        ("jjd", "--also=work-dir"),
        ("jlld", "whole or not at all"),
        ("Gd", "not Spark's"),
    ] {
        let mut scene = Scene::new();
        scene.type_in(keys);
        let message = scene.screen.message.clone().unwrap_or_default();
        assert!(message.contains(why), "{keys}: {message}");
        assert!(scene.type_in("y").is_none());
    }
}

#[test]
fn a_question_that_does_not_fit_cannot_be_answered() {
    let mut scene = Scene::new();
    scene.size = (30, 3);
    assert!(scene.type_in("jdy").is_none());
}

#[test]
fn colour_is_used_only_when_it_is_wanted() {
    let is_plain = |buffer: &Buffer| {
        let mut cells = buffer.content.iter();
        cells.all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
    };
    for keys in ["", "l", "jd"] {
        let mut scene = Scene::new();
        scene.type_in(keys);
        assert!(is_plain(scene.frame(false).buffer()) && !is_plain(scene.frame(true).buffer()));
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn no_keys_at_any_size_delete_anything_but_orphans(
        steps in prop::collection::vec(("[jjkllhddyy UesnvI/?!Gg\t]", 0..160_u16, 0..40_u16), 40),
    ) {
        let mut scene = Scene::new();
        for (key, width, height) in steps {
            scene.size = (width, height);
            let request = if key == "\t" { scene.press(&[Tab]) } else { scene.type_in(&key) };
            if let Some(Request::Delete(to_delete)) = request {
                prop_assert!(to_delete.iter().all(|dir| [4, 5].contains(&dir.id.ino)));
            }
        }
    }
}
