//! The shapes of the names that Spark generates, and the names that must never be deleted.

use regex::bytes::Regex;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

pub const UUID_LEN: usize = 36;

/// The last name in a path that the search has made. `Path::file_name` parses the whole of it, which
/// shows in a profile.
pub fn last_name(path: &Path) -> &[u8] {
    let bytes = path.as_os_str().as_encoded_bytes();
    &bytes[memchr::memrchr(b'/', bytes).map_or(0, |slash| slash + 1)..]
}

/// The folders above a canonical path, innermost first. `Path::ancestors` is several times slower.
pub fn folders_above(path: &Path) -> impl Iterator<Item = &Path> {
    let bytes = path.as_os_str().as_bytes();
    let slashes = memchr::memrchr_iter(b'/', bytes).filter(|_| bytes.len() > 1);
    slashes.map(|slash| Path::new(OsStr::from_bytes(&bytes[..slash.max(1)])))
}

/// The components of a path as `Path::iter` gives them, in one allocation.
pub fn parts_of(path: &Path) -> Vec<&[u8]> {
    let mut parts = Vec::with_capacity(16);
    let (bytes, mut start) = (path.as_os_str().as_bytes(), 0);
    for end in memchr::memchr_iter(b'/', bytes).chain([bytes.len()]) {
        match &bytes[start..end] {
            b"" if end == 0 && !bytes.is_empty() => parts.push(&b"/"[..]),
            b"" => {}
            b"." if start > 0 => {}
            part => parts.push(part),
        }
        start = end + 1;
    }
    parts
}

/// Whether `text` is one or more decimal digits.
pub fn digits(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// Whether `text` has nothing but lower-case hexadecimal digits.
pub fn hex(text: &[u8]) -> bool {
    text.iter().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn is_uuid(text: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_digit() | (b'a'..=b'f').contains(byte),
    };
    // Letters and digits alternate at random, so a branch for each would mostly be mispredicted.
    text.len() == UUID_LEN && (text.iter().enumerate()).fold(true, |all, byte| all & fits(byte))
}

/// Whether `name` is `prefix` and a UUID, as `Utils.createDirectory` makes them.
pub fn generated(name: &[u8], prefix: &str) -> bool {
    name.strip_prefix(prefix.as_bytes()).is_some_and(is_uuid)
}

/// Whether it is a scratch directory's name with something added, as in `blockmgr-<uuid>.keep` or `.tgz`. Spark
/// makes no such name.
pub fn is_renamed_scratch(name: &[u8]) -> bool {
    const UUID_LENGTH: usize = 36;
    ["blockmgr-", "spark-", "executor-"].iter().any(|prefix| {
        let parts = name.split_at_checked(prefix.len() + UUID_LENGTH);
        parts.is_some_and(|(start, added)| !added.is_empty() && generated(start, prefix))
    })
}

/// The number of a block manager's sub-directory, which Spark prints as `%02x`.
pub fn sub_dir_number(name: &[u8]) -> Option<u32> {
    let printed =
        hex(name) && (name.len() == 2 || (3..=4).contains(&name.len()) && name[0] != b'0');
    u32::from_str_radix(str::from_utf8(name).ok().filter(|_| printed)?, 16).ok()
}

/// Whether this name shows a table, a checkpoint or a job's other output, which nobody expects a cleaner to
/// touch.
pub fn is_job_output(name: &[u8]) -> bool {
    let is_a_tables = matches!(
        name,
        b"_SUCCESS"
            | b"_delta_log"
            | b"_spark_metadata"
            | b".hoodie"
            | b"version-hint.text"
            | b"spark-warehouse"
            | b"metastore_db"
    );
    // `*.metadata.json` is the only sign of an Iceberg table.
    is_a_tables || is_a_tasks_output(name) || name.ends_with(b".metadata.json")
}

/// Whether it names a task's `part-*` file. A job may commit these without a `_SUCCESS`, and an RDD's
/// checkpoint has the same names.
fn is_a_tasks_output(name: &[u8]) -> bool {
    let starts: [&[u8]; 3] = [b"part-r-", b"part-m-", b"part-"];
    let Some(rest) = starts.iter().find_map(|start| name.strip_prefix(*start)) else {
        return false;
    };
    // Hadoop pads the number to five digits. Arrow does not, and always adds the format.
    let length = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    length >= 5 || length > 0 && rest.get(length) == Some(&b'.')
}

/// What comes before the random letters in the name of a fresh local directory that `run` makes.
pub const LENT_PREFIX: &str = "sparkdirs-run-";

/// Whether it names a fresh local directory that `run` made for a job.
pub fn is_lent(name: &[u8]) -> bool {
    name.starts_with(LENT_PREFIX.as_bytes())
}

/// The names of a shuffle service's database of executors. `sparkShuffleRecovery` beside it is left out,
/// because it holds secrets.
pub const SHUFFLE_DB_NAMES: [&str; 2] = ["registeredExecutors.ldb", "registeredExecutors.rdb"];

pub fn is_shuffle_db(name: &[u8]) -> bool {
    SHUFFLE_DB_NAMES.iter().any(|db| db.as_bytes() == name)
}

/// Whether it names a database, which no search should enter. Its `*.log` files are not text, and the
/// database beside the executors' holds secrets.
pub fn is_database(name: &[u8]) -> bool {
    name.ends_with(b".ldb")
        || name.ends_with(b".rdb")
        || name.starts_with(b"sparkShuffle")
        || name == b"yarn-nm-state"
}

/// For a native library that a JVM unpacked under a random name, or its lock file: the library's name.
pub fn native_library(name: &[u8]) -> Option<&[u8]> {
    static UNPACKED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?x-u)^(?:
              (?:liblz4-java-?|libcomet-?|librocksdbjni|libzstd-jni-[\d.-]*|libnetty_[a-z0-9_]*)\d{10}\d*\.so
            | libleveldbjni-\d+-[\d.]+-\d{10}\d*\.\d+
            | snappy-[\w.-]+-[0-9a-f-]{36}-libsnappyjava\.so
            | jlinenative-[\d.]+-[0-9a-f]{8}[0-9a-f]*-libjlinenative\.so )$",
        )
        .expect("a valid pattern")
    });
    let library = name.strip_suffix(b".lck").unwrap_or(name);
    // Most names fail here, so most runs never compile the pattern.
    let plausible = library.ends_with(b"java.so")
        || library.ends_with(b"native.so")
        || library.starts_with(b"lib")
            && library.iter().filter(|b| b.is_ascii_digit()).count() >= 10;
    (plausible && UNPACKED.is_match(library)).then_some(library)
}

