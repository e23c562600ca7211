//! Reads every process out of `/proc`.

use super::proc_dir::{OUR_PROC_DIR, ProcDir, ProcStatus, vanished};
use crate::fs::stuck::is_stuck;
use crate::fs::{Mounts, Observed, Pulse, Stat, cause, proves_absence};
use crate::host::interface::ProcessTable;
use crate::host::{Handle, Link, Process};
use crate::model::{FileId, PidContext, ProcessId, Volume};
use rayon::prelude::*;
use std::io;
use std::path::{Path, PathBuf};

const PROC: &str = "/proc";
/// The inode that the kernel gives the first PID namespace.
const HOST_PID_NAMESPACE: &str = "pid:[4026531836]";

/// Reads processes. It holds what is known of our own, which each of them is compared with.
struct ProcessReader<'a> {
    boot: Option<u128>,
    our_program: Option<FileId>,
    our_mount_namespace: Option<PathBuf>,
    our_network_namespace: Option<PathBuf>,
    mounts: &'a Mounts,
    has_network_mounts: bool,
}

pub fn read_all(mounts: &Mounts, pulse: &Pulse) -> Result<ProcessTable, String> {
    let pids = ProcDir::open(Path::new(PROC)).and_then(|proc| proc.numbers("."));
    let in_words = |error| format!("{PROC}: {}", cause(error));
    let pids = pids.map_err(in_words)?;
    let reader = ProcessReader::new(mounts).map_err(in_words)?;
    let has_hidepid = has_hidepid(mounts);
    let read = pids.into_par_iter().map(|pid| {
        pulse.beat(0);
        match reader.process(pid) {
            Err(error) if vanished(&error) => Ok(None),
            // `hidepid=1` lists what it will not open. That is reported from the mount's options.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied && has_hidepid => {
                Ok(None)
            }
            other => other.map_err(|error| format!("{PROC}/{pid}: {}", cause(error))),
        }
    });
    let processes: Vec<_> = read
        .filter_map(Result::transpose)
        .collect::<Result<_, _>>()?;
    if processes.is_empty() {
        return Err(format!("{PROC} lists no process"));
    }
    // Whoever may inspect the first process is exempt from `hidepid`.
    let is_exempt = processes
        .iter()
        .any(|process| process.id.pid == 1 && process.is_readable);
    Ok(ProcessTable {
        processes,
        hides_some: has_hidepid && !is_exempt,
        is_namespaced: is_namespaced(),
        is_seen_by_root: rustix::process::geteuid().is_root(),
        // A stamp's maker is looked up under this boot id, so it must be the one in the processes' ids.
        pid_context: (reader.boot.map_or(Ok(None), pid_context)).map_err(in_words)?,
    })
}

pub fn read_one(pid: u32, mounts: &Mounts) -> Option<Process> {
    ProcessReader::new(mounts).ok()?.process(pid).ok()?
}

/// The kernel's boot id, or `None` where a container hides it.
pub fn boot() -> io::Result<Option<u128>> {
    let text = unless_hidden(std::fs::read_to_string("/proc/sys/kernel/random/boot_id"))?;
    Ok(text.and_then(|text| Some(uuid::Uuid::parse_str(text.trim()).ok()?.as_u128())))
}

/// Identifies the numbering in which our pids and start times are valid. Returns `None` if `/proc` belongs to
/// another PID namespace than we do, or does not say.
pub fn pid_context(boot: u128) -> io::Result<Option<PidContext>> {
    let Some(ours) = unless_hidden(ProcDir::open(Path::new(OUR_PROC_DIR)))? else {
        return Ok(None);
    };
    // This line has our pid in the namespace of `/proc`, and in each one below it. Old kernels lack it.
    let status = ours.optional_text("status")?;
    let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
    let is_our_own = pids.is_some_and(|pids| pids.split_whitespace().count() == 1);
    let Some(namespace) = our_link("ns/pid")?.filter(|_| is_our_own) else {
        return Ok(None);
    };
    let mut numbering = crc32fast::Hasher::new();
    numbering.update(namespace.as_os_str().as_encoded_bytes());
    let offsets = ours.optional_text("timens_offsets")?;
    let is_an_offset = |word: &&str| word.contains(|letter| ('1'..='9').contains(&letter));
    for offset in offsets.split_ascii_whitespace().filter(is_an_offset) {
        numbering.update(offset.as_bytes());
    }
    Ok(Some(PidContext {
        boot,
        numbering: numbering.finalize(),
    }))
}

