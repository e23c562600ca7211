//! Explains whatever was asked about: a path or an application.

use super::application;
use super::path::{directory_of, of_path};
use super::question::Question;
use super::removal_finding::Locator;
use super::subject::{self, Subject};
use crate::fs::stuck::is_stuck;
use crate::fs::{Links, cause};
use crate::model::Problem;
use crate::output::console::Console;
use crate::output::status::Status;
use crate::study::Round;
use anyhow::Result;
use std::io::Write;

pub fn explain(
    question: &Question,
    round: &Round,
    console: &mut Console<impl Write>,
) -> Result<Status> {
    if let Some(given) = &question.what
        && let Err(error) = round.host().stat(given, Links::Refuse)
        && is_stuck(&error)
    {
        console.warn_of(&[Problem::new(given, cause(error))])?;
        return Ok(Status::Partial);
    }
    match subject::identify(question, round)? {
        Subject::Application(word) => application::explain(&word, question, round, console),
        Subject::Path {
            path,
            searched,
            is_a_local_dir,
        } => {
            let path = Locator::new(&question.roots, round).locate(&path);
            let subject = if is_a_local_dir {
                &path
            } else {
                directory_of(&path, question, round)?
            };
            let near = Vec::from_iter(searched.into_iter().chain(question.roots.iter().cloned()));
            of_path(&path, subject, &near, question, round, console)
        }
    }
}
