use super::*;
use crate::testing::seeded;
use proptest::prelude::*;
use std::fs;

const FIXTURES: [&str; 2] = ["registeredExecutors.ldb", "registeredExecutors.rdb"];

fn data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/db")
}

fn rows(dir: &Path) -> Result<Vec<String>> {
    let mut rows: Vec<_> = read(&crate::host::Linux, dir)?
        .into_iter()
        .map(|(key, value)| {
            format!(
                "{}\t{}\t{}",
                key.app_id,
                key.exec_id,
                value.local_dirs.join(",")
            )
        })
        .collect();
    rows.sort();
    Ok(rows)
}

fn expected(name: &str) -> Vec<String> {
    let mut rows: Vec<_> = fs::read_to_string(data().join(format!("{name}.tsv")))
        .unwrap()
        .lines()
        .map(String::from)
        .collect();
    rows.sort();
    rows
}

#[test]
fn compacted_databases_with_tombstones_read_exactly() {
    for name in FIXTURES {
        assert!(expected(name).len() > 100);
        assert_eq!(rows(&data().join(name)).unwrap(), expected(name), "{name}");
    }
}

/// The rows of a copy of the fixture whose write-ahead log was changed by `damage`.
fn rows_after(name: &str, damage: impl Fn(&mut Vec<u8>)) -> Result<Vec<String>> {
    let copy = tempfile::tempdir().unwrap();
    for file in fs::read_dir(data().join(name))
        .unwrap()
        .map(|file| file.unwrap().path())
    {
        let mut bytes = fs::read(&file).unwrap();
        if file.extension().is_some_and(|end| end == "log") {
            damage(&mut bytes);
        }
        fs::write(copy.path().join(file.file_name().unwrap()), bytes).unwrap();
    }
    rows(copy.path())
}

#[test]
fn an_emptied_or_zeroed_write_ahead_log_is_an_error() {
    for name in FIXTURES {
        for damage in [Vec::clear, |log: &mut Vec<u8>| log.fill(0)] {
            assert!(
                format!("{:#}", rows_after(name, damage).unwrap_err()).contains("has no record"),
                "{name}"
            );
        }
        assert!(rows_after(name, |log| log[..40].fill(0)).is_err(), "{name}");
    }
}

#[test]
fn a_torn_last_record_is_a_normal_end() {
    for name in FIXTURES {
        // A killed LevelDB leaves its padding after the tear, and a killed RocksDB nothing.
        for (written, padding) in [(3, 0), (7, 0), (15, 0), (3, 4096), (15, 4096)] {
            let tear = |log: &mut Vec<u8>| {
                log.truncate(log.iter().rposition(|byte| *byte != 0).unwrap() + 1);
                log.extend_from_within(..written);
                log.resize(log.len() + padding, 0);
            };
            assert_eq!(
                rows_after(name, tear).unwrap(),
                expected(name),
                "{name}, {written} bytes"
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_flipped_bit_or_a_lost_file_never_gives_a_different_answer(
        name in prop::sample::select(&FIXTURES[..]), victim: prop::sample::Index, at: prop::sample::Index, bit in 0..9u8
    ) {
        let copy = tempfile::tempdir().unwrap();
        let mut files: Vec<_> = fs::read_dir(data().join(name)).unwrap().map(|file| file.unwrap().path()).collect();
        files.sort();
        for file in &files {
            let mut bytes = fs::read(file).unwrap();
            if file == victim.get(&files) {
                let Some(mask) = 1u8.checked_shl(bit.into()) else { continue };
                *at.get_mut(&mut bytes) ^= mask;
            }
            fs::write(copy.path().join(file.file_name().unwrap()), bytes).unwrap();
        }
        prop_assert!(rows(copy.path()).map_or(true, |rows| rows == expected(name)));
    }
}
