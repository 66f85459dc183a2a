//! Finds the vertex attributes that a module reads. RADV's table has descriptors for those only, and the peer does not
//! save which they are.

use std::collections::{BTreeMap, BTreeSet};

const OP_VARIABLE: u32 = 59;
const OP_LOAD: u32 = 61;
const OP_ACCESS_CHAIN: u32 = 65;
const OP_DECORATE: u32 = 71;
const LOCATION: u32 = 30;
const INPUT: u32 = 1;

/// Whether the input variable that starts at each location is read.
pub struct Inputs(BTreeMap<u32, bool>);

impl Inputs {
    pub fn of(module: &[u8]) -> Self {
        let words: Vec<_> = module.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
        let (mut locations, mut inputs, mut read) = (BTreeMap::new(), Vec::new(), BTreeSet::new());
        let mut rest = words.get(5..).unwrap_or_default();
        while let Some((instruction, after)) =
            rest.first().and_then(|head| rest.split_at_checked((head >> 16).max(1) as usize))
        {
            match (instruction[0] & 0xffff, &instruction[1..]) {
                (OP_DECORATE, &[id, LOCATION, location]) => _ = locations.insert(id, location),
                (OP_VARIABLE, &[_, id, INPUT]) => inputs.push(id),
                (OP_LOAD | OP_ACCESS_CHAIN, &[_, _, pointer, ..]) => _ = read.insert(pointer),
                _ => {}
            }
            rest = after;
        }
        Inputs(inputs.iter().filter_map(|id| Some((*locations.get(id)?, read.contains(id)))).collect())
    }

    pub fn is_read(&self, location: u32) -> bool {
        self.0.range(..=location).next_back().is_some_and(|(_, &read)| read)
    }
}
