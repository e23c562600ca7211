//! Pairs each shuffle index with its data file, and checks that the two agree.

use super::executor::ExecutorDirs;
use super::outcome::{CheckOutcome, CheckRule, Violation};
use super::shuffle_index::read_index;
use crate::model::Problem;
use crate::spark::block::FileKind;
use std::path::PathBuf;

/// A map output whose index agrees with its data.
pub struct MapOutput {
    /// `shuffle_<shuffle>_<map>_0`.
    pub stem: String,
    pub data: PathBuf,
    pub index: PathBuf,
}

/// Returns the executor's sound map outputs, and adds what is wrong with the others to `checked`.
pub fn pair_up(executor: &ExecutorDirs, checked: &mut CheckOutcome) -> Vec<MapOutput> {
    let (mut outputs, mut out_of_view) = (Vec::new(), 0);
    for (dir, file) in executor
        .starting_with("shuffle_")
        .filter(|(_, file)| !file.held)
    {
        let path = || dir.path_of(file);
        let mut violation = |message, expected: String, actual: String| {
            checked.violations.push(Violation::new(
                CheckRule::ShuffleIndex,
                &path(),
                message,
                expected,
                actual,
            ));
        };
        if let Some(stem) = file.name.strip_suffix(".data") {
            let name = format!("{stem}.index");
            let index = executor
                .starting_with(&name)
                .find(|(_, index)| index.kind == FileKind::ShuffleIndex);
            match index.map(|(dir, index)| (dir.path_of(index), index.end)) {
                Some((index, Some(end))) if end == file.size => outputs.push(MapOutput {
                    stem: stem.into(),
                    data: path(),
                    index,
                }),
                Some((_, Some(end))) => {
                    violation(
                        "shuffle data is not as long as its index says",
                        format!("{end} bytes"),
                        format!("{} bytes", file.size),
                    );
                }
                Some((_, None)) => {}
                None if executor.would_show(&name) => {
                    violation("shuffle data has no index", name.clone(), "none".into())
                }
                None => out_of_view += 1,
            }
        } else if let Some(stem) = file.name.strip_suffix(".index") {
            let name = format!("{stem}.data");
            // Empty output has no data, and the index is committed first, so an uncommitted name will do.
            let lacks_data = file.end > Some(0) && executor.starting_with(&name).next().is_none();
            if lacks_data && executor.would_show(&name) {
                violation("a shuffle index has no data", name.clone(), "none".into());
            } else if lacks_data {
                out_of_view += 1;
            } else if let Some(Err(damage)) = file.end.is_none().then(|| read_index(&path())) {
                damage.report(CheckRule::ShuffleIndex, &path(), checked);
            }
        }
    }
    if out_of_view > 0 {
        let message = format!(
            "{out_of_view} map outputs are not checked: half of each may lie on a disk that is not in view"
        );
        checked
            .notes
            .push(Problem::new(&executor.dirs[0].entry.path, message));
    }
    outputs
}
