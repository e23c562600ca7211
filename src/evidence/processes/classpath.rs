//! Looks for Spark in a JVM's class path and in the jars that it has open.

use super::handles::file_name;
use crate::fs::{Links, Mounts};
use crate::host::{FileReader, Host, OpenFile, Process, is_gone};
use crate::model::{Classpath, FileId, Time, Volume};
use memchr::memmem;
use std::collections::HashMap;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

/// A jar with a longer list of contents is not read.
const LONGEST_DIRECTORY: u64 = 64 << 20;
/// The most bytes that a zip file's last record takes, with the longest comment that it can have.
const LONGEST_TRAILER: u64 = 66_000;

/// Remembers which jars hold Spark, since many JVMs share them.
#[derive(Default)]
pub struct Classpaths(Mutex<HashMap<(FileId, Time), bool>>);

impl Classpaths {
    pub fn search(&self, host: &dyn Host, jvm: &Process, mounts: &Mounts) -> Classpath {
        let Some(classpath) = classpath(jvm) else {
            return Classpath::SetOutOfSight;
        };
        match self.holds_spark(host, jvm, classpath, mounts) {
            Some(true) => Classpath::HasSpark,
            Some(false) => Classpath::LacksSpark,
            None => Classpath::Unread,
        }
    }

    /// Whether Spark is in an open jar or on the class path. Returns `None` as soon as one of them cannot be
    /// read.
    fn holds_spark(
        &self,
        host: &dyn Host,
        jvm: &Process,
        classpath: &str,
        mounts: &Mounts,
    ) -> Option<bool> {
        if !jvm.is_readable {
            return None;
        }
        for jar in jvm
            .files
            .iter()
            .filter(|file| memmem::find(file_name(&file.path), b".jar").is_some())
        {
            // A file with no stat is on a network filesystem, which might never answer.
            jar.stat?;
            if self.jar_holds_spark(host, &jvm.via(jar.link)).ok()? {
                return Some(true);
            }
        }
        for entry in classpath.split(':') {
            if mounts.volume_of(Path::new(entry)) == Volume::Network {
                return None;
            }
            match self.entry_holds_spark(host, &jvm.reach(entry)) {
                Ok(true) => return Some(true),
                Err(error) if !is_gone(&error) => return None,
                Ok(false) | Err(_) => {}
            }
        }
        Some(false)
    }

    fn entry_holds_spark(&self, host: &dyn Host, entry: &Path) -> io::Result<bool> {
        if entry.ends_with("*") {
            let is_jar = |name: &[u8], _| name.to_ascii_lowercase().ends_with(b".jar");
            let jars = host.children(&entry.with_file_name(""), is_jar)?;
            return Ok(jars
                .iter()
                .any(|jar| self.jar_holds_spark(host, jar).unwrap_or(true)));
        }
        if host.stat(entry, Links::Follow)?.is_dir() {
            return host
                .stat(&entry.join("org/apache/spark"), Links::Follow)
                .map(|_| true);
        }
        self.jar_holds_spark(host, entry)
    }

    fn jar_holds_spark(&self, host: &dyn Host, path: &Path) -> io::Result<bool> {
        let (jar, stat) = host.open(path, Links::Follow)?;
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(holds) = known().get(&(stat.id, stat.ctime)) {
            return Ok(*holds);
        }
        let names = central_directory(&*jar, stat.size)?;
        // Its classes, shaded or not, or its jar nested in this one.
        let holds = [&b"apache/spark/"[..], b"spark-core"]
            .iter()
            .any(|sign| memmem::find(&names, sign).is_some());
        known().insert((stat.id, stat.ctime), holds);
        Ok(holds)
    }
}

/// The JVM's class path, or `None` if options that we cannot see may set it.
fn classpath(jvm: &Process) -> Option<&str> {
    if jvm.args.iter().any(|arg| arg.starts_with('@')) || jvm.variable("JDK_JAVA_OPTIONS").is_some()
    {
        return None;
    }
    let given: Vec<_> = ["-jar", "-cp", "-classpath", "--class-path"]
        .into_iter()
        .filter_map(|option| jvm.option(option))
        .collect();
    match given[..] {
        [only] => Some(only),
        [] => jvm
            .property("java.class.path")
            .or(jvm.variable("CLASSPATH"))
            .or(jvm.runs_java().then_some(".")),
        // Telling the launcher's options from the program's is not worth a wrong answer.
        _ => None,
    }
}

/// The end of a zip file, where the names of its members stand uncompressed.
fn central_directory(jar: &dyn OpenFile, size: u64) -> io::Result<Vec<u8>> {
    let tail = |length: u64| {
        let mut bytes = vec![0; length.min(size) as usize];
        FileReader {
            file: jar,
            offset: size.saturating_sub(length),
        }
        .read_exact(&mut bytes)
        .map(|()| bytes)
    };
    let end = tail(LONGEST_TRAILER)?;
    let length = memmem::rfind(&end, b"PK\x05\x06")
        .and_then(|at| end.get(at + 12..)?.first_chunk().copied());
    match length.map(u32::from_le_bytes).map(u64::from) {
        Some(length @ ..=LONGEST_DIRECTORY) => tail(length + LONGEST_TRAILER),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}
