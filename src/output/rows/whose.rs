//! The application that a row belongs to.

use crate::study::owners::Owner;
use serde::Serialize;

/// The application that something belongs to.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AppIdentity<'a> {
    pub app_id: Option<&'a str>,
    pub app_name: Option<&'a str>,
    /// Who submitted the application.
    pub submitter: Option<&'a str>,
    /// The script, notebook, jar or main class of its driver, if that is alive on this host.
    pub command: Option<&'a str>,
}

impl<'a> From<&'a Owner> for AppIdentity<'a> {
    fn from(owner: &'a Owner) -> Self {
        Self {
            app_id: owner.app_id.as_deref(),
            app_name: owner.label.name.as_deref(),
            submitter: owner.label.submitter.as_deref(),
            command: owner.driver.as_ref().map(|driver| &*driver.command),
        }
    }
}
