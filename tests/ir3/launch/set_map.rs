//! A binding map that puts every resource of a result in a bindless set.

use kshade::api::{Binding, Compiled, Place};

/// With `spread`, the resources take turns among the five sets, far into them and with gaps between their elements, so
/// that no index fits an instruction and no texture shares its sampler's set.
pub fn in_sets(result: &Compiled, spread: bool) -> Vec<Binding> {
    let (mut ends, stride) = ([if spread { 300 * 64 } else { 0 }; 5], if spread { 192 } else { 64 });
    let placed = result.resources.iter().zip(0..).map(|(resource, index)| {
        let table = if spread { index % 5 } else { 3 };
        let offset = ends[table as usize];
        ends[table as usize] += resource.binding.count * stride;
        Binding { place: Place::Table, table, offset, stride, ..resource.binding }
    });
    placed.collect()
}
