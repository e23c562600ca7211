//! The ids that cluster managers give out, and the types that keep one kind of name from another.

use super::names::{digits, generated};
use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

macro_rules! text_id {
    ($(#[$doc:meta])* $type:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(Arc<str>);

        impl From<&str> for $type {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl Deref for $type {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $type {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

text_id! {
    /// An application, a Mesos framework, or a standalone driver.
    AppId
}

text_id! {
    /// Names a sandbox in the same way on every disk and in every mount namespace.
    SandboxKey
}

text_id! {
    /// The last name of a scratch directory or a leftover. A generated one is unique on the host.
    DirName
}

/// The manager that gives out ids of a certain shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Issuer {
    Master,
    ResourceManager,
    MesosMaster,
}

impl AppId {
    /// The manager that gives out ids of this shape, if it is a known one.
    pub fn issuer(&self) -> Option<Issuer> {
        let id = self.as_bytes();
        if is_standalone_id(id) {
            Some(Issuer::Master)
        } else if is_yarn_app(id) {
            Some(Issuer::ResourceManager)
        } else if is_mesos_framework(id) {
            Some(Issuer::MesosMaster)
        } else {
            None
        }
    }

    /// For an id that no manager is known by: its words, with each number or hash as `#`. It is `None` if it has
    /// no word or no number, since any text could then be taken for such an id.
    pub fn shape(&self) -> Option<String> {
        let parts = self.split_inclusive(['-', '_', '.']).map(|part| {
            let word = part.trim_end_matches(['-', '_', '.']);
            let is_a_number = word.bytes().any(|byte| byte.is_ascii_digit());
            if is_a_number {
                ["#", &part[word.len()..]].concat()
            } else {
                part.into()
            }
        });
        let shape = String::from_iter(parts);
        let is_telling = shape.contains('#') && shape.contains(char::is_alphabetic);
        (is_telling && self.issuer().is_none()).then_some(shape)
    }

    /// Whether it is a standalone driver's id. A driver is no application, so a list of applications never has
    /// it.
    pub fn is_driver(&self) -> bool {
        is_timestamped_id(self.as_bytes(), "driver-")
    }

    /// Whether it may have lost letters to a log's encoding, as a custom id can. Java writes `?` for a letter
    /// that it cannot encode.
    pub fn may_be_garbled(&self) -> bool {
        self.contains(['?', char::REPLACEMENT_CHARACTER])
    }

    /// Whether JSON, XML and URLs all print this id as it is. That holds for every id that a manager makes up.
    pub fn has_one_spelling(&self) -> bool {
        self.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    }

    /// When the ResourceManager that gave out this id started, in milliseconds.
    pub fn cluster_timestamp(&self) -> Option<u64> {
        self.strip_prefix("application_")?
            .split('_')
            .next()?
            .parse()
            .ok()
    }
}

impl SandboxKey {
    pub fn of_standalone_executor(app_id: &str, executor_id: &str) -> Self {
        format!("{app_id}/{executor_id}").as_str().into()
    }
}

/// Whether `name` is `prefix`, a time of 14 digits and a counter.
pub fn is_timestamped_id(name: &[u8], prefix: &str) -> bool {
    let numbers = name
        .strip_prefix(prefix.as_bytes())
        .and_then(|rest| rest.split_at_checked(14));
    numbers.is_some_and(|(time, counter)| {
        digits(time) && counter.len() >= 5 && counter.strip_prefix(b"-").is_some_and(digits)
    })
}

/// Whether it is an application's or a driver's id from the standalone Master.
pub fn is_standalone_id(name: &[u8]) -> bool {
    is_timestamped_id(name, "app-") || is_timestamped_id(name, "driver-")
}

pub fn is_yarn_app(name: &[u8]) -> bool {
    name.strip_prefix(b"application_")
        .is_some_and(|rest| rest.split(|b| *b == b'_').map(digits).eq([true, true]))
}

fn is_mesos_framework(id: &[u8]) -> bool {
    id.split_at_checked(36).is_some_and(|(master, counter)| {
        generated(master, "") && counter.strip_prefix(b"-").is_some_and(digits)
    })
}

/// Whether a NodeManager renamed a tree to this name in order to delete it.
pub fn is_yarn_deleted(name: &[u8]) -> bool {
    memchr::memmem::rfind(name, b"_DEL_").is_some_and(|at| {
        let stem = &name[..at];
        digits(&name[at + 5..])
            && (matches!(stem, b"usercache" | b"filecache" | b"nmPrivate") || is_yarn_app(stem))
    })
}

/// The application of a YARN container: `container_e03_1700000000000_0042_01_000002` belongs to
/// `application_1700000000000_0042`.
pub fn app_of_container(name: &[u8]) -> Option<AppId> {
    let fields: Vec<_> = str::from_utf8(name.strip_prefix(b"container_")?)
        .ok()?
        .split('_')
        .collect();
    let numbers = if fields[0].starts_with('e') {
        &fields[1..]
    } else {
        &fields[..]
    };
    let [cluster, app, _, _] = numbers else {
        return None;
    };
    if !numbers.iter().all(|number| digits(number.as_bytes())) {
        return None;
    }
    Some(format!("application_{cluster}_{app}").as_str().into())
}
