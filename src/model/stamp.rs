//! What `watch` writes on a scratch directory: which process made it. `docs/watch.md` has the format.

use super::{FileId, Pod, ProcessId, Time};
use serde::{Deserialize, Serialize};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

/// The attribute that holds a stamp. Anyone can read a `security` attribute, and only root can write one.
pub const STAMP_ATTRIBUTE: &str = "security.sparkdirs";
/// The attribute that holds the [`StampedJob`]. It needs a block of its own, so a full disk may refuse it.
pub const JOB_ATTRIBUTE: &str = "security.sparkdirs.job";

const VERSION: u8 = 1;
const IS_SPARKS_OWN: u8 = 1;
const IS_FOR_ADOPTION: u8 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub maker: ProcessId,
    /// The namespaces in which the maker's pid and start were read. See [`PidContext::numbering`].
    pub numbering: u32,
    /// The maker was a Spark JVM, and chose this name itself.
    pub is_sparks_own: bool,
    /// The maker worked where a later executor pod adopts old shuffle files.
    pub is_for_adoption: bool,
    pub job: StampedJob,
}

/// What the maker's arguments, variables and settings said as it made the directory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StampedJob {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub app_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submitter: Option<String>,
    /// A driver's script, notebook, jar or main class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The `host:port` of a Worker's Masters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masters: Vec<String>,
    /// A Worker's work directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work_dir: Option<FileId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<Pod>,
    /// Its main class is the one that `spark-submit` and PySpark start a driver with.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_driver: bool,
    /// CRaC may bring the maker back as another process.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_be_checkpointed: bool,
}

/// The boot and the namespaces from which a list of processes is seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PidContext {
    pub boot: u128,
    /// Stands for the PID namespace and the offsets of the time namespace. Where either differs, the
    /// same process has another pid or another start time.
    pub numbering: u32,
}

/// A hash of a directory's name, inode and birth, which ties a stamp to it. Root's `cp -a` carries attributes
/// along, but not an inode or a birth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal(u64);

#[derive(Serialize, Deserialize)]
struct JobRecord {
    version: u8,
    seal: Seal,
    #[serde(flatten)]
    job: StampedJob,
}

impl Seal {
    pub fn of(name: &[u8], inode: u64, birth: Option<Time>) -> Self {
        let birth = birth.unwrap_or_default().0;
        let identity = [&inode.to_le_bytes(), &birth.to_le_bytes(), name];
        Self(xxh3_64(&identity.concat()))
    }
}

impl Stamp {
    /// Encodes the stamp without its job. That is short enough to lie in the inode, and so fits on a full disk.
    pub fn to_bytes(&self, seal: Seal) -> Vec<u8> {
        let flags = u8::from(self.is_sparks_own) * IS_SPARKS_OWN
            + u8::from(self.is_for_adoption) * IS_FOR_ADOPTION;
        let started = u64::try_from(self.maker.started.as_millis()).unwrap_or(u64::MAX);
        [
            &[VERSION, flags][..],
            &self.maker.boot.to_be_bytes(),
            &self.maker.pid.to_le_bytes(),
            &started.to_le_bytes(),
            &self.numbering.to_le_bytes(),
            &seal.0.to_le_bytes(),
        ]
        .concat()
    }

    /// Decodes a stamp. `None` for another version, for damage, and for the stamp of another directory.
    pub fn from_bytes(bytes: &[u8], seal: Seal) -> Option<Self> {
        let (&[version, flags], rest) = bytes.split_first_chunk()?;
        let (boot, rest) = rest.split_first_chunk()?;
        let (pid, rest) = rest.split_first_chunk()?;
        let (started, rest) = rest.split_first_chunk()?;
        let (numbering, sealed) = rest.split_first_chunk()?;
        let is_understood = version == VERSION && flags & !(IS_SPARKS_OWN | IS_FOR_ADOPTION) == 0;
        (is_understood && sealed == seal.0.to_le_bytes()).then(|| Self {
            maker: ProcessId {
                boot: u128::from_be_bytes(*boot),
                pid: u32::from_le_bytes(*pid),
                started: Duration::from_millis(u64::from_le_bytes(*started)),
            },
            numbering: u32::from_le_bytes(*numbering),
            is_sparks_own: flags & IS_SPARKS_OWN != 0,
            is_for_adoption: flags & IS_FOR_ADOPTION != 0,
            job: StampedJob::default(),
        })
    }
}

