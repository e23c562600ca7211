//! `--metrics-conf`: the sinks of Spark's `metrics.properties`, for the instance `sparkdirs`.

use super::figures::{GaugeSample, Metrics, seconds};
use crate::fs::output::Appender;
use crate::fs::{Supervisor, cause, now};
use crate::model::printable;
use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::Regex;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs, UdpSocket};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The time allowed for a TCP connection to open, and for each write to it.
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct Sink {
    pub name: String,
    target: SinkTarget,
    prefix: String,
    filter: Option<Regex>,
}

#[derive(Clone, Debug)]
enum SinkTarget {
    Console,
    Csv(PathBuf),
    Graphite { address: (String, u16), udp: bool },
    Statsd((String, u16)),
}

/// Returns the supported sinks that `properties` sets up, and a note on each one that is not supported.
pub fn configure(properties: &HashMap<String, String>) -> Result<(Vec<Sink>, Vec<String>)> {
    let mut options: BTreeMap<&str, HashMap<&str, &str>> = BTreeMap::new();
    // As in Spark, an instance's own key replaces the default one by one.
    for instance in ["*.sink.", "sparkdirs.sink."] {
        for (key, value) in properties {
            if let Some((sink, option)) = key
                .strip_prefix(instance)
                .and_then(|rest| rest.split_once('.'))
            {
                options.entry(sink).or_default().insert(option, value);
            }
        }
    }
    let (mut sinks, mut notes) = (Vec::new(), Vec::new());
    for (name, options) in options {
        // Spark starts no sink without a class.
        let Some(class) = options.get("class") else {
            continue;
        };
        match Sink::new(name, class, &options).with_context(|| format!("sink {name}"))? {
            Some(sink) => sinks.push(sink),
            None => notes.push(format!("sink {name} is skipped: {class} is not supported")),
        }
    }
    if sinks.is_empty() {
        notes.push("no Console, Csv, Graphite or Statsd sink is set for `sparkdirs` or `*`".into());
    }
    Ok((sinks, notes))
}

impl Sink {
    fn new(name: &str, class: &str, options: &HashMap<&str, &str>) -> Result<Option<Self>> {
        let get = |key: &str, default: Option<&'static str>| {
            options
                .get(key)
                .copied()
                .or(default)
                .with_context(|| format!("`{key}` is not set"))
        };
        let address = |host, port| -> Result<_> {
            Ok((
                get("host", host)?.to_owned(),
                get("port", port)?
                    .parse()
                    .ok()
                    .context("`port` is not a number up to 65535")?,
            ))
        };
        let target = match class.strip_prefix("org.apache.spark.metrics.sink.") {
            Some("ConsoleSink") => SinkTarget::Console,
            Some("CsvSink") => SinkTarget::Csv(get("directory", Some("/tmp/"))?.into()),
            Some("StatsdSink") => SinkTarget::Statsd(address(Some("127.0.0.1"), Some("8125"))?),
            Some("GraphiteSink") => {
                let protocol = get("protocol", Some("tcp"))?.to_lowercase();
                ensure!(
                    protocol == "tcp" || protocol == "udp",
                    "`protocol` is neither tcp nor udp"
                );
                SinkTarget::Graphite {
                    address: address(None, None)?,
                    udp: protocol == "udp",
                }
            }
            _ => return Ok(None),
        };
        let is_remote = matches!(target, SinkTarget::Graphite { .. } | SinkTarget::Statsd(_));
        let filter = options
            .get("regex")
            .filter(|_| is_remote)
            .map(|pattern| Regex::new(pattern));
        let Ok(filter) = filter.transpose() else {
            bail!("`regex` is not valid, or uses look-around or back-references")
        };
        let prefix = options
            .get("prefix")
            .filter(|prefix| is_remote && !prefix.is_empty());
        let prefix = prefix
            .map(|prefix| printable(prefix).replace(' ', "-") + ".")
            .unwrap_or_default();
        Ok(Some(Self {
            name: name.into(),
            target,
            prefix,
            filter,
        }))
    }

    pub fn send(
        &self,
        metrics: &Metrics,
        console: &mut dyn Write,
        supervisor: &Supervisor,
    ) -> Result<()> {
        let host = rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .into_owned();
        let named = metrics
            .metrics
            .iter()
            .map(|sample| (dotted(sample, &host), sample.value));
        let wanted = named.filter(|(name, _)| {
            self.filter
                .as_ref()
                .is_none_or(|filter| filter.is_match(name))
        });
        let gauges: Vec<_> = wanted
            .map(|(name, value)| (format!("{}{name}", self.prefix), value))
            .collect();
        let time = seconds(now());
        let graphite = move |(name, value)| format!("{name} {value} {time}\n");
        let mut gauges = gauges.into_iter();
        let sent = match self.target.clone() {
            SinkTarget::Console => gauges.try_for_each(|(name, value)| {
                writeln!(console, "{name}\n{:>18} = {value}", "value")
            }),
            SinkTarget::Csv(dir) => supervisor.call(move || {
                gauges
                    .try_for_each(|(name, value)| append_row(&dir.join(name + ".csv"), time, value))
            }),
            SinkTarget::Graphite {
                address,
                udp: false,
            } => supervisor
                .call(move || send_stream(&address, &gauges.map(graphite).collect::<String>())),
            SinkTarget::Graphite { address, udp: true } => {
                supervisor.call(move || send_datagrams(&address, gauges.map(graphite)))
            }
            SinkTarget::Statsd(address) => supervisor.call(move || {
                send_datagrams(
                    &address,
                    gauges.map(|(name, value)| format!("{name}:{value}|g")),
                )
            }),
        };
        sent.map_err(|error| anyhow!("sink {}: {}", self.name, cause(error)))
    }
}

