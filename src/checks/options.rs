//! What a check is asked to look at and to assert.

use super::files::Files;
use super::rules::Rules;
use crate::model::Policy;
use crate::study::Settings;
use std::path::PathBuf;
use std::time::Duration;

pub struct Options {
    pub paths: Vec<PathBuf>,
    pub rules: Rules,
    pub files: Files,
}

/// A leak is a leak at any age.
pub fn at_any_age(settings: &Settings) -> Settings {
    Settings {
        policy: Policy {
            min_age: Duration::ZERO,
            ..settings.policy
        },
        ..settings.clone()
    }
}