impl StampedJob {
    /// Encodes the job as JSON. `None` if there is nothing to say.
    pub fn to_bytes(&self, seal: Seal) -> Option<Vec<u8>> {
        if *self == Self::default() {
            return None;
        }
        let record = JobRecord {
            version: VERSION,
            seal,
            job: self.clone(),
        };
        serde_json::to_vec(&record).ok()
    }

    pub fn from_bytes(bytes: &[u8], seal: Seal) -> Option<Self> {
        let record: JobRecord = serde_json::from_slice(bytes).ok()?;
        (record.version == VERSION && record.seal == seal).then_some(record.job)
    }

    /// Whether a driver or an executor made the directory. Many applications share what a Worker makes.
    pub fn is_an_applications(&self) -> bool {
        self.command.is_some() || self.app_id.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    const NAME: &[u8] = b"blockmgr-3f2a9c1e-7b4d-4e0a-9c55-0d1e2f3a4b5c";

    fn seal() -> Seal {
        Seal::of(NAME, 12, Some(Time(1_767_225_600_000_000_001)))
    }

    /// Stamps stay on disk across an upgrade, so these bytes must always be read.
    #[test]
    fn version_1_is_read() {
        let stamp = b"\x01\x01\x00\x11\x22\x33\x44\x55\x66\x77\x88\x99\xaa\xbb\xcc\xdd\xee\xff\
                      \x39\x30\0\0\xe8\x03\0\0\0\0\0\0\x07\0\0\0\xbc\xda\xf0\x0e/\x16\xed\xe2";
        let expected = Stamp {
            maker: ProcessId {
                boot: 0x0011_2233_4455_6677_8899_aabb_ccdd_eeff,
                pid: 12345,
                started: Duration::from_secs(1),
            },
            numbering: 7,
            is_sparks_own: true,
            is_for_adoption: false,
            job: StampedJob::default(),
        };
        assert_eq!(Stamp::from_bytes(stamp, seal()), Some(expected));
        let job = br#"{"version":1,"seal":16351750213422078652,"app_id":"a","masters":["m:7077"],"later":0}"#;
        let job = StampedJob::from_bytes(job, seal()).unwrap();
        assert_eq!(
            (job.app_id.as_deref(), job.masters),
            (Some("a"), vec!["m:7077".into()])
        );
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn a_stamp_is_read_whole_on_its_own_directory_and_on_no_other(
            boot: u128, pid: u32, millis: u64, numbering: u32, is_sparks_own: bool, is_for_adoption: bool,
            inode: u64, birth: i64, version in 2u8.., cut in 0usize..42,
        ) {
            let maker = ProcessId { boot, pid, started: Duration::from_millis(millis) };
            let stamp = Stamp { maker, numbering, is_sparks_own, is_for_adoption, job: StampedJob::default() };
            let own = Seal::of(NAME, inode, Some(Time(birth)));
            let bytes = stamp.to_bytes(own);
            prop_assert!(bytes.len() <= 56);
            prop_assert_eq!(Stamp::from_bytes(&bytes, own), Some(stamp));
            for other in [
                Seal::of(&NAME[1..], inode, Some(Time(birth))),
                Seal::of(NAME, inode ^ 1, Some(Time(birth))),
                Seal::of(NAME, inode, Some(Time(birth ^ 1))),
            ] {
                prop_assert_eq!(Stamp::from_bytes(&bytes, other), None);
            }
            for damaged in [&bytes[..cut], &[&bytes[..], b"x"].concat(), &[&[version], &bytes[1..]].concat()] {
                prop_assert_eq!(Stamp::from_bytes(damaged, own), None);
            }
        }
    }
}
