//! Tells whether a name resembles a pattern that matches nothing. What it resembles is kept, since a typo
//! must cost no data.

/// The fewest bytes in a pattern that is tested for a typo. Shorter words differ by one letter too easily.
const SHORTEST_TYPO: usize = 4;
/// The most words in a pattern, and the most bytes that are tested for a typo. No name is longer, and
/// comparing takes the square of the length.
const LONGEST: usize = 255;

/// Text without its case, its punctuation, its wildcards and the zeros that pad its numbers.
#[derive(Clone, Debug)]
pub struct NameWords(Vec<String>);

impl NameWords {
    pub fn of(text: &str) -> Self {
        let words = text.split(|letter: char| !letter.is_alphanumeric());
        let words = words.filter(|word| !word.is_empty()).take(LONGEST);
        Self(
            words
                .map(|word| word.trim_start_matches('0').to_lowercase())
                .collect(),
        )
    }

    /// The last name of each path in a pattern, which may be several that were written as one.
    pub fn of_last_names(pattern: &str) -> Vec<Self> {
        let last_name = |path: &str| {
            path.rsplit('/')
                .map(Self::of)
                .find(|name| !name.0.is_empty())
        };
        pattern
            .split([' ', '|', ','])
            .filter_map(last_name)
            .collect()
    }

    fn contains(&self, part: &Self) -> bool {
        !part.0.is_empty() && self.0.windows(part.0.len()).any(|run| run == part.0)
    }

    /// Whether the two are at most one edit apart. Two names that differ only in a number are two things, and
    /// no typo.
    fn is_a_typo_of(&self, other: &Self) -> bool {
        let (own, others) = (self.0.concat(), other.0.concat());
        let letters = |text: &str| text.replace(|letter: char| letter.is_ascii_digit(), "");
        (SHORTEST_TYPO..=LONGEST).contains(&own.len())
            && own.len().abs_diff(others.len()) <= 4
            && (own == others || letters(&own) != letters(&others))
            && strsim::osa_distance(&own, &others) <= 1
    }

    /// Whether this pattern's words occur in `name`, or are a typo of it.
    pub fn may_mean_the_folder(&self, name: &Self) -> bool {
        name.contains(self) || self.is_a_typo_of(name)
    }

    /// Like [`Self::may_mean_the_folder`], but the pattern may also hold more than the name, such as a second
    /// one.
    pub fn may_mean_the_application(&self, name: &Self) -> bool {
        self.may_mean_the_folder(name) || self.contains(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_resembles_its_application_and_a_neighbours_number_does_not() {
        let resembles =
            |typed, name| NameWords::of(typed).may_mean_the_application(&NameWords::of(name));
        for typed in [
            "nightly_etl",
            "NightlyETL",
            "nightly-elt",
            "nightly",
            "nightly-.*",
            "nightly-etl|x",
        ] {
            assert!(resembles(typed, "nightly-etl"), "{typed}");
        }
        for typed in ["nightly-ml", "night", "*", ""] {
            assert!(!resembles(typed, "nightly-etl"), "{typed}");
        }
        let id = "app-20260101000000-0007";
        assert!(
            resembles("app-20260101000000-007", id) && resembles("app-20260101000000-0007/0", id)
        );
        assert!(!resembles("app-20260101000000-0008", id));
    }
}