/// A sample's name for a sink: `sparkdirs.<host>.<metric>`, then its root or mount point, verdict and kind.
fn dotted(sample: &GaugeSample, host: &str) -> String {
    // Different paths must stay different names.
    let escaped = |path: &String| -> String {
        let escape = |byte: u8| match byte {
            b'/' => "_".into(),
            _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
            _ => format!("-{byte:02x}"),
        };
        path.bytes().map(escape).collect()
    };
    let place = sample
        .labels
        .get("root")
        .or(sample.labels.get("mountpoint"))
        .map(escaped);
    let classes = ["verdict", "kind", "action"].map(|label| sample.labels.get(label).cloned());
    let host = host.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let name = sample.name.replacen('_', &format!(".{host}."), 1);
    [Some(name), place]
        .into_iter()
        .chain(classes)
        .flatten()
        .collect::<Vec<_>>()
        .join(".")
}

fn append_row(path: &Path, time: u64, value: u64) -> io::Result<()> {
    let append = || {
        let mut file = Appender::open(path, 0o666)?;
        let lead = match (file.length == 0, file.ends_within_a_line) {
            (true, _) => "t,value\n",
            (_, true) => "\n",
            _ => "",
        };
        file.write_all(format!("{lead}{time},{value}\n").as_bytes())
    };
    append().map_err(|error| io::Error::other(format!("{}: {}", path.display(), cause(error))))
}

fn resolve((host, port): &(String, u16)) -> io::Result<Vec<SocketAddr>> {
    Ok((host.as_str(), *port).to_socket_addrs()?.collect())
}

fn send_stream(address: &(String, u16), text: &str) -> io::Result<()> {
    let mut connected = Err(io::ErrorKind::AddrNotAvailable.into());
    for address in resolve(address)? {
        connected = connected.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
    }
    let mut stream = connected?;
    stream.set_write_timeout(Some(TIMEOUT))?;
    stream.write_all(text.as_bytes())
}

fn send_datagrams(
    address: &(String, u16),
    mut lines: impl Iterator<Item = String>,
) -> io::Result<()> {
    // As Java does, prefer IPv4.
    let address = resolve(address)?
        .into_iter()
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = UdpSocket::bind(if address.is_ipv4() {
        "0.0.0.0:0"
    } else {
        "[::]:0"
    })?;
    lines.try_for_each(|line| socket.send_to(line.as_bytes(), address).map(drop))
}
