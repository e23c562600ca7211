//! Asks a driver to collect garbage, in HotSpot's attach protocol, as `jcmd PID GC.run` does.
//!
//! The JVM opens a socket in its own `/tmp` when it gets SIGQUIT and finds a certain file there. That signal ends any
//! process that does not expect it, and the job controls that folder, so both are checked first.

use super::signals;
use crate::fs::{Links, cause};
use crate::host::{FileReader, Host, Linux, Process};
use crate::model::Jvm;
use crate::spark::jvm::ThreadKind;
use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::fd::{AsRawFd, OwnedFd};
use rustix::fs::{
    AtFlags, FileType, Gid, Mode, OFlags, ResolveFlags, Uid, openat, openat2, unlinkat,
};
use rustix::io::Errno;
use rustix::process::Signal;
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

/// The protocol's version, the command, and its three arguments.
const REQUEST: &[u8] = b"1\0jcmd\0GC.run\0\0\0";
const WAIT_FOR_THE_SOCKET: Duration = Duration::from_secs(3);
const WAIT_FOR_THE_COLLECTION: Duration = Duration::from_secs(120);
/// The counter in `hsperfdata` whose value begins with 0 if attaching is turned off.
const ATTACH_IS_OFF: &[u8] = b"sun.rt.jvmCapabilities\x000";
const LARGEST_PERF_DATA: u64 = 2 << 20;

struct Target {
    process: Process,
    uid: Uid,
    gid: Gid,
    /// Its pid in its own namespace, by which it names its files.
    own_pid: u32,
    handles_quit: bool,
    tmp: OwnedFd,
}

/// Returns when the collection is over.
pub fn collect_garbage(driver: &Jvm) -> Result<()> {
    let target = Target::of(driver)?;
    // The ids are changed for one thread, which then ends.
    let connected = std::thread::scope(|threads| {
        let thread =
            std::thread::Builder::new().spawn_scoped(threads, || target.connect_as_its_user())?;
        thread
            .join()
            .unwrap_or_else(|_| Err(anyhow!("attaching failed")))
    });
    let mut socket = connected?;
    let peer = rustix::net::sockopt::socket_peercred(&socket)?;
    ensure!(
        peer.pid.as_raw_pid() as u32 == driver.id.pid,
        "another process listens on its attach socket"
    );
    socket.set_read_timeout(Some(WAIT_FOR_THE_COLLECTION))?;
    let mut status = [0; 2];
    let answered = socket
        .write_all(REQUEST)
        .and_then(|()| socket.read_exact(&mut status));
    answered.map_err(|error| anyhow!("its JVM gave no answer: {}", cause(error)))?;
    ensure!(status == *b"0\n", "its JVM refused to collect");
    Ok(())
}

impl Target {
    fn of(driver: &Jvm) -> Result<Self> {
        let (pid, has_ended) = (driver.id.pid, "its driver has ended");
        let process = Linux.process(pid).context(has_ended)?;
        let threads = Linux.threads_of(pid).threads;
        let has_thread = |kind| {
            threads
                .iter()
                .any(|thread| ThreadKind::of_name(&thread.name) == Some(kind))
        };
        let has_libjvm = process
            .mappings
            .iter()
            .any(|(_, path)| path.to_string_lossy().contains("/libjvm.so"));
        ensure!(
            has_libjvm && has_thread(ThreadKind::Vm),
            "pid {pid} is no HotSpot JVM"
        );
        ensure!(
            has_thread(ThreadKind::Scheduler),
            "pid {pid} runs no Spark context"
        );
        ensure!(!process.is_stopped, "pid {pid} is stopped");
        ensure!(
            !driver.setup.refuses_jcmd && !says_attach_is_off(&process),
            "pid {pid} has attaching turned off"
        );

        let status = std::fs::read(process.dir.join("status")).context(has_ended)?;
        let status = String::from_utf8_lossy(&status);
        let fields = |name: &str| {
            let line = status.lines().find_map(|line| line.strip_prefix(name));
            line.unwrap_or_default().split_whitespace()
        };
        let effective = |name| {
            fields(name)
                .nth(1)
                .and_then(|id| id.parse().ok())
                .context("its ids cannot be read")
        };
        let has_quit = |name| {
            let mask = fields(name)
                .next()
                .and_then(|mask| u64::from_str_radix(mask, 16).ok());
            mask.is_some_and(|mask| mask & 1 << (Signal::QUIT.as_raw() - 1) != 0)
        };
        let folder = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let tmp = rustix::fs::open(process.dir.join("root"), folder, Mode::empty())
            .and_then(|root| openat2(root, "tmp", folder, Mode::empty(), ResolveFlags::IN_ROOT));
        let target = Self {
            uid: Uid::from_raw(effective("Uid:")?),
            gid: Gid::from_raw(effective("Gid:")?),
            own_pid: fields("NSpid:")
                .last()
                .and_then(|pid| pid.parse().ok())
                .unwrap_or(pid),
            handles_quit: has_quit("SigCgt:") && !has_quit("SigIgn:"),
            tmp: tmp.map_err(|error| anyhow!("its /tmp cannot be opened: {}", cause(error)))?,
            process,
        };
        // All of this was read of the driver only if that has its pid still.
        ensure!(!signals::has_ended(driver.id), has_ended);
        Ok(target)
    }

