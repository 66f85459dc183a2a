//! What the result tells a driver: the footprint, the varyings, promoted uniforms, prefetches and links.

mod descriptors;
mod set_map;
mod sets;
mod state;
mod streams;

use super::*;
use kshade::Linkage;
use kshade::api::{State, SupplyKind, slot, state_flag};
use kshade::internals::sim;

fn with_flags(target: Target, text: &str, flags: u32) -> Binary {
    compile_validated(Request { state: State { flags, ..State::default() }, ..request(target, text) }).unwrap()
}

#[test]
fn a_shader_that_uses_no_register_has_the_least_footprint() {
    let binary = compile(Target::A630, "FRAG\nEND");
    assert_eq!((listing_of(&binary).as_str(), field(&binary, 0xa980, 7, 12)), ("end", 1));
    check_on(ADRENO, "FRAG\nEND", json!({"expect": {}}));
}

#[test]
fn the_footprint_covers_preloads_that_nobody_reads() {
    // Only x of the position, and only z, are read; the hardware writes y and w too.
    let text = "FRAG\nDCL IN[0], POSITION, LINEAR\nDCL IN[1], FACE, CONSTANT\nDCL IN[2], GENERIC[0], PERSPECTIVE
        DCL OUT[0], POSITION\nDCL TEMP[0]\nMAD TEMP[0].x, IN[0].x, IN[1].x, IN[0].z\nADD OUT[0].z, TEMP[0].x, IN[2].x\nEND";
    assert!(compile(Target::A630, text).result.summary.registers >= 7);
    let inputs = json!({"0": floats([2.5, 0.5, 0.25, 1.0]), "1": floats([-1.0]), "2": floats([8.0])});
    check_on(ADRENO, text, json!({"inputs": inputs, "expect": {}}));

    let text = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 4\nDCL SV[0], THREAD_ID\nDCL BUFFER[0]
        STORE BUFFER[0].x, SV[0].x, SV[0].x\nEND";
    let binary = compile(Target::A630, text);
    assert!(binary.result.summary.registers >= field(&binary, 0xb997, 24, 31) + 3);
}

#[test]
fn a_varying_that_only_dead_code_reads_is_neither_fetched_nor_declared() {
    for &target in ADRENO {
        let binary = compile(target, &fragment("MUL TEMP[0], IN[0], IN[0]\nMOV OUT[0], IN[1].xyxy"));
        let inputs: Vec<_> =
            binary.result.inputs.iter().map(|input| (input.slot, input.components, input.place)).collect();
        assert_eq!((inputs, count(&listing_of(&binary), "bary.f")), (vec![(1, 0b11, 0)], 2));
    }
}

#[test]
fn uniforms_are_promoted_unless_the_request_forbids_it() {
    let text = vertex("UADD OUT[1], IN[1], CONST[0][9]");
    let ranges = |binary: &Binary| -> Vec<_> {
        let promoted = binary.result.supplies.iter().filter(|supply| supply.kind == SupplyKind::UniformRange);
        promoted.map(|supply| (supply.first, supply.words, supply.offset)).collect()
    };
    assert_eq!(ranges(&compile(Target::A630, &text)), [(32, 8, 0)]);
    let state = State { flags: state_flag::NO_PROMOTED_UNIFORMS, ..State::default() };
    for (target, load, loads) in [(Target::A630, "ldc", 1), (Target::A530, "ldg", 4), (Target::A330, "ldg", 4)] {
        let binary = with_flags(target, &text, state.flags);
        assert_eq!((ranges(&binary).len(), count(&listing_of(&binary), load)), (0, loads));
        // The second buffer ends before the uniform.
        let runs = [turns([1; 4], &(0..40).collect::<Vec<_>>(), [37, 38, 39, 40]), turns([1; 4], &[7; 36], [1; 4])];
        runs.into_iter().fold(Shader::tgsi(&text).state(state), Shader::run).check_on(&[Engine::Chip(target)]);
    }
}

#[test]
fn a_plain_sample_is_prefetched_unless_the_request_forbids_it() {
    let text = fragment("TEX OUT[0], IN[0], SAMP[0], 2D");
    for (flags, prefetches) in [(0, 1), (state_flag::NO_PREFETCH, 0)] {
        let binary = with_flags(Target::A630, &text, flags);
        assert_eq!(
            (field(&binary, 0xa99e, 0, 2), count(&listing_of(&binary), "sam")),
            (prefetches, 1 - prefetches as usize)
        );
        let shader = Shader::tgsi(&text).state(State { flags, ..State::default() });
        shader.run(paints([0.75, 0.5, 0.0, 0.0], [5.0, 6.0, 7.0, 8.0])).check_on(&[Engine::Chip(Target::A630)]);
    }
}

#[test]
fn linking_sends_each_output_to_the_fragment_shaders_location() {
    let vertex = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL OUT[1], GENERIC[0]\nDCL OUT[2], GENERIC[1]
        DCL OUT[3], GENERIC[5]\nMOV OUT[0], IN[0]\nMOV OUT[1], IN[0].xxxx\nMOV OUT[2], IN[0].wzyx\nMOV OUT[3], IN[0].yyzz\nEND";
    let fragment = "FRAG\nDCL IN[0], GENERIC[1], PERSPECTIVE\nDCL IN[1], GENERIC[3], PERSPECTIVE
        DCL IN[2], GENERIC[5], CONSTANT\nDCL OUT[0], COLOR\nMAD OUT[0], IN[0].xyzz, IN[1].xyxy, IN[2]\nEND";
    for (&target, mode_register) in ADRENO.iter().zip([0x2282, 0x2142, 0xe282, 0x9200, 0x9200]) {
        let ([mut vertex, fragment], mut linkage) =
            ([vertex, fragment].map(|text| compile(target, text)), Linkage::default());
        kshade::link(&vertex.result, &fragment.result, &mut linkage).unwrap();
        // Slot 3, which nothing writes, has locations 3 and 4.
        let modes = linkage.registers.iter().find(|write| write.offset == mode_register).unwrap();
        assert_eq!((modes.mask, modes.value), (0b1111 << 6, 0b1010 << 6));

        // The simulator follows the links to where the outputs say that they are.
        for write in vertex.result.registers.iter_mut() {
            if let Some(linked) = linkage.registers.iter().find(|linked| linked.offset == write.offset) {
                (write.mask, write.value) = (write.mask | linked.mask, write.value & !linked.mask | linked.value);
            }
        }
        for output in vertex.result.outputs.iter_mut() {
            (output.place, output.components) =
                match fragment.result.inputs.iter().find(|input| input.slot == output.slot) {
                    Some(input) => (input.place, input.components),
                    None if u32::from(output.slot) == slot::POSITION => (9, 0b1111),
                    None => (0, 0),
                };
        }
        let expected = json!({"0": exact([1, 2, 3, 4]), "2": exact([4, 3, 2]), "3": exact([2, 2, 3, 3])});
        let run = json!({"inputs": {"0": [1, 2, 3, 4]}, "expect": {"outputs": expected}});
        let run: sim::case::Run = serde_json::from_value(run).unwrap();
        run.expect.check(&sim::run(&vertex, &run).unwrap()).unwrap();
    }
}
