//! What `kshade::features` claims is what compiles: each field has a shader, which every chip takes if it makes the claim,
//! and refuses by name if not. This holds with any choice of Cargo features.
#![cfg(all(feature = "std", feature = "spirv"))]

#[path = "../spirv/assembler.rs"]
mod assembler;
#[path = "../common/mod.rs"]
mod common;
#[allow(dead_code, reason = "only its frame of a module is used")]
#[path = "../spirv/shaders.rs"]
mod shaders;

mod claims;
mod limits;
mod manual;
mod probe;
mod subgroups;

use kshade::{DeviceFeatures, ErrorCode, Target};
use serde_json::{Map, Value};
use std::collections::BTreeSet;

/// The chips of this build.
fn chips() -> impl Iterator<Item = (Target, DeviceFeatures)> {
    Target::ALL.into_iter().filter_map(|target| Some((target, kshade::features(target).ok()?)))
}

/// The fields, under Vulkan's names.
fn by_name(features: &DeviceFeatures) -> Map<String, Value> {
    serde_json::from_value(serde_json::to_value(features).unwrap()).unwrap()
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn every_field_is_tested() {
    let flags = claims::all().into_iter().map(|(name, _)| name);
    let others = limits::ALL.map(|limit| limit.name).into_iter().chain([limits::GROUP_COUNT, claims::VERTEX_STORES]);
    let others = others.chain(claims::ACCELERATED.map(|(name, _)| name)).chain(subgroups::FIELDS);
    let tested = BTreeSet::from_iter(flags.chain(others.map(String::from)));
    assert_eq!(tested, by_name(&DeviceFeatures::default()).into_iter().map(|(name, _)| name).collect());
}

#[test]
fn only_the_chips_of_the_build_have_features() {
    assert_eq!(kshade::features(Target::None).unwrap_err().code, ErrorCode::InvalidRequest);
    let families = [
        (cfg!(feature = "gfx10"), common::GFX10),
        (cfg!(feature = "ir3"), common::ADRENO),
        (cfg!(feature = "nv50"), common::TESLA),
    ];
    for (is_built, &target) in families.iter().flat_map(|&(is_built, chips)| chips.iter().map(move |it| (is_built, it)))
    {
        let refusal = kshade::features(target).err().map(|error| error.code);
        assert_eq!(refusal, (!is_built).then_some(ErrorCode::Unsupported), "{target}");
    }
}
