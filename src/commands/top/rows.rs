//! The rows of each list that the screen can show.

use super::browse::FolderListing;
use super::measurement::{MeasuredApp, MeasuredDir, Measurement, PartShare, Remainder};
use crate::model::{FileId, Tally, Verdict, printable};
use crate::monitor::trend::Trend;
use crate::study::parts::Part;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

/// The share of their rates under which a difference between a filesystem and Spark's directories is noise. The
/// two are read at slightly different moments.
const NOISE: f64 = 0.2;

/// What a filesystem's row has before its mount point.
pub const NOT_SPARKS: &str = "(not Spark's) ";

/// What a row stands for. It stays the same from one measurement to the next.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum RowKey {
    /// The first list, which is no row.
    #[default]
    Top,
    Application(String),
    Executor(String),
    Directory(FileId),
    Part(Part),
    /// This and the variants below are for what is not Spark's.
    Folder(PathBuf),
    File(PathBuf),
    DeletedOpen(u64, u32),
}

#[derive(Debug, Default)]
pub struct Row {
    pub key: RowKey,
    pub name: String,
    pub bytes: u64,
    pub files: Option<u64>,
    /// Some of it could not be read.
    pub is_partial: bool,
    pub rate: Option<f64>,
    /// The bytes of each verdict that it has, the largest first.
    pub verdicts: Vec<(Verdict, u64)>,
    pub process: String,
    pub user: String,
    pub id: String,
    pub details: String,
    /// What to give to `explain`.
    pub explain_target: Option<PathBuf>,
    /// The directories that it is made of.
    pub directories: Vec<Arc<MeasuredDir>>,
    /// The rows that are listed under it.
    pub children: Vec<Row>,
    pub is_a_child: bool,
}

/// Makes the rows of each list from one measurement.
pub struct RowBuilder<'a> {
    pub measurement: &'a Measurement,
    /// Only what is on this filesystem is listed.
    pub device: Option<u64>,
}

