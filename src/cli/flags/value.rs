//! How each type of flag is read from a config, and merged with it.
//!
//! A flag replaces the config's value. A list adds to it, since replacing could take protection away.

use super::address::ListenAddress;
use crate::guard::Step;
use crate::model::{Span, parsed};
use crate::named::Named;
use crate::spark::kinds::Kind;
use crate::study::goal::GoalOrOff;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

/// The type of a field in `flags!`.
pub trait FlagValue: Sized {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error>;

    fn over(&self, config: &Self) -> Self;

    fn paths(&mut self) -> Vec<&mut PathBuf>;
}

/// What a flag holds when it is given once.
pub trait SingleValue: Clone {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error>;

    fn as_path(&mut self) -> Option<&mut PathBuf> {
        None
    }
}

impl<T: SingleValue> FlagValue for Option<T> {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        T::read(input)
    }

    fn over(&self, config: &Self) -> Self {
        self.as_ref().or(config.as_ref()).cloned()
    }

    fn paths(&mut self) -> Vec<&mut PathBuf> {
        self.iter_mut().filter_map(T::as_path).collect()
    }
}

impl<T: SingleValue + std::str::FromStr<Err: std::fmt::Display>> FlagValue for Vec<T> {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        parsed::list(input)
    }

    fn over(&self, config: &Self) -> Self {
        [&self[..], config].concat()
    }

    fn paths(&mut self) -> Vec<&mut PathBuf> {
        self.iter_mut().filter_map(T::as_path).collect()
    }
}

macro_rules! read_with {
    ($read:path: $($type:ty),*) => {$(
        impl SingleValue for $type {
            fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error> {
                $read(input)
            }
        }
    )*};
}

read_with!(Option::deserialize: bool, String, NonZeroU32, NonZeroUsize);
read_with!(parsed::optional: Span, GoalOrOff, ListenAddress);

impl SingleValue for PathBuf {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error> {
        Option::deserialize(input)
    }

    fn as_path(&mut self) -> Option<&mut PathBuf> {
        Some(self)
    }
}

/// The kinds of `--also`, which replace the config's. An empty list in a config names none.
impl SingleValue for Vec<Kind> {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error> {
        Ok(Some(parsed::names(input)?).filter(|kinds| !kinds.is_empty()))
    }
}

/// The steps of `--may`, which replace the config's, so that a flag never allows more than it says.
impl SingleValue for Vec<Step> {
    fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Self>, D::Error> {
        let lists: Vec<String> = parsed::list(input)?;
        let words = lists
            .iter()
            .flat_map(|list| list.split(','))
            .filter(|word| !word.trim().is_empty());
        let step = |word: &str| {
            let step = Step::from_name(word).filter(|step| Step::AGAINST_LIVE_JOBS.contains(step));
            step.ok_or_else(|| {
                Error::custom(format!("`{word}` is not one of collect, cancel, stop"))
            })
        };
        words.map(step).collect::<Result<_, _>>().map(Some)
    }
}
