//! The allocator never fails in a file of `least_units`, and the checker accepts what it makes.

use crate::bench::{allocate, with_function};
use crate::generator::{CEILING, Generator, MODELS, Model, Random};
use anyhow::{Result, anyhow, ensure};
use kshade::internals::back::machine::{Constraints, Function, Inst, Kind, Traits};
use kshade::internals::back::regalloc::{File, RegisterSet, Usage, checker};
use std::collections::HashSet;

/// Makes `file` exactly as small as it may be, or somewhat larger, or roomy, with holes above the least units.
fn resize(file: &mut File, model: &Model, least: u32, random: &mut Random) {
    let units = least + random.pick(&[0, 0, 0, 1, 3, 8, 24, 64, 200]);
    file.allocatable = RegisterSet::of(0..units);
    for _ in 0..random.below(3).min(units - least) {
        let hole = least + random.below(units - least);
        file.allocatable.remove(hole..hole + 1 + random.below(2));
    }
    let has_ceiling = model.classes.iter().any(|&(.., is_low)| is_low);
    let spare =
        if has_ceiling { units.next_multiple_of(2).min(u32::from(CEILING) - 2) } else { units.next_multiple_of(4) };
    file.allocatable.remove(spare..spare + 2);
    (file.spare, file.preferred_limit) = (spare as u16, random.below(units + 1) as u16);
}

/// The target sizes its register file and its spill space by `usages`.
fn check_usages(function: &Function, usages: &[Usage]) -> Result<()> {
    for operand in function.insts.iter().flat_map(|inst| function.operands.slice(inst.operands())) {
        if let Some(class) = operand.temp().map(|temp| function.classes[temp]) {
            let usage = usages[usize::from(class.file)];
            let end = if operand.is(Constraints::IN_SLOT) { usage.slots } else { usage.footprint };
            ensure!(u32::from(operand.register) + u32::from(class.size) <= end, "{operand:?} is outside {usage:?}");
        }
    }
    Ok(())
}

fn try_function(function: &mut Function, seed: u64) -> Result<Vec<Usage>> {
    let random = &mut Random(seed);
    let models: Vec<_> = (0..random.pick(&[1, 1, 2, 3])).map(|_| random.pick(MODELS)).collect();
    Generator::run(random, function, &models);
    let (insts, operands) = (function.insts.to_vec(), function.operands.to_vec());
    let file = |model: &Model| File { vector_align: model.vector_align, per_wave: model.per_wave, ..File::default() };
    let mut files: Vec<_> = models.iter().map(file).collect();
    let usages = allocate(function, &mut files, |file, index, least| resize(file, &models[index], least, random))
        .map_err(|error| anyhow!("{error:?}"))?;
    checker::check(function, &files)?;
    check_usages(function, &usages)?;
    // The checker sees only the result, so it cannot tell that the question is still the same.
    let is_original = |inst: &&Inst| inst.kind != Kind::Move && !inst.is(Traits::PURE);
    let kept = function.insts.iter().filter(is_original);
    ensure!(kept.eq(insts.iter().filter(is_original)), "the instructions changed");
    let constants = |insts: &[Inst]| -> HashSet<_> {
        let pure = insts.iter().filter(|inst| inst.is(Traits::PURE));
        pure.map(|inst| (function.defs(inst)[0].value, function.uses(inst)[0].value)).collect()
    };
    ensure!(constants(&function.insts).is_subset(&constants(&insts)), "a value is recomputed wrongly");
    for (before, after) in operands.iter().zip(function.operands.iter()) {
        let stays = !before.is(Constraints::FIXED) || before.register == after.register;
        ensure!(
            stays && before.value == after.value && after.constraints.contains(before.constraints),
            "{before:?} changed"
        );
    }
    Ok(usages)
}

/// Set `KSHADE_SEEDS` for a longer run.
#[test]
fn random_functions_are_allocated_rightly() {
    let seeds = std::env::var("KSHADE_SEEDS").map_or(3000, |text| text.parse().expect("KSHADE_SEEDS is a count"));
    let (mut spilled, mut faults) = (0, Vec::new());
    for seed in 0..seeds {
        with_function(|function| match try_function(function, seed) {
            Ok(usages) => spilled += u64::from(usages.iter().any(|usage| usage.spills != 0)),
            Err(fault) => {
                faults.push((function.insts.len(), format!("seed {seed}: {fault:#}\n{}", checker::print(function))));
            }
        });
    }
    if let Some((_, shortest)) = faults.iter().min() {
        panic!("{} of {seeds} functions failed; the shortest is {shortest}", faults.len());
    }
    assert!((seeds / 4..seeds * 3 / 4).contains(&spilled), "{spilled} of {seeds} spill: the files are sized badly");
}
