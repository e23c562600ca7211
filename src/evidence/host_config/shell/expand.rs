//! Expands a word of a script, where that takes only variables and quotes.

use super::split::unit_length;

/// The most bytes in a value. There must be a limit, since a variable that is built from itself can double
/// with each line.
const LONGEST_VALUE: usize = 16 << 10;
const DEEPEST_DEFAULT: usize = 16;

pub enum Variable<'a> {
    Is(&'a str),
    /// The script does not set it. Whoever runs the script may.
    NotSet,
    /// The script sets it to something that only a real shell could work out.
    Unresolved,
}

pub struct Expander<'a> {
    pub variable: &'a dyn Fn(&str) -> Variable<'a>,
    /// Whether a variable that is not set counts as empty. It does under cron, which passes on next to no
    /// variables.
    pub has_bare_environment: bool,
}

/// A stretch of text, and whether blanks in it separate words.
type Piece = (String, bool);

pub fn is_name(text: &str) -> bool {
    name_length(text) == text.len() && !text.is_empty()
}

fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(text.len())
}

impl Expander<'_> {
    /// Expands `word` as on the right of an assignment. `None` if only a real shell could.
    pub fn text(&self, word: &str) -> Option<String> {
        let pieces = self.pieces(word, false, 0)?;
        Some(pieces.into_iter().map(|(text, _)| text).collect())
    }

    /// Expands `word` as an argument, which an unquoted variable can turn into none or several.
    pub fn fields(&self, word: &str) -> Option<Vec<String>> {
        let mut fields: Vec<Option<String>> = vec![None];
        for (text, is_split) in self.pieces(word, false, 0)? {
            let is_blank = |c: char| is_split && c.is_ascii_whitespace();
            for (position, part) in text.split(is_blank).enumerate() {
                if position > 0 {
                    fields.push(None);
                }
                if !is_split || !part.is_empty() {
                    fields.last_mut()?.get_or_insert_default().push_str(part);
                }
            }
        }
        Some(fields.into_iter().flatten().collect())
    }

    fn pieces(&self, mut word: &str, is_quoted: bool, depth: usize) -> Option<Vec<Piece>> {
        if depth > DEEPEST_DEFAULT
            || word.len() > LONGEST_VALUE
            || (word.starts_with('~') && !is_quoted)
        {
            return None;
        }
        let (mut pieces, mut size) = (Vec::new(), 0);
        while !word.is_empty() {
            let length = match word.as_bytes() {
                [b'\'', ..] if is_quoted => 1,
                [b'$', next, ..] if !matches!(next, b'{' | b'(') => 1 + name_length(&word[1..]),
                _ => unit_length(word),
            };
            let (unit, rest) = word.split_at(length);
            for piece in self.unit(unit, is_quoted, depth)? {
                size += piece.0.len();
                pieces.push(piece);
            }
            if size > LONGEST_VALUE {
                return None;
            }
            word = rest;
        }
        Some(pieces)
    }

    fn unit(&self, unit: &str, is_quoted: bool, depth: usize) -> Option<Vec<Piece>> {
        let literal = |text: &str| Some(vec![(text.to_owned(), false)]);
        match unit.as_bytes() {
            b"\\\n" => Some(Vec::new()),
            [b'\\', escaped, ..] if !is_quoted || b"$`\"\\".contains(escaped) => {
                literal(&unit[1..])
            }
            [b'\'', ..] if !is_quoted => literal(unit[1..].strip_suffix('\'')?),
            [b'"', ..] => {
                let inside = self.pieces(unit[1..].strip_suffix('"')?, true, depth + 1)?;
                literal(&inside.into_iter().map(|(text, _)| text).collect::<String>())
            }
            [b'`', ..] | [b'$', b'(', ..] => None,
            [b'$', b'{', ..] => self.parameter(unit[2..].strip_suffix('}')?, is_quoted, depth),
            [b'$', ..] => self.parameter(&unit[1..], is_quoted, depth),
            _ => literal(unit),
        }
    }

    /// Expands `NAME`, `NAME:-default`, `NAME-default`, or the same with `=`.
    fn parameter(&self, text: &str, is_quoted: bool, depth: usize) -> Option<Vec<Piece>> {
        let (name, operation) = text.split_at(name_length(text));
        let replaces_empty = operation.starts_with(':');
        let default = operation
            .strip_prefix(':')
            .unwrap_or(operation)
            .strip_prefix(['-', '=']);
        if name.is_empty() || (default.is_none() && !operation.is_empty()) {
            return None;
        }
        let value = match ((self.variable)(name), default) {
            (Variable::Unresolved, _) => return None,
            (Variable::Is(""), Some(default)) if replaces_empty => {
                return self.pieces(default, is_quoted, depth + 1);
            }
            (Variable::NotSet, Some(default)) => return self.pieces(default, is_quoted, depth + 1),
            (Variable::Is(value), _) => value,
            (Variable::NotSet, None) if self.has_bare_environment => "",
            (Variable::NotSet, None) => return None,
        };
        Some(vec![(value.into(), !is_quoted)])
    }
}
