//! Which pod each directory belongs to, and what the pods' names say of their applications.

use crate::model::{Entry, Facts, Judgement, Jvm, Pod};
use crate::spark::ids::AppId;
use crate::spark::kubernetes::{SparkPod, pod_dir_above};
use std::sync::Arc;

/// The pods that are taken for one application's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PodGroup {
    namespace: Option<String>,
    /// What the executors of one run share, or else one pod's whole name.
    name: String,
}

impl PodGroup {
    pub fn of(pod: &Pod) -> Self {
        let run = SparkPod::named(&pod.name).and_then(|pod| pod.run);
        Self {
            namespace: pod.namespace.clone(),
            name: run.unwrap_or(&pod.name).into(),
        }
    }
}

pub fn of_jvm<'a>(jvm: &Jvm, facts: &'a Facts) -> Option<&'a Arc<Pod>> {
    facts.pods.names.get(&jvm.container.as_ref()?.pod_uid)
}

/// The pod of an entry: the one that made it if a stamp or a log says, or else the one whose volume it lies
/// in, or whose JVM uses it. The maker comes first, because a claim also holds what earlier pods have left.
pub fn of_entry(entry: &Entry, user: Option<&Jvm>, facts: &Facts) -> Option<Arc<Pod>> {
    let stamped = entry.stamp.as_ref().and_then(|stamp| stamp.job.pod.clone());
    let logged = || {
        let mut origins = facts.records.origins_of(entry.name()).iter();
        origins.find_map(|origin| origin.start.pod.as_ref())
    };
    let of_its_volume = || {
        let names = Some(&facts.pods.names).filter(|names| !names.is_empty())?;
        names.get(pod_dir_above(&entry.path)?.1)
    };
    let of_its_user = || of_jvm(user.filter(|jvm| jvm.uids.contains(&entry.uid))?, facts);
    stamped.map(Arc::new).or_else(|| {
        logged()
            .or_else(of_its_volume)
            .or_else(of_its_user)
            .cloned()
    })
}

/// Pairs groups of pods with the ids of their applications. A dead executor's log does not give that id, but
/// a live sibling or a stamp does.
pub fn applications<'a>(
    jvms: &'a [Jvm],
    rows: impl Iterator<Item = (&'a Option<Arc<Pod>>, &'a Judgement)>,
    facts: &'a Facts,
) -> impl Iterator<Item = (PodGroup, &'a AppId)> {
    let of_rows = rows.map(|(pod, judgement)| (pod.as_ref(), &judgement.app_id));
    let of_jvms = jvms.iter().map(|jvm| (of_jvm(jvm, facts), &jvm.app_id));
    of_rows.chain(of_jvms).filter_map(|(pod, app_id)| {
        // A pod that Spark did not start, such as a Worker's, may run many applications.
        let pod = pod.filter(|pod| SparkPod::named(&pod.name).is_some())?;
        Some((PodGroup::of(pod), app_id.as_ref()?))
    })
}