    fn connect_as_its_user(&self) -> Result<UnixStream> {
        // The real ids stay ours, or that user could signal us meanwhile.
        set_thread_groups(&[])
            .and_then(|()| set_thread_res_gid(None, self.gid, None))
            .and_then(|()| set_thread_res_uid(None, self.uid, None))
            .map_err(|_| anyhow!("taking its user's ids needs CAP_SETUID and CAP_SETGID"))?;
        if let Some(socket) = self.connect()? {
            return Ok(socket);
        }
        ensure!(
            self.handles_quit,
            "SIGQUIT would end pid {}, as it does a JVM with -Xrs",
            self.process.id
        );
        let request = format!(".attach_pid{}", self.own_pid);
        let flags = OFlags::CREATE | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        openat(&self.tmp, &request, flags, Mode::from_raw_mode(0o600))
            .map_err(|error| anyhow!("no file can be made in its /tmp: {}", cause(error)))?;
        let socket =
            signals::send(self.process.id, Signal::QUIT).and_then(|()| self.wait_for_the_socket());
        unlinkat(&self.tmp, &request, AtFlags::empty()).ok();
        socket
    }

    fn wait_for_the_socket(&self) -> Result<UnixStream> {
        let start = Instant::now();
        while start.elapsed() < WAIT_FOR_THE_SOCKET {
            if let Some(socket) = self.connect()? {
                return Ok(socket);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        bail!("its JVM opened no attach socket; its /tmp may be full")
    }

    /// `None` if nothing listens there yet.
    fn connect(&self) -> Result<Option<UnixStream>> {
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let file = match openat(
            &self.tmp,
            format!(".java_pid{}", self.own_pid),
            flags,
            Mode::empty(),
        ) {
            Err(Errno::NOENT) => return Ok(None),
            opened => opened?,
        };
        let stat = rustix::fs::fstat(&file)?;
        let is_its_socket = FileType::from_raw_mode(stat.st_mode) == FileType::Socket
            && stat.st_uid == self.uid.as_raw();
        ensure!(
            is_its_socket,
            "something else has the name of its attach socket"
        );
        // A socket that refuses was left by an earlier JVM with this pid, and this one will replace it.
        Ok(UnixStream::connect(format!("/proc/self/fd/{}", file.as_raw_fd())).ok())
    }
}

/// Whether its own counters say so. An option in a file turns attaching off too, and SIGQUIT then dumps every thread
/// into the job's output.
fn says_attach_is_off(process: &Process) -> bool {
    let mut mapped = process
        .mappings
        .iter()
        .filter(|(_, path)| path.to_string_lossy().contains("/hsperfdata_"));
    mapped.any(|(_, path)| {
        let mut counters = Vec::new();
        if let Ok((file, _)) = Linux.open(&process.reach(path), Links::Refuse) {
            FileReader::new(&*file)
                .take(LARGEST_PERF_DATA)
                .read_to_end(&mut counters)
                .ok();
        }
        memchr::memmem::find(&counters, ATTACH_IS_OFF).is_some()
    })
}
