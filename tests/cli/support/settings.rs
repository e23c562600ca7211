//! Spark's and Hadoop's settings, which a scan finds through a variable.

use crate::support::site::*;
use std::path::{Path, PathBuf};

/// The verdict on `dir` from a scan that has `variable` set.
pub fn verdict_with(site: &Site, dir: &Path, variable: (&str, &Path), args: &[&str]) -> String {
    let mut scan =
        site.command(&[&["scan", "--json", "--min-age=0", text(&site.root)], args].concat());
    verdict_in(
        &Done::from(scan.env(variable.0, variable.1).output().unwrap()).json(),
        dir,
    )
}

/// Writes a `yarn-site.xml` with one property, and returns its folder.
pub fn yarn_site(site: &Site, key: &str, value: &str) -> PathBuf {
    let property = format!(
        "<configuration><property><name>{key}</name><value>{value}</value></property></configuration>"
    );
    write(site.outside.join("hadoop/yarn-site.xml"), property);
    site.outside.join("hadoop")
}
