//! What reading a script finds out.

use std::collections::HashMap;
use std::path::PathBuf;

/// Who starts a script, which says what it inherits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Starter {
    Cron,
    Spark,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptLine {
    pub file: PathBuf,
    pub number: usize,
}

/// One value that a variable may have, and the line that sets it.
#[derive(Debug)]
pub struct AssignedValue {
    /// The value. `None` if only a real shell could work it out.
    pub text: Option<String>,
    pub line: ScriptLine,
}

/// A command that may run.
#[derive(Debug)]
pub struct Invocation {
    /// Its expanded words. An error holds, as it was written, a word that only a real shell could expand.
    pub words: Vec<Result<String, String>>,
    pub line: ScriptLine,
}

/// What a script may do: the values of its variables, and the commands that it runs.
#[derive(Default)]
pub struct Script {
    pub(super) variables: HashMap<String, Vec<AssignedValue>>,
    /// The commands that may run. They are kept only for a cron job.
    pub invocations: Vec<Invocation>,
    /// The lines that read in a file which we could not read.
    pub unread: Vec<ScriptLine>,
}

impl Script {
    /// The values that a variable may have at the end.
    pub fn values(&self, name: &str) -> &[AssignedValue] {
        self.variables.get(name).map_or(&[], Vec::as_slice)
    }
}
