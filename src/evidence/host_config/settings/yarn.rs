//! YARN's settings, from `core-site.xml` and `yarn-site.xml`.

use crate::host::{Host, Process, is_gone};
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

/// Hadoop's own defaults for the keys that we ask about.
const YARN_DEFAULTS: [(&str, &str); 4] = [
    ("hadoop.tmp.dir", "/tmp/hadoop-${user.name}"),
    (
        "yarn.nodemanager.local-dirs",
        "${hadoop.tmp.dir}/nm-local-dir",
    ),
    ("yarn.nodemanager.log-dirs", "${yarn.log.dir}/userlogs"),
    (
        "yarn.nodemanager.recovery.dir",
        "${hadoop.tmp.dir}/yarn-nm-recovery",
    ),
];

/// The most `${...}` that are expanded in one value. Hadoop gives up after as many.
const SUBSTITUTIONS: usize = 20;

pub struct YarnSettings<'a> {
    process: Option<&'a Process>,
    values: HashMap<String, String>,
    pub unreadable: Vec<(PathBuf, String)>,
}

impl<'a> YarnSettings<'a> {
    /// The settings in a folder's `core-site.xml` and `yarn-site.xml`, over Hadoop's defaults.
    pub fn in_dir(host: &dyn Host, conf_dir: &Path) -> Self {
        let mut settings = Self {
            process: None,
            values: YARN_DEFAULTS
                .map(|(key, value)| (key.into(), value.into()))
                .into(),
            unreadable: Vec::new(),
        };
        for file in ["core-site.xml", "yarn-site.xml"].map(|name| conf_dir.join(name)) {
            match host
                .read_text(&file)
                .and_then(|text| site_properties(&text).map_err(io::Error::other))
            {
                Ok(values) => settings.values.extend(values),
                Err(error) if is_gone(&error) => {}
                Err(error) => settings.unreadable.push((file, crate::fs::cause(error))),
            }
        }
        settings
    }

    /// The settings of a live daemon, from the config folder that its class path or its environment names.
    pub fn of(host: &dyn Host, process: &'a Process) -> Self {
        let classpath = process
            .option("-cp")
            .or(process.option("-classpath"))
            .or(process.variable("CLASSPATH"))
            .unwrap_or_default();
        let named = ["HADOOP_CONF_DIR", "YARN_CONF_DIR"]
            .into_iter()
            .filter_map(|name| process.variable(name));
        let mut dirs = classpath
            .split(':')
            .filter(|entry| !entry.ends_with(".jar") && !entry.ends_with('*'))
            .chain(named)
            .map(|dir| process.reach(dir));
        let conf_dir = dirs
            .find(|dir| host.may_exist(&dir.join("yarn-site.xml")))
            .unwrap_or(process.reach("/etc/hadoop/conf"));
        Self {
            process: Some(process),
            ..Self::in_dir(host, &conf_dir)
        }
    }

    /// The value with its `${...}` expanded, or `None` if one of them is not known.
    pub fn get(&self, key: &str) -> Option<String> {
        let mut value = self.values.get(key)?.clone();
        for _ in 0..=SUBSTITUTIONS {
            let Some(start) = value.rfind("${") else {
                return Some(value.trim().into());
            };
            let end = start + value[start..].find('}')?;
            let replacement = self.variable(&value[start + 2..end])?;
            value.replace_range(start..=end, &replacement);
        }
        None
    }

    fn variable(&self, name: &str) -> Option<String> {
        if let Some(name) = name.strip_prefix("env.") {
            let variable = |name: &str| {
                self.process.map_or_else(
                    || std::env::var(name).ok(),
                    |process| process.variable(name).map(Into::into),
                )
            };
            return match (name.split_once(":-"), name.split_once('-')) {
                (Some((name, default)), _) => variable(name)
                    .filter(|value| !value.is_empty())
                    .or(Some(default.into())),
                (None, Some((name, default))) => variable(name).or(Some(default.into())),
                (None, None) => variable(name),
            };
        }
        let user = || {
            self.process
                .filter(|_| name == "user.name")?
                .uids
                .first()
                .map(|uid| crate::fs::user_name(*uid))
        };
        self.process
            .and_then(|process| process.property(name))
            .map(Into::into)
            .or_else(user)
            .or_else(|| self.values.get(name).cloned())
    }

    /// The paths in a comma-separated setting, without any `file:` before them.
    pub fn dirs(&self, key: &str) -> Vec<PathBuf> {
        let list = self.get(key).unwrap_or_default();
        let dirs = list.split(',').map(str::trim).map(|dir| {
            dir.strip_prefix("file://")
                .or(dir.strip_prefix("file:"))
                .unwrap_or(dir)
        });
        dirs.filter(|dir| !dir.is_empty()).map(Into::into).collect()
    }
}

fn site_properties(xml: &str) -> Result<Vec<(String, String)>, String> {
    // Refuse deep nesting first, because the parser recurses. A site file is three levels deep.
    let mut depth = 0usize;
    for tag in xml
        .split('<')
        .skip(1)
        .filter_map(|rest| rest.split('>').next())
        .filter(|tag| !tag.starts_with(['!', '?']) && !tag.ends_with('/'))
    {
        depth = if tag.starts_with('/') {
            depth.saturating_sub(1)
        } else {
            depth + 1
        };
        if depth > 64 {
            return Err("nested deeper than the limit of 64 levels".into());
        }
    }
    let document =
        roxmltree::Document::parse(xml.trim_start()).map_err(|error| error.to_string())?;
    let properties = document
        .descendants()
        .filter(|node| node.has_tag_name("property"))
        .filter_map(|property| {
            let field = |name: &str| {
                let text = |child: roxmltree::Node| {
                    child
                        .children()
                        .filter(roxmltree::Node::is_text)
                        .filter_map(|part| part.text())
                        .collect::<String>()
                };
                property
                    .children()
                    .find(|child| child.has_tag_name(name))
                    .map(text)
                    .or(property.attribute(name).map(Into::into))
            };
            Some((field("name")?.trim().to_owned(), field("value")?))
        });
    Ok(properties.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_expand_as_in_hadoop() {
        let process = Process {
            args: vec!["java".into(), "-Dbase=/from-property".into()],
            ..Process::default()
        };
        let values = [
            ("base", "/from-file"),
            ("a", "${base}/x, file:///y"),
            ("b", "${env.UNSET:-${base}}/z"),
            ("loop", "${loop}"),
            ("c", "${nobody}"),
        ];
        let settings = YarnSettings {
            process: Some(&process),
            values: values.map(|(k, v)| (k.into(), v.into())).into(),
            unreadable: Vec::new(),
        };
        assert_eq!(
            settings.dirs("a"),
            [Path::new("/from-property/x"), Path::new("/y")]
        );
        assert_eq!(
            ["b", "loop", "c"].map(|key| settings.get(key)),
            [Some("/from-property/z".into()), None, None]
        );
    }
}
