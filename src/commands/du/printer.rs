//! Prints lines as GNU du does, with sizes always rounded up.

use crate::model::printable;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;

pub struct Printer {
    pub unit: Unit,
    /// Whether to escape control characters in names. Scripts need GNU du's exact bytes, but a terminal would
    /// act on them.
    pub escapes: bool,
}

impl Printer {
    pub fn line(&self, out: &mut dyn Write, amount: u64, name: &OsStr) -> io::Result<()> {
        write!(out, "{}\t", self.unit.show(amount))?;
        if self.escapes {
            out.write_all(printable(name).as_bytes())
        } else {
            out.write_all(name.as_bytes())
        }?;
        writeln!(out)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    One,
    Kibibytes,
    Human,
}

impl Unit {
    pub fn show(self, amount: u64) -> String {
        match self {
            Self::Kibibytes => amount.div_ceil(1024).to_string(),
            Self::Human if amount >= 1024 => human(amount.into()),
            _ => amount.to_string(),
        }
    }
}

fn human(amount: u128) -> String {
    let units = "KMGTPE"
        .chars()
        .zip((1..).map(|power| 1u128 << (10 * power)));
    let shown = units
        .filter(|(_, unit)| amount.div_ceil(*unit) < 1024)
        .map(|(letter, unit)| match (amount * 10).div_ceil(unit) {
            tenths @ ..100 => format!("{}.{}{letter}", tenths / 10, tenths % 10),
            _ => format!("{}{letter}", amount.div_ceil(unit)),
        });
    shown.take(1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_round_up_with_one_decimal_below_ten() {
        let sizes = [
            0,
            1023,
            1024,
            1025,
            10_137,
            10_138,
            10_241,
            1_047_552,
            1_047_553,
            u64::MAX,
        ];
        let shown = [
            "0", "1023", "1.0K", "1.1K", "9.9K", "10K", "11K", "1023K", "1.0M", "16E",
        ];
        assert_eq!(sizes.map(|size| Unit::Human.show(size)), shown);
    }
}
