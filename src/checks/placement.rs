//! Checks that each of an executor's blocks lies where Spark's hash puts it.

use super::blocks::BlockFile;
use super::executor::ExecutorDirs;
use super::map_outputs;
use super::outcome::{CheckOutcome, CheckRule, Violation};
use super::shape::Shape;

impl ExecutorDirs<'_> {
    /// Checks where the blocks lie, and pairs up the map outputs. Also returns the sound ones of those.
    pub fn examine(&self) -> (CheckOutcome, Vec<map_outputs::MapOutput>) {
        let mut checked = CheckOutcome::default();
        for (position, dir) in self.dirs.iter().enumerate() {
            checked.blocks += dir.files.len() as u64;
            let fits = |file: &BlockFile| {
                file.sub_dir.is_some_and(|sub_dir| {
                    self.shapes[0].explains(position, (file.placement, sub_dir))
                })
            };
            let misfits: Vec<_> = dir.files.iter().filter(|file| !fits(file)).collect();
            // The sample may allow several shapes, of which the other blocks rule some out.
            let explained = |shape: &Shape| {
                dir.files.iter().all(|file| {
                    file.sub_dir
                        .is_some_and(|sub_dir| shape.explains(position, (file.placement, sub_dir)))
                })
            };
            if !misfits.is_empty() && !self.shapes[1..].iter().any(explained) {
                checked.violations.extend(
                    misfits
                        .into_iter()
                        .map(|file| self.misplaced(position, file)),
                );
            }
        }
        let outputs = map_outputs::pair_up(self, &mut checked);
        (checked, outputs)
    }

    fn misplaced(&self, position: usize, file: &BlockFile) -> Violation {
        let (shape, dir) = (&self.shapes[0], self.dirs[position]);
        let (disk, sub_dir) = (
            file.placement.disk(shape.disks),
            file.placement.sub_dir(shape.disks, shape.sub_dirs),
        );
        let home = shape.order.iter().position(|known| *known == Some(disk));
        let home = home.map_or(format!("<disk {disk} of {}>", shape.disks), |home| {
            self.dirs[home].entry.name().into()
        });
        let place = if shape.order[position] == Some(disk) {
            "in the wrong sub-directory"
        } else {
            "on the wrong disk"
        };
        let message = format!(
            "a block is {place}, given {} local dirs and {} sub-directories",
            shape.disks, shape.sub_dirs
        );
        let found_in = file
            .sub_dir
            .map(|number| format!("/{number:02x}"))
            .unwrap_or_default();
        let (expected, actual) = (
            format!("{home}/{sub_dir:02x}"),
            format!("{}{found_in}", dir.entry.name()),
        );
        Violation::new(
            CheckRule::Placement,
            &dir.path_of(file),
            message,
            expected,
            actual,
        )
    }
}