/// Turns a read of something that is absent, or that we may not read, into `None`.
fn unless_hidden<T>(read: io::Result<T>) -> io::Result<Option<T>> {
    match read {
        Err(error) if is_a_refusal(&error) => Ok(None),
        other => Observed::from(other).unless_failed(),
    }
}

fn is_a_refusal(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::PermissionDenied
}

/// Whether `/proc` may hide processes. True also if the table lacks `/proc`, as one that could not be read
/// does.
fn has_hidepid(mounts: &Mounts) -> bool {
    let hides = |option: &str| {
        option
            .strip_prefix("hidepid=")
            .is_some_and(|level| !matches!(level, "0" | "off"))
    };
    mounts
        .at(Path::new(PROC))
        .is_none_or(|proc| proc.options.split(',').any(hides))
}

/// Whether we are in a PID namespace other than the host's.
fn is_namespaced() -> bool {
    let sees_kernel_threads =
        std::fs::read("/proc/2/stat").is_ok_and(|stat| stat.starts_with(b"2 (kthreadd) S 0 "));
    let is_the_hosts = |link: Option<PathBuf>| link == Some(HOST_PID_NAMESPACE.into());
    !sees_kernel_threads && !our_link("ns/pid").is_ok_and(is_the_hosts)
}

fn our_link(name: &str) -> io::Result<Option<PathBuf>> {
    unless_hidden(std::fs::read_link(Path::new(OUR_PROC_DIR).join(name)))
}

impl<'a> ProcessReader<'a> {
    fn new(mounts: &'a Mounts) -> io::Result<Self> {
        Ok(Self {
            boot: boot()?,
            our_program: Stat::of_target(&Path::new(OUR_PROC_DIR).join("exe"))
                .ok()
                .map(|stat| stat.id),
            our_mount_namespace: our_link("ns/mnt")?,
            our_network_namespace: our_link("ns/net")?,
            mounts,
            has_network_mounts: mounts.iter().any(|mount| mount.volume() == Volume::Network),
        })
    }

