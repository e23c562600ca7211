//! Shows a world on a fake host, as `/proc` and the disks would show it.

use super::world::{HOST, Pid, Proc, ProcState, ProcessHiding, World, mount};
use crate::fs::{Links, Mount, Mounts};
use crate::host::fake::{Body, Fake, FakeProcess, Tree};
use crate::host::{Handle, Link, Listener, Process, Thread, ThreadList};
use crate::model::{IdRange, ProcessId, Time};
use std::time::Duration;

const USER_NAMESPACE: IdRange = IdRange {
    inside: 0,
    outside: 100_000,
    count: 65_536,
};

pub fn of(world: &World) -> Fake {
    let mut files = world.files.clone();
    let is_visible = |pid: &Pid| {
        world.is_alive(*pid) && (world.process_hiding.is_none() || pid.is_multiple_of(3))
    };
    let processes = (0..world.processes.len())
        .filter(is_visible)
        .map(|pid| show(pid, &world.processes[pid], &mut files))
        .collect();
    for path in &world.unreadable {
        files
            .get_mut(path)
            .into_iter()
            .for_each(|node| node.is_unreadable = true);
    }
    Fake {
        now: world.wall_time(world.uptime),
        boot_time: world.wall_time(0),
        name: HOST.into(),
        files,
        mounts: world.mounts.iter().cloned().collect(),
        processes,
        has_hidepid: world.process_hiding == Some(ProcessHiding::Hidepid),
        is_namespaced: world.process_hiding == Some(ProcessHiding::PidNamespace),
        has_no_proc: world.process_hiding == Some(ProcessHiding::NoProc),
    }
}

/// The pid that the fake host shows for a process.
pub fn number(pid: Pid) -> u32 {
    pid as u32 + 100
}

fn in_ticks(uptime: u64) -> Duration {
    Duration::from_millis(uptime / 10 * 10)
}

/// A process as the fake host shows it. Its links in `/proc` are added to `files`.
pub fn show(pid: Pid, truth: &Proc, files: &mut Tree) -> FakeProcess {
    let quirks = truth.quirks;
    let uid = match (quirks.runs_as_root, quirks.in_user_namespace) {
        (true, _) => 0,
        (_, true) => USER_NAMESPACE.outside + truth.uid,
        _ => truth.uid,
    };
    let listeners: Vec<_> = truth
        .ports
        .iter()
        .map(|(port, _)| Listener {
            port: *port,
            socket: (pid as u64) << 16 | u64::from(*port),
        })
        .collect();
    let mut process = Process {
        id: ProcessId {
            boot: Fake::BOOT,
            pid: number(pid),
            started: in_ticks(truth.started),
        },
        parent: truth.parent.map_or(1, number),
        dir: format!("/proc/{}", number(pid)).into(),
        looked_up_at: Some(truth.looked_up_at),
        command: truth.args[0].as_str().into(),
        uids: vec![uid],
        uid_map: if quirks.in_user_namespace && uid != 0 {
            vec![USER_NAMESPACE]
        } else {
            Vec::new()
        },
        args: truth.args.clone(),
        cgroup: truth.cgroup.clone(),
        is_jvm: truth.args[0] == "java",
        is_stopped: truth.state == ProcState::Stopped,
        ..Process::default()
    };
    if !quirks.uninspectable {
        process.is_readable = true;
        process.environment = truth.environment.clone();
        process.sockets = listeners.iter().map(|listener| listener.socket).collect();
        process.network_namespace = quirks.own_network.then(|| format!("net:[{pid}]").into());
        process.mount_namespace = truth.volume.as_ref().map(|_| format!("mnt:[{pid}]").into());
        show_handles(truth, &mut process, files);
    }
    FakeProcess {
        threads: threads(pid, truth),
        mounts: truth
            .volume
            .as_ref()
            .map(|volume| mounts_of_pod(pid, volume)),
        process,
        listeners,
    }
}

/// The mounts of a pod's container. Kubelet mounts a file of its own into each, by which a pod is known.
fn mounts_of_pod(pid: Pid, (on_host, in_pod): &(String, String)) -> Mounts {
    let of_host = |source: String, point: &str| Mount {
        root: source.into(),
        point: point.into(),
        ..mount("/", "ext4", "rw")
    };
    let uid = uuid::Uuid::from_u128(pid as u128);
    let layer = Mount {
        device: format!("layer{pid}"),
        ..mount("/", "overlay", "rw")
    };
    let termination_log = format!("/var/lib/kubelet/pods/{uid}/containers/spark/0");
    Mounts::from_iter([
        layer,
        of_host(termination_log, "/dev/termination-log"),
        of_host(on_host.clone(), in_pod),
    ])
}

fn show_handles(truth: &Proc, process: &mut Process, files: &mut Tree) {
    let dir = process.dir.to_string_lossy().into_owned();
    let (inside, outside) = match &truth.volume {
        Some((on_host, in_pod)) => (in_pod.as_str(), on_host.as_str()),
        None => ("", "/"),
    };
    files.make(
        &format!("{dir}/root{inside}"),
        Body::Link(outside.into()),
        0,
        Time(0),
    );
    let mut handle = |link: Link, path: &String| {
        let (node, real) = files.find(path, Links::Follow).ok()?;
        let stat = Some(node.stat);
        files.make(
            &format!("{dir}/{}", link.name()),
            Body::Link(real.clone()),
            0,
            Time(0),
        );
        let seen_as = match (&truth.cwd, &truth.cwd_alias) {
            (Some(cwd), Some(alias)) => real.replace(cwd, alias),
            _ => real,
        };
        Some(Handle {
            link,
            path: seen_as.into(),
            stat,
        })
    };
    process.cwd = truth
        .cwd
        .as_ref()
        .and_then(|cwd| handle(Link::WorkingDir, cwd));
    process.files.extend(
        truth
            .log
            .as_ref()
            .and_then(|log| handle(Link::Descriptor(2), log)),
    );
    process.files.extend(
        truth
            .open
            .iter()
            .zip(3..)
            .filter_map(|(file, number)| handle(Link::Descriptor(number), file)),
    );
    process.mappings = truth
        .mapped
        .iter()
        .filter_map(|path| Some((files.get(path)?.stat.id, path.into())))
        .collect();
}

fn threads(pid: Pid, truth: &Proc) -> ThreadList {
    let quirks = truth.quirks;
    let name = |name: &str| match name.len() {
        _ if quirks.unnamed_threads => "java".into(),
        16.. if quirks.shortened_threads => format!("{}..{}", &name[..7], &name[name.len() - 6..]),
        length => name[..length.min(15)].to_owned(),
    };
    let listed = truth
        .threads
        .iter()
        .filter(|(_, _, context)| context.is_none() || !quirks.threads_missed);
    let threads = listed
        .zip(1..)
        .map(|((full_name, started, _), offset)| Thread {
            id: number(pid) * 1000 + offset,
            name: name(full_name),
            started: in_ticks(*started),
        });
    ThreadList {
        failure: None,
        threads: threads.collect(),
        is_partial: quirks.threads_missed,
    }
}
