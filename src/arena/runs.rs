//! A value for each of many ascending keys, where neighbours mostly agree. Only the keys at which it changes are stored.

use super::{Context, Vec};

/// Source maps are made of these. Most compiles want none, and leave them empty.
pub struct Runs<'a, V>(Vec<'a, (u32, V)>);

impl<'a, V: Copy + Default + PartialEq> Runs<'a, V> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self(Vec::new(cx))
    }

    /// Never in a build without source maps, so that what depends on it costs such a build nothing.
    #[inline]
    pub fn is_kept(&self) -> bool {
        cfg!(feature = "source-map") && !self.0.is_empty()
    }

    /// Gives `value` to all keys from `first` on.
    #[cold]
    #[inline(never)]
    pub fn set_from(&mut self, first: u32, value: V) {
        self.0.truncate(self.0.partition_point(|run| run.0 < first) as u32);
        if self.0.last().is_none_or(|run| run.1 != value) {
            self.0.push((first, value));
        }
    }

    #[inline(never)]
    pub fn at(&self, key: u32) -> V {
        let started = self.0.partition_point(|run| run.0 <= key) as u32;
        self.0.get(started.wrapping_sub(1)).map(|run| run.1).unwrap_or_default()
    }

    /// The first key and the value of each run.
    pub fn iter(&self) -> impl Iterator<Item = (u32, V)> {
        self.0.iter().copied()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.0.iter_mut().map(|run| &mut run.1)
    }
}