    /// Reads one process. Returns `None` for a kernel thread, and for a process that is on its way out.
    fn process(&self, pid: u32) -> io::Result<Option<Process>> {
        let path = Path::new(PROC).join(pid.to_string());
        let leader = ProcDir::open(&path)?;
        let status = leader.status("stat")?;
        let Some(dir) = live_thread(&leader, &path, &status)? else {
            return Ok(None);
        };
        let looked_up_at = leader.stat_through(".")?.ctime;
        let opened = if dir == path {
            leader
        } else {
            ProcDir::open(&dir)?
        };
        let mut process = Process {
            id: ProcessId {
                boot: self.boot.unwrap_or_default(),
                pid,
                started: status.started,
            },
            parent: status.parent,
            dir,
            looked_up_at: Some(looked_up_at),
            command: status.name.as_str().into(),
            uids: opened.uids()?,
            cgroup: opened.optional_text("cgroup")?,
            is_stopped: status.is_stopped,
            ..Process::default()
        };
        let private = match opened.strings("cmdline") {
            Ok(args) => {
                process.args = args;
                self.read_private(&opened, &mut process)
            }
            Err(error) if is_stuck(&error) => Err(error),
            Err(error) => return Err(error),
        };
        process.is_readable = private.is_ok();
        match private {
            Err(error) if is_stuck(&error) => process.is_stuck = true,
            // A refusal only marks the process as unreadable. After any other failure it may hold anything.
            Err(error) if !is_a_refusal(&error) && !vanished(&error) => return Err(error),
            Ok(()) | Err(_) => {}
        }
        // A process on its way out refuses much that it allowed a moment before.
        if !process.is_readable
            && status.threads == 1
            && opened.status("stat").is_ok_and(|now| now.is_exiting)
        {
            return Ok(None);
        }
        let is_libjvm = |path: &PathBuf| {
            path.file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"libjvm"))
        };
        process.is_jvm =
            process.runs_java() || process.mappings.iter().any(|(_, path)| is_libjvm(path));
        if process.is_jvm {
            process.uid_map = opened.uid_map()?;
            process.is_stopped |= is_frozen(&process.cgroup);
        }
        Ok(Some(process))
    }

    /// Reads what only its owner and root may see.
    fn read_private(&self, dir: &ProcDir, process: &mut Process) -> io::Result<()> {
        let mut failed_handle = None;
        let mut stat = |link: &str, path: &Path| {
            if self.has_network_mounts && self.mounts.volume_of(path) == Volume::Network {
                return None;
            }
            let stat = dir.stat_through(link).map_err(|error| {
                // What hangs or refuses root is on another filesystem than any orphan.
                if !proves_absence(&error) && !is_a_refusal(&error) && !is_stuck(&error) {
                    failed_handle = Some(format!("{}: {}", path.display(), cause(error)));
                }
            });
            stat.ok()
        };
        process.environment = dir.strings("environ")?;
        process.mappings = dir.mappings()?;
        process.cwd = dir.link("cwd")?.map(|path| Handle {
            link: Link::WorkingDir,
            stat: stat("cwd", &path),
            path,
        });
        process.mount_namespace = dir
            .link("ns/mnt")?
            .filter(|own| Some(own) != self.our_mount_namespace.as_ref());
        process.network_namespace = dir
            .link("ns/net")?
            .filter(|own| Some(own) != self.our_network_namespace.as_ref());
        let program = dir
            .link("exe")?
            .and_then(|path| stat("exe", &path))
            .map(|stat| stat.id);
        process.is_sparkdirs = program.is_some() && program == self.our_program;
        for number in dir.numbers("fd")? {
            let link = Link::Descriptor(number);
            let name = link.name();
            let Some(path) = dir.link(&name)? else {
                continue;
            };
            if path.is_absolute() {
                process.files.push(Handle {
                    link,
                    stat: stat(&name, &path),
                    path,
                });
            } else {
                process.sockets.extend(socket_inode(&path));
            }
        }
        process.failed_handle = failed_handle;
        Ok(())
    }
}

fn socket_inode(target: &Path) -> Option<u64> {
    target
        .to_str()?
        .strip_prefix("socket:[")?
        .strip_suffix(']')?
        .parse()
        .ok()
}

/// Whether one of these cgroups is frozen, as after `docker pause`. Its processes then look as if they slept.
/// In doubt it is frozen.
fn is_frozen(cgroups: &str) -> bool {
    let says = |file: String, line: &str| {
        let has_line = |text: String| text.lines().any(|found| found == line);
        unless_hidden(std::fs::read_to_string(file)).map_or(true, |text| text.is_some_and(has_line))
    };
    cgroups
        .lines()
        .filter_map(|line| line.split_once(':')?.1.split_once(':'))
        .any(|(controller, group)| match controller {
            "" => says(format!("/sys/fs/cgroup{group}/cgroup.events"), "frozen 1"),
            "freezer" => says(
                format!("/sys/fs/cgroup/freezer{group}/freezer.state"),
                "FROZEN",
            ),
            _ => false,
        })
}

/// Returns the directory in `/proc` of a live thread of the process, if it has one. A process whose first
/// thread has ended shows nothing under its own pid, though others run on.
fn live_thread(leader: &ProcDir, path: &Path, status: &ProcStatus) -> io::Result<Option<PathBuf>> {
    if status.is_kernel_thread || status.is_exiting && status.threads <= 1 {
        return Ok(None);
    }
    if !status.is_exiting {
        return Ok(Some(path.into()));
    }
    for id in leader.numbers("task")? {
        let thread = format!("task/{id}");
        let status = Observed::from(leader.status(&format!("{thread}/stat"))).unless_failed()?;
        if status.is_some_and(|status| !status.is_exiting) {
            return Ok(Some(path.join(thread)));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_mount_table_processes_may_be_hidden() {
        let process_dir = tempfile::tempdir().unwrap();
        assert!(has_hidepid(&Mounts::default()));
        let plain = "22 1 0:21 / /proc rw - proc proc rw\n";
        std::fs::write(process_dir.path().join("mountinfo"), plain).unwrap();
        assert!(!has_hidepid(&Mounts::read(process_dir.path()).unwrap()));
    }
}