/// For a file that comes with a lock file, or for that lock: one name for the two. They live and die together.
pub fn name_of_pair(name: &[u8]) -> Option<&str> {
    let cache = || {
        let stem = name
            .strip_suffix(b"_cache")
            .or(name.strip_suffix(b"_lock"))?;
        digits(stem.strip_prefix(b"-").unwrap_or(stem)).then_some(stem)
    };
    str::from_utf8(native_library(name).or_else(cache)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn installed_libraries_are_not_leftovers() {
        for name in [
            "liblz4-java-10352287235517088387.so.lck",
            "libzstd-jni-1.5.5-42602950625485808977.so",
            "libleveldbjni-64-1-6163744412219311235.8",
        ] {
            assert!(native_library(name.as_bytes()).is_some(), "{name}");
        }
        for name in [
            "liblz4-java.so",
            "libzstd-jni-1.5.5-4.so",
            "librocksdbjni-linux64.so",
            "libsnappyjava.so",
        ] {
            assert!(native_library(name.as_bytes()).is_none(), "{name}");
        }
    }

    #[test]
    fn paths_are_taken_apart_as_the_standard_library_does() {
        for path in [
            "", "/", ".", "./a", "a/./b/", "//a//b/.", "/a/../b", "/a", "/a/bc/d",
        ]
        .map(Path::new)
        {
            assert_eq!(
                parts_of(path),
                Vec::from_iter(path.iter().map(OsStr::as_bytes)),
                "{path:?}"
            );
        }
        for path in ["/", "/a", "/a/bc/d"].map(Path::new) {
            assert!(folders_above(path).eq(path.ancestors().skip(1)), "{path:?}");
        }
    }
}
