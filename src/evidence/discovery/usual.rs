//! The paths at which distributions usually keep settings, scratch and logs.

use super::place::Purpose;
use crate::spark::kubernetes::USUAL_POD_LOGS_DIR;

pub const SPARK_CONF_DIRS: [&str; 4] = [
    "/etc/spark/conf",
    "/opt/spark/conf",
    "/usr/lib/spark/conf",
    "/usr/local/spark/conf",
];
pub const HADOOP_CONF_DIRS: [&str; 3] = [
    "/etc/hadoop/conf",
    "/opt/hadoop/etc/hadoop",
    "/usr/local/hadoop/etc/hadoop",
];

/// The usual paths of EMR, Dataproc, Cloudera, HDP, Databricks, Mesos and kubelet. `#` is a disk's number, or
/// nothing.
pub const USUAL: [(Purpose, &str); 21] = [
    (Purpose::Root, "/mnt#/yarn"),
    (Purpose::Root, "/mnt#/tmp"),
    (Purpose::Root, "/mnt#/spark"),
    (Purpose::Root, "/mnt/#/hadoop/yarn/nm-local-dir"),
    (Purpose::Root, "/hadoop/yarn/nm-local-dir"),
    (Purpose::Root, "/hadoop/spark/tmp"),
    (Purpose::Root, "/yarn/nm"),
    (Purpose::Root, "/data#/yarn/nm"),
    (Purpose::Root, "/data/#/yarn/nm"),
    (Purpose::Root, "/hadoop/yarn/local"),
    (Purpose::Root, "/grid/#/hadoop/yarn/local"),
    (Purpose::Root, "/local_disk#"),
    (Purpose::Root, "/var/lib/mesos/slaves"),
    (Purpose::Root, "/var/lib/mesos/slave/slaves"),
    (Purpose::Root, "/var/lib/kubelet/pods"),
    (Purpose::Root, "/tmp"),
    (Purpose::Logs, "/var/log/hadoop-yarn/containers"),
    (Purpose::Logs, "/var/log/hadoop-yarn/userlogs"),
    (Purpose::Logs, "/yarn/container-logs"),
    (Purpose::Logs, "/hadoop/yarn/log"),
    (Purpose::PodLogs, USUAL_POD_LOGS_DIR),
];
pub const MOST_DISKS: usize = 24;
