//! What each rule alone frees. One that frees nothing only adds a way to be wrong.

use super::trials::{Trial, on_one_thread, report, seeds};
use crate::model::{Judgement, Policy, Verdict};
use crate::named::Named;
use crate::verdict::Rule;
use std::collections::{BTreeMap, BTreeSet};

/// The rules that trim. They are in no judgement, because a trim's proof names its rule only as it is carried
/// out.
const TRIMS: [Rule; 2] = [Rule::PrivateFiles, Rule::FetchedJars];

#[test]
fn each_rule_frees_something_that_no_other_does() {
    let mut alone: BTreeMap<_, (u64, u64)> =
        Rule::ALL.iter().map(|rule| (rule.name(), (0, 0))).collect();
    let mut all_bytes = 0;
    on_one_thread(|| {
        for Trial { seen, policy, .. } in seeds().into_iter().flat_map(Trial::both) {
            let verdicts = seen.judge(policy);
            let is_orphan = |judgement: &Judgement| judgement.verdict == Verdict::Orphan;
            let orphans = || {
                seen.entries
                    .iter()
                    .zip(&verdicts)
                    .filter(|(_, it)| is_orphan(it))
            };
            all_bytes += orphans().map(|(entry, _)| entry.own().bytes).sum::<u64>();
            let reasons = orphans().flat_map(|(_, judgement)| judgement.reasons.iter());
            let mut used =
                BTreeSet::from_iter(reasons.flat_map(|reason| reason.rules.iter().copied()));
            assert!(
                orphans().all(|(_, it)| it.reasons.iter().all(|reason| !reason.rules.is_empty()))
            );
            used.extend(
                TRIMS
                    .map(Rule::name)
                    .into_iter()
                    .filter(|_| verdicts.iter().any(|it| it.trimmable)),
            );
            for rule in used {
                let without = seen.judge(Policy {
                    without_rule: Some(rule),
                    ..policy
                });
                for ((entry, with), without) in seen.entries.iter().zip(&verdicts).zip(&without) {
                    assert!(
                        is_orphan(with) || !is_orphan(without),
                        "without {rule}, {:?} goes",
                        entry.path
                    );
                    let (directories, bytes) = alone.get_mut(rule).expect("a rule's name");
                    if is_orphan(with) && !is_orphan(without) {
                        (*directories, *bytes) = (*directories + 1, *bytes + entry.own().bytes);
                    } else if with.trimmable
                        && !without.trimmable
                        && TRIMS.map(Rule::name).contains(&rule)
                    {
                        *directories += 1;
                    }
                }
            }
        }
    });
    for (rule, (directories, bytes)) in &alone {
        let share = 100.0 * *bytes as f64 / all_bytes as f64;
        report(format!(
            "only {rule}: {directories} directories, {share:.2}% of the freed bytes"
        ));
    }
    alone.retain(|_, (directories, _)| *directories == 0);
    assert!(alone.is_empty(), "nothing needs {:?}", alone.keys());
}
