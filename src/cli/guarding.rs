//! Turns the guard's flags and keys into its settings.

use super::flags::groups::Guarding;
use crate::guard::{GuardSettings, Step};
use crate::study::Round;
use crate::study::goal::Goal;
use crate::study::protection::AppPattern;
use anyhow::{Result, bail, ensure};

impl Guarding {
    /// The settings of these flags, which have been merged with the config. With `is_a_dry_run`, no step is taken.
    pub fn settings(
        &self,
        round: &Round,
        deletes: bool,
        is_a_dry_run: bool,
    ) -> Result<GuardSettings> {
        let floor = self.keep_free.and_then(|floor| floor.0);
        // An unset shell variable would otherwise spare nobody, and a forgotten unit make every job a culprit.
        ensure!(
            !self
                .spare
                .iter()
                .any(|text| text.trim_matches([' ', ',']).is_empty()),
            "--spare is empty"
        );
        if let Some(Goal::BareNumber(number)) = floor {
            bail!("--keep-free {number} needs a unit, as in 200G or 15%");
        }
        ensure!(
            floor != Some(Goal::Percent(100.0)),
            "--keep-free 100% would make any job that writes a culprit"
        );
        let app_limit = match self.app_limit.and_then(|limit| limit.0) {
            None => None,
            Some(Goal::Bytes(bytes @ 1..)) => Some(bytes),
            Some(_) => bail!("--app-limit is a size with a unit, such as 500G, or `off`"),
        };
        let mut may = self
            .may
            .clone()
            .filter(|_| !is_a_dry_run)
            .unwrap_or_default();
        let has_a_trigger = self.keep_free.is_some() || self.app_limit.is_some();
        let needs_a_trigger =
            self.may.as_ref().is_some_and(|may| !may.is_empty()) || self.on_low_space.is_some();
        ensure!(
            has_a_trigger || !needs_a_trigger,
            "--may and --on-low-space need --keep-free or --app-limit"
        );
        may.extend(deletes.then_some(Step::Reclaim));
        // A job that is stopped removes its own scratch, so one whose scratch is to be kept is spared too.
        let spared = self
            .spare
            .iter()
            .flat_map(|text| AppPattern::all_of_keep_app(text));
        let protection = &round.settings.protection;
        Ok(GuardSettings {
            floor,
            may,
            app_limit,
            spared: spared.chain(protection.kept_apps.iter().cloned()).collect(),
            excluded: protection
                .exclusions
                .iter()
                .map(|exclusion| exclusion.as_an_app.clone())
                .collect(),
            hook: self
                .on_low_space
                .clone()
                .filter(|command| !is_a_dry_run && !command.trim().is_empty()),
        })
    }
}
