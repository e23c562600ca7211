//! The other paths that lead to the directory which an `--exclude` pattern begins with.

use super::exclude::{Alias, without_last_slash};
use crate::fs::{Mounts, Observed};
use crate::host::{Host, Linux};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default)]
pub struct Spellings {
    pub aliases: Vec<Alias>,
    /// The whole pattern is a path that exists.
    pub exists: bool,
}

/// Turns a read of something that is absent or closed to us into `None`. Such a path leads to nothing that we
/// could delete.
fn if_reachable<T>(read: io::Result<T>) -> io::Result<Option<T>> {
    match read {
        Err(error) if error.kind() == ErrorKind::PermissionDenied && !Linux.is_privileged() => {
            Ok(None)
        }
        other => Observed::from(other).unless_failed(),
    }
}

/// The same directory through every mount that shows it, each under the name `spelled`.
pub fn through_mounts<'a>(
    real: &'a Path,
    spelled: &'a Path,
    mounts: &'a Mounts,
) -> impl Iterator<Item = Alias> + 'a {
    let paths = mounts
        .translate(real, mounts)
        .filter(move |path| path != real);
    paths.chain([real.into()]).map(|real| Alias {
        real,
        spelled: spelled.into(),
    })
}

impl Spellings {
    /// Finds the aliases of the part of `pattern` that is a path, and if a wildcard follows, of the links in
    /// that directory. It fails if any of them might lead somewhere, and could not be followed.
    pub fn of(pattern: &str, base: &Path) -> io::Result<Self> {
        let (host, pattern): (&dyn Host, _) = (&Linux, Path::new(without_last_slash(pattern)));
        let mounts = host.read_mounts(None).unless_failed()?.unwrap_or_default();
        let resolve = |spelled: &Path| if_reachable(host.real_path(&base.join(spelled)));
        for start in pattern
            .ancestors()
            .filter(|start| !start.as_os_str().is_empty())
        {
            let Some(real) = resolve(start)? else {
                continue;
            };
            let mut aliases = Vec::from_iter(through_mounts(&real, start, &mounts));
            let exists = start == pattern;
            let links: Vec<PathBuf> = if exists {
                Vec::new()
            } else {
                if_reachable(host.children(&real, |_, kind| kind.is_symlink()))?.unwrap_or_default()
            };
            for name in links.iter().filter_map(|link| link.file_name()) {
                let spelled = start.join(name);
                if may_lead_through(pattern, &spelled) {
                    let real = resolve(&spelled)?;
                    aliases.extend(
                        real.iter()
                            .flat_map(|real| through_mounts(real, &spelled, &mounts)),
                    );
                }
            }
            return Ok(Self { aliases, exists });
        }
        Ok(Self::default())
    }
}

/// Whether the pattern can match `link` or something below it. Another link's state is not this pattern's concern.
fn may_lead_through(pattern: &Path, link: &Path) -> bool {
    let pattern = pattern.to_string_lossy();
    let literal = pattern
        .split(['*', '?', '[', '{', '\\'])
        .next()
        .unwrap_or_default();
    link.to_string_lossy().starts_with(literal)
}
