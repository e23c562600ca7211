//! Reads a settings file's values with the parsers that the same flags use.

use crate::named::Named;
use serde::de::{self, Deserializer, Error, SeqAccess, Visitor};
use std::fmt::{self, Display};
use std::str::FromStr;

/// A string, a number, or a list of them.
struct Words;

impl<'de> Visitor<'de> for Words {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text in quotes")
    }

    fn visit_str<E>(self, word: &str) -> Result<Self::Value, E> {
        Ok(vec![word.into()])
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(vec![number.to_string()])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect()
    }
}

fn each<'de, D: Deserializer<'de>, T, E: Display>(
    input: D,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<Vec<T>, D::Error> {
    input
        .deserialize_any(Words)?
        .iter()
        .map(|word| parse(word).map_err(Error::custom))
        .collect()
}

fn only<T, E: de::Error>(mut values: Vec<T>) -> Result<Option<T>, E> {
    if values.len() > 1 {
        Err(E::custom("expected one value, not a list"))
    } else {
        Ok(values.pop())
    }
}

pub fn list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    input: D,
) -> Result<Vec<T>, D::Error> {
    each(input, str::parse)
}

pub fn optional<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    only(list(input)?)
}

pub fn names<'de, D: Deserializer<'de>, T: Named>(input: D) -> Result<Vec<T>, D::Error> {
    each(input, |word| {
        T::from_name(word).ok_or_else(|| {
            let known: Vec<_> = T::ALL.iter().map(|value| value.name()).collect();
            format!("`{word}` is not one of {}", known.join(", "))
        })
    })
}

pub fn name<'de, D: Deserializer<'de>, T: Named>(input: D) -> Result<Option<T>, D::Error> {
    only(names(input)?)
}

/// A word that someone would type as the value of a switch.
pub fn yes_or_no(word: &str) -> Option<bool> {
    match &*word.to_lowercase() {
        "false" | "no" | "off" | "none" => Some(false),
        "true" | "yes" | "on" => Some(true),
        _ => None,
    }
}
