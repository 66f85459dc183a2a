//! Descriptor tables in memory, laid out as the results say.

use super::{Data, Job, Writer};
use crate::api::{Descriptor, Place, Resource, UPLOAD_ALIGNMENT, Uploaded};
use crate::arena::Result;

/// The place of one descriptor in a table.
pub struct Entry<'e, 'w> {
    out: &'e mut Writer<'w>,
    table: Data,
    start: u32,
}

impl Entry<'_, '_> {
    pub fn fill(self, words: &[u32]) {
        self.out.copy(self.table, self.start, words);
    }
}

impl<'j> Job<'j> {
    /// Writes table `number` of these stages into the stream's data, with zeros in its gaps. `words_of` tells the size of
    /// a resource's descriptors, and `describe` writes one element's: with [`Job::descriptor`], unless it is the family's.
    pub fn write_table(
        &self,
        out: &mut Writer,
        stages: &[Uploaded<'j>],
        number: u32,
        words_of: impl Fn(&Resource) -> u32,
        mut describe: impl FnMut(&Uploaded, &Resource, u32, &mut Descriptor, Entry) -> Result,
    ) -> Result<Data> {
        let resources = || {
            let all = stages.iter().flat_map(|stage| stage.result.resources.iter().map(move |it| (stage, it)));
            all.filter(|(_, it)| (it.binding.place, it.binding.table) == (Place::Table, number))
        };
        let start = |resource: &Resource, element: u32| {
            let stride = if resource.binding.stride == 0 { words_of(resource) } else { resource.binding.stride / 4 };
            element.saturating_mul(stride).saturating_add(resource.binding.offset / 4)
        };
        let mut words = 0;
        for (stage, resource) in resources() {
            words = start(resource, self.count(stage, resource)? - 1).saturating_add(words_of(resource)).max(words);
        }
        let (table, mut spare) = (out.reserve(words, UPLOAD_ALIGNMENT)?, Descriptor::default());
        for (stage, resource) in resources() {
            for element in 0..self.count(stage, resource)? {
                describe(stage, resource, element, &mut spare, Entry { out, table, start: start(resource, element) })?;
            }
        }
        Ok(table)
    }
}
