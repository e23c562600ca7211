//! A pattern for an application's id or name.

use super::resemblance::NameWords;
use crate::inventory::ELLIPSIS;
use crate::spark::ids::AppId;
use crate::study::owners::Owner;
use globset::{GlobBuilder, GlobMatcher};

pub const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Clone, Debug)]
pub struct AppPattern {
    text: String,
    /// The compiled pattern. `None` if the text is no valid pattern, and so stands only for itself.
    glob: Option<GlobMatcher>,
    /// Whether the end of an id is enough to match, as it is for `--app`.
    takes_an_ids_end: bool,
}

/// Spells `text` as Spark does when it names a pod after its application: without capitals or punctuation.
fn as_in_a_pods_name(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"*?".contains(letter));
    Vec::from_iter(words.filter(|word| !word.is_empty()))
        .join("-")
        .to_lowercase()
}

impl AppPattern {
    pub fn of_exclusion(text: &str) -> Self {
        let glob = GlobBuilder::new(&text.trim().replace(ELLIPSIS, "*"))
            .case_insensitive(true)
            .build();
        Self {
            text: text.into(),
            glob: glob.ok().map(|glob| glob.compile_matcher()),
            takes_an_ids_end: false,
        }
    }

    /// The patterns that one `--keep-app` stands for: each part between commas, and also the whole text.
    /// `--app` takes commas, and a name may hold one, so both readings count.
    pub fn all_of_keep_app(text: &str) -> Vec<Self> {
        let mut readings = Vec::from_iter(
            text.split(',')
                .map(str::trim)
                .filter(|part| !part.is_empty()),
        );
        if readings.len() > 1 {
            readings.push(text);
        }
        let pattern = |text| Self {
            takes_an_ids_end: true,
            ..Self::of_exclusion(text)
        };
        readings.into_iter().map(pattern).collect()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn matches_text(&self, text: &str) -> bool {
        text == self.text || self.glob.as_ref().is_some_and(|glob| glob.is_match(text))
    }

    pub fn matches(&self, owner: &Owner) -> bool {
        let is_its_id =
            |id: &str| self.matches_text(id) || self.takes_an_ids_end && id.ends_with(&self.text);
        let is_its_pods_name = |name: &str| {
            let ours = Self::of_exclusion(&as_in_a_pods_name(&self.text));
            !self.text.contains('/') && ours.matches_text(name)
        };
        let is_its_name = |name: &str| {
            self.matches_text(name) || !owner.pods.is_empty() && is_its_pods_name(name)
        };
        owner.app_id.as_deref().is_some_and(is_its_id)
            || owner.label.name.as_deref().is_some_and(is_its_name)
    }

    /// The id or the name of `owner` that this pattern may be a typo for.
    pub fn near_label<'a>(&self, owner: &'a Owner) -> Option<&'a str> {
        let typed = NameWords::of(&self.text);
        let labels = [owner.app_id.as_deref(), owner.label.name.as_deref()];
        labels
            .into_iter()
            .flatten()
            .find(|label| typed.may_mean_the_application(&NameWords::of(label)))
    }

    /// Whether what is not known of `owner` could be what this pattern names.
    pub fn could_match(&self, owner: &Owner) -> bool {
        let is_surely_an_id = AppId::from(self.text.trim()).issuer().is_some();
        let has_wildcard = self.text.contains(WILDCARDS) || self.text.contains(ELLIPSIS);
        // Every id has a number.
        let may_be_an_id =
            has_wildcard || self.text.contains(|letter: char| letter.is_ascii_digit());
        owner.app_id.is_none() && may_be_an_id || owner.label.name.is_none() && !is_surely_an_id
    }
}
