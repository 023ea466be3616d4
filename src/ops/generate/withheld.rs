//! The files that generated notes must not name, since they would carry what the owner keeps from
//! the remote. Logs are history and are not generated again, so their lines are withdrawn.

use std::collections::{BTreeMap, BTreeSet};

use super::plan::GenerationPlan;
use super::render::RenderInput;
use crate::engine::{Access, Policy, Recipient, Result, Transaction};
use crate::markdown::{BlockSpec, Note};
use crate::model::{ContentHash, NotePath};
use crate::store::catalog::{Key, NoteRow};
use crate::store::state::OutputKey;

/// The old paths of notes that moved to where they may not be named. Logs still have those.
pub(super) const FORMER_PATHS: OutputKey<BTreeSet<NotePath>> = OutputKey::new("former paths");
/// The log blocks that hold nothing to withdraw, and the rules under which that was found.
const CLEAN_LOGS: Key<(ContentHash, BTreeSet<[u8; 32]>)> = Key::new("clean logs");

/// One sample path in each folder that may come to hold generated notes.
const SAMPLE_NOTES: [&str; 9] = [
    "Maps/Subjects/a MOC.md",
    "Maps/Hubs/a Hub MOC.md",
    "Vault Index.md",
    "Projects/a Index.md",
    "Maps/a MOC.md",
    "Maps/Tags/a Tag MOC.md",
    "Maps/Topics/a Topic MOC.md",
    "Log/2000-01 Log.md",
    "Log/a/a 2000-01 Log.md",
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Withheld {
    pub files: BTreeSet<NotePath>,
    /// Files that are encrypted as the generated notes are. Only a block in one of them lists them.
    pub encrypted: BTreeSet<NotePath>,
    /// Hash of the rules that decided this. `None` if no rule could withhold a file.
    pub signature: Option<ContentHash>,
}

pub(super) fn withheld_files(transaction: &Transaction, policy: &Policy) -> Result<Withheld> {
    let rules =
        policy.rules().signature(transaction.catalog().folders()?.iter().map(String::as_str));
    let mut withheld = Withheld::default();
    if rules.is_none() && policy.inherited.0.is_empty() {
        return Ok(withheld);
    }
    let encryption = encryption_of_output(transaction, policy)?;
    let recipient = Recipient::Generated { encryption: encryption.as_deref() };
    for path in transaction.catalog().paths()? {
        let limits = policy.git_limits(&path).and(&policy.inherited_limits(&path));
        if limits.access(recipient) == Access::Nothing {
            withheld.files.insert(path);
        } else if limits.encryption.is_some() {
            withheld.encrypted.insert(path);
        }
    }
    let basis = format!("{rules:?} {encryption:?} {:?}", policy.inherited);
    Ok(Withheld { signature: Some(ContentHash::of(basis)), ..withheld })
}

/// The filter that encrypts every generated note, if there is one.
pub(super) fn encryption_of_output(
    transaction: &Transaction,
    policy: &Policy,
) -> Result<Option<String>> {
    let folder = &transaction.workspace().config().generate.folder;
    let samples =
        SAMPLE_NOTES.iter().filter_map(|it| NotePath::parse(format!("{folder}/{it}")).ok());
    let mut filters = samples.map(|path| policy.git_limits(&path).encryption);
    let Some(first) = filters.next().flatten() else { return Ok(None) };
    let existing = transaction.catalog().generated_notes()?.into_iter().map(|row| row.meta.path);
    let existing =
        existing.filter(|path| path.is_within(folder.as_str()) && !path.is_conflict_copy());
    let mut filters = filters.chain(existing.map(|path| policy.git_limits(&path).encryption));
    Ok(filters.all(|filter| filter.as_ref() == Some(&first)).then_some(first))
}

/// Takes the lines about withheld notes out of `contents`, which has the logs that grow, and
/// adds each other log that has such lines.
pub(super) fn withdraw_from_logs(
    transaction: &Transaction,
    (policy, withheld): (&Policy, &Withheld),
    input: &RenderInput,
    own: &BTreeMap<NotePath, NoteRow>,
    contents: &mut BTreeMap<NotePath, (BlockSpec, String)>,
    plan: &mut GenerationPlan,
) -> Result<()> {
    let Some(signature) = withheld.signature else { return Ok(()) };
    let mut former = transaction.output()?.get(&FORMER_PATHS)?;
    let known =
        transaction.catalog().get(&CLEAN_LOGS)?.filter(|it| it.0 == signature && former.is_empty());
    let (known, mut clean) = (known.map(|it| it.1).unwrap_or_default(), BTreeSet::new());
    let mut logs: BTreeMap<NotePath, (BlockSpec, String)> = contents.clone();
    for (path, row) in own.iter().filter(|(path, _)| !contents.contains_key(*path)) {
        let is_log = |spec: &BlockSpec| matches!(spec, BlockSpec::Log { .. });
        let Some(stored) = row.blocks.iter().find(|block| is_log(&block.spec)) else {
            continue;
        };
        if known.contains(stored.hash.as_bytes()) {
            clean.insert(*stored.hash.as_bytes());
        } else if let Ok(bytes) = transaction.workspace().vault().read(path) {
            let note = Note::parse(path, &bytes);
            let block = note.blocks.iter().find(|block| block.spec == stored.spec);
            logs.extend(block.map(|it| (path.clone(), (it.spec.clone(), note.block_text(it)))));
        }
    }
    let encryption = encryption_of_output(transaction, policy)?;
    let recipient = Recipient::Generated { encryption: encryption.as_deref() };
    let is_limited = |path: &NotePath| policy.access(path, None, recipient) == Access::Nothing;
    // A note's earlier names are withheld with it, unless another note has taken one since.
    let mut renames: Vec<_> =
        logs.iter().flat_map(|(log, it)| input.renames_in_log(log, &it.1)).collect();
    renames.sort_by_key(|(day, ..)| std::cmp::Reverse(*day));
    let is_vacant = |path: &NotePath| matches!(transaction.catalog().file(path), Ok(None));
    former.retain(is_vacant);
    while let Some((_, from, _)) = renames.iter().find(|(_, from, to)| {
        !former.contains(from) && (former.contains(to) || is_limited(to)) && is_vacant(from)
    }) {
        former.insert(from.clone());
    }
    let mut is_done = true;
    for (path, (spec, content)) in logs {
        match input.withdraw_from_log(&path, &content, &|it| former.contains(it) || is_limited(it))
        {
            None => drop(clean.insert(*ContentHash::of(&content).as_bytes())),
            Some(rest) => {
                is_done = false;
                plan.withdrawn.insert(path.clone());
                contents.insert(path, (spec, rest));
            }
        }
    }
    if clean != known {
        transaction.catalog().set(&CLEAN_LOGS, &(signature, clean))?;
    }
    // Former paths are kept until a pass finds none of them, in case this pass cannot write.
    former.retain(|_| !is_done);
    Ok(transaction.output()?.set(&FORMER_PATHS, &former)?)
}
