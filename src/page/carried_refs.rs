//! The refs that a tab's documents have had, by what they mean, for the next document to take over.

use std::{collections::HashMap, sync::Arc};

/// Past this many, the older half is forgotten.
const MOST_REFS: usize = 6000;

/// A digest from `injected/meanings.js`, and the number of a ref.
pub type Meaning = (u64, u32);

#[derive(Debug, Default)]
pub struct CarriedRefs {
    refs: HashMap<u32, Entry>,
    /// Counts the snapshots.
    clock: u64,
    /// The last document that has got its refs.
    heir: Option<u64>,
}

#[derive(Debug)]
struct Entry {
    origin: Arc<str>,
    meaning: u64,
    last_shown: u64,
}

impl CarriedRefs {
    /// The refs of the document's origin, the latest last. `None` if it has them.
    pub fn bequest(&self, document: u64, url: &str) -> Option<Vec<Meaning>> {
        let origin = (self.heir != Some(document)).then(|| origin_of(url))?;
        let mut refs: Vec<_> = self.refs.iter().filter(|(_, entry)| entry.origin == origin).collect();
        refs.sort_unstable_by_key(|&(number, entry)| (entry.last_shown, number));
        Some(refs.into_iter().map(|(&number, entry)| (entry.meaning, number)).collect())
    }

    /// A ref has only the meaning with which it was last shown.
    pub fn note_answer(&mut self, document: u64, url: &str, meanings: Option<Vec<Meaning>>) {
        self.heir = Some(document);
        let Some(meanings) = meanings else { return };
        self.clock += 1;
        let (origin, last_shown) = (origin_of(url), self.clock);
        let entries = meanings.into_iter().take(MOST_REFS / 2);
        self.refs
            .extend(entries.map(|(meaning, number)| (number, Entry { origin: origin.clone(), meaning, last_shown })));
        if self.refs.len() > MOST_REFS {
            let mut ages: Vec<_> = self.refs.values().map(|entry| entry.last_shown).collect();
            let (_, &mut middle, _) = ages.select_nth_unstable(MOST_REFS / 2);
            self.refs.retain(|_, entry| entry.last_shown > middle || entry.last_shown == last_shown);
        }
    }
}

fn origin_of(url: &str) -> Arc<str> {
    url::Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default().into()
}