impl RowBuilder<'_> {
    pub fn applications(&self) -> Vec<Row> {
        let row = |application: &MeasuredApp| Row {
            key: RowKey::Application(application.key.clone()),
            name: application.name.clone(),
            process: application.process.clone(),
            user: application.user.clone(),
            id: application.id.clone(),
            details: application.details.clone(),
            explain_target: application.explain_target.as_ref().map(Into::into),
            ..self.sum(self.on_device(application).cloned().collect())
        };
        let rows = self.measurement.applications.iter().map(row);
        rows.filter(|row| !row.directories.is_empty()).collect()
    }

    /// The rows for what is not Spark's on one filesystem.
    pub fn remainder(&self, disk: &Remainder, trend: Option<&Trend>) -> Vec<Row> {
        if self.device.is_some_and(|device| device != disk.device) || !self.measurement.is_walked {
            return Vec::new();
        }
        let mount_point = printable(&disk.mount_point);
        let mut rows = Vec::from_iter(disk.holders.iter().map(|(pid, program, bytes)| Row {
            key: RowKey::DeletedOpen(disk.device, *pid),
            name: format!("(deleted) {program}"),
            bytes: *bytes,
            process: pid.to_string(),
            details: format!(
                "Files on {mount_point} that have no name. They go when pid {pid} closes them or ends."
            ),
            ..Row::default()
        }));
        let explained = disk.spark_bytes + rows.iter().map(|row| row.bytes).sum::<u64>();
        let used = trend.and_then(|trend| trend.used_at(disk.measured_at));
        let whole_rate = trend.and_then(Trend::bytes_per_second);
        let rate = whole_rate
            .filter(|_| self.measurement.has_rates)
            .map(|whole| {
                let rest = whole - disk.spark_rate;
                let is_noise = rest.abs() < NOISE * whole.abs().max(disk.spark_rate.abs());
                if is_noise { 0.0 } else { rest }
            });
        // Hide a negative rate: it may as well come from a directory of Spark's that has gone, and so has no
        // rate.
        let rate = rate.filter(|rate| *rate >= 0.0);
        rows.push(Row {
            key: RowKey::Folder(disk.mount_point.clone()),
            name: format!("{NOT_SPARKS}{mount_point}"),
            bytes: used.unwrap_or(0).saturating_sub(explained),
            rate,
            details: format!("All else that is on {mount_point}. Enter measures it."),
            ..Row::default()
        });
        rows
    }

    /// The rows of one application: its executors, each with its directories under it, and its other
    /// directories.
    pub fn directories(&self, application: &str) -> Vec<Row> {
        let (mut rows, mut by_executor) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for directory in self.directories_of(application) {
            match &directory.executor {
                Some(executor) => by_executor.entry(executor).or_default().push(directory),
                None => rows.push(self.directory(directory)),
            }
        }
        rows.extend((by_executor.iter()).map(|(id, own)| self.executor(id, own)));
        rows
    }

    /// One row for each part, such as a shuffle, of one directory or of all those of one executor.
    pub fn parts(&self, application: &str, of: &RowKey) -> Vec<Row> {
        let is_meant = |directory: &&Arc<MeasuredDir>| match of {
            RowKey::Executor(id) => directory.executor.as_ref() == Some(id),
            _ => *of == RowKey::Directory(directory.id),
        };
        let mut by_part = BTreeMap::<_, Vec<_>>::new();
        for directory in self.directories_of(application).filter(is_meant) {
            for share in &directory.parts {
                let shares = by_part.entry(share.part).or_default();
                shares.push((&**directory, share));
            }
        }
        let row = |(part, shares): (Part, Vec<(&MeasuredDir, &PartShare)>)| {
            let tally: Tally = shares.iter().map(|(_, share)| share.tally).sum();
            let (largest, _) = shares.iter().max_by_key(|(_, share)| share.tally.bytes)?;
            let bytes = shares
                .iter()
                .map(|(dir, share)| (dir.verdict, share.tally.bytes));
            Some(Row {
                key: RowKey::Part(part),
                name: part.to_string(),
                bytes: tally.bytes,
                files: Some(tally.files),
                rate: self.known(shares.iter().map(|(_, share)| share.rate).sum()),
                verdicts: by_verdict(bytes),
                details: printable(&largest.path),
                explain_target: Some(largest.path.clone()),
                ..Row::default()
            })
        };
        by_part.into_iter().filter_map(row).collect()
    }

    fn executor(&self, id: &str, directories: &[&Arc<MeasuredDir>]) -> Row {
        let largest = directories.iter().max_by_key(|directory| directory.bytes());
        let mut processes = directories.iter().map(|directory| &directory.process);
        let child = |directory: &&Arc<MeasuredDir>| Row {
            is_a_child: true,
            ..self.directory(directory)
        };
        Row {
            key: RowKey::Executor(id.into()),
            name: match id {
                "driver" => id.into(),
                _ => format!("executor {id}"),
            },
            process: (processes.find(|process| !process.is_empty()).cloned()).unwrap_or_default(),
            details: "Enter adds up its directories by shuffle and RDD.".into(),
            explain_target: largest.map(|directory| directory.path.clone()),
            children: directories.iter().map(child).collect(),
            ..self.sum(directories.iter().copied().cloned().collect())
        }
    }

    fn directory(&self, directory: &Arc<MeasuredDir>) -> Row {
        let path = printable(&directory.path);
        Row {
            key: RowKey::Directory(directory.id),
            name: directory.name.clone(),
            process: directory.process.clone(),
            details: if self.measurement.is_walked {
                format!("{}: {path}", directory.reasons[0].code.brief())
            } else {
                path
            },
            explain_target: Some(directory.path.clone()),
            ..self.sum(vec![directory.clone()])
        }
    }

    /// A row with only the figures of these directories, added up.
    fn sum(&self, directories: Vec<Arc<MeasuredDir>>) -> Row {
        let shares = directories.iter().flat_map(|directory| &directory.parts);
        let tally: Tally = shares.map(|share| share.tally).sum();
        let judged = directories.iter().filter(|_| self.measurement.is_walked);
        Row {
            bytes: tally.bytes,
            files: Some(tally.files),
            is_partial: directories.iter().any(|directory| !directory.is_measured),
            rate: self.known(directories.iter().map(|directory| directory.rate()).sum()),
            verdicts: by_verdict(judged.map(|directory| (directory.verdict, directory.bytes()))),
            directories,
            ..Row::default()
        }
    }

    fn known(&self, rate: f64) -> Option<f64> {
        self.measurement.has_rates.then_some(rate)
    }

    fn directories_of(&self, key: &str) -> impl Iterator<Item = &Arc<MeasuredDir>> {
        let applications = self.measurement.applications.iter();
        let meant = applications.filter(move |application| application.key == key);
        meant.flat_map(|application| self.on_device(application))
    }

    fn on_device<'a>(&self, of: &'a MeasuredApp) -> impl Iterator<Item = &'a Arc<MeasuredDir>> {
        let is_here =
            |directory: &&Arc<MeasuredDir>| self.device.is_none_or(|dev| directory.id.dev == dev);
        of.directories.iter().filter(is_here)
    }
}

fn by_verdict(amounts: impl Iterator<Item = (Verdict, u64)>) -> Vec<(Verdict, u64)> {
    let mut sums = BTreeMap::<_, u64>::new();
    amounts.for_each(|(verdict, bytes)| *sums.entry(verdict).or_default() += bytes);
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
    sums
}

pub fn of_listing(listing: &FolderListing) -> Vec<Row> {
    let rows = listing.items.iter().map(|item| {
        let name = printable(item.path.file_name().unwrap_or_default());
        let (key, name) = if item.is_dir {
            (RowKey::Folder(item.path.clone()), name + "/")
        } else {
            (RowKey::File(item.path.clone()), name)
        };
        Row {
            key,
            name,
            bytes: item.bytes,
            details: printable(&item.path),
            ..Row::default()
        }
    });
    rows.collect()
}
