//! The two things that a question can come to: a reason to keep, or one part of a proof.

use super::rule::Rule;
use crate::model::{Blocker, Code, ProcessId, Reason, Verdict};
use crate::named::Named;
use std::path::Path;
use std::sync::Arc;

/// A reason to keep a directory: a hold, which was observed, or a doubt, which is a missing proof.
pub struct Keep {
    pub verdict: Verdict,
    pub reason: Reason,
    /// The live process that the directory belongs to.
    pub process: Option<ProcessId>,
    pub blocker: Option<Arc<Blocker>>,
}

/// What was observed that answers one question in favour of deleting.
pub struct Ground(pub Reason);

/// The outcome of one question: a ground for deleting, or a reason to keep.
pub type Answer = Result<Ground, Keep>;

impl Keep {
    pub fn new(verdict: Verdict, code: Code, message: String, remedy: &str) -> Self {
        Self {
            verdict,
            reason: Reason {
                code,
                message,
                rules: Vec::new(),
                remedy: Some(remedy.into()),
            },
            process: None,
            blocker: None,
        }
    }

    pub fn in_use(process: ProcessId, code: Code, message: String) -> Self {
        let remedy = format!("it is judged anew once pid {process} ends");
        Self {
            process: Some(process),
            ..Self::new(Verdict::InUse, code, message, &remedy)
        }
    }

    /// Makes an `unknown`, whose message always says what is missing and what would supply it.
    pub fn unknown(code: Code, cause: impl AsRef<str>, remedy: &str) -> Self {
        Self::new(
            Verdict::Unknown,
            code,
            format!("{}; {remedy}", cause.as_ref()),
            remedy,
        )
    }

    /// Keeps a directory that only `rule`, which is switched off, would have freed.
    pub fn without(rule: Rule, code: Code) -> Self {
        Self::unknown(
            code,
            format!("the rule {rule} is switched off"),
            "unset SPARKDIRS_WITHOUT_RULE",
        )
    }

    /// Marks a doubt that falls on many directories, and lasts until someone acts.
    /// `cause` must read the same for each of them.
    pub fn blocked_by(self, cause: String, source: Option<&Path>) -> Self {
        let source = source.map(Into::into);
        Self {
            blocker: Some(Blocker { cause, source }.into()),
            ..self
        }
    }

    /// Like [`Self::blocked_by`], where the reason's own words name no directory.
    pub fn blocking(self, source: Option<&Path>) -> Self {
        let cause = self.reason.message.clone();
        self.blocked_by(cause, source)
    }
}

impl Ground {
    pub fn new(
        code: Code,
        rules: impl IntoIterator<Item = Rule>,
        message: impl Into<String>,
    ) -> Self {
        Self(Reason {
            code,
            message: message.into(),
            rules: rules.into_iter().map(Rule::name).collect(),
            remedy: None,
        })
    }
}
