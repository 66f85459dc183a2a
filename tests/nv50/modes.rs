//! Wide atomics, rounding toward zero, and the clock.

use super::*;
use kshade::internals::sim::case::Stage;
use shaders::{WORDS, dispatch, on_words, scalars, shader, word};

#[test]
fn atomics_of_64_bits_carry_and_compare_both_words() {
    const START: u64 = 0x1_ffff_fff0;
    let operand = |lane: u64| (lane % 3) << 32 | lane;
    let operations = [("IAdd", u64::wrapping_add as fn(_, _) -> _), ("UMax", u64::max), ("Xor", |a, b| a ^ b)];
    for ((operation, model), place) in operations.into_iter().flat_map(|it| [(it, "%first"), (it, "%shared")]) {
        let body = format!(
            "ExecutionMode %main LocalSize 40 1 1; Capability Int64; Capability Int64Atomics; %ulong = TypeInt 64 0
            %block = TypeStruct %ulong [Block] [0: Offset 0]; %shared = Variable Workgroup*%ulong Workgroup
            %first = AccessChain StorageBuffer*%ulong (Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 0]) #0
            %id = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])
            %operand = Bitcast %ulong (CompositeConstruct %uvec2 %id (UMod %uint %id #3))
            Store %shared (Load %ulong %first); ControlBarrier #2 #2 #328
            %old = Atomic{operation} %ulong {place} #1 #0 %operand; ControlBarrier #2 #2 #328
            Store %first (Load %ulong {place})"
        );
        let words = |number: u64| [number as u32, (number >> 32) as u32];
        let after = (0..40).map(operand).fold(START, model);
        shader(Stage::Comp, &body).run(dispatch(words(START), words(after))).check_on(&GT215);
    }
}

#[test]
fn sums_products_and_conversions_round_toward_zero() {
    let modes =
        r#"Capability RoundingModeRTZ; Extension "SPV_KHR_float_controls"; ExecutionMode %main RoundingModeRTZ 32"#;
    let body = "%p = Bitcast %float %x; %q = Bitcast %float %y; %r = Bitcast %float %z
        %results = CompositeConstruct %vec4 (FAdd %float %p %r) (FMul %float %p %q) (ConvertUToF %float %w) (FAdd %float (FMul %float %q %q) %r)
        Store %out (Bitcast %uvec4 %results)";
    let [p, q, r] = [1.5, 1.0 + f32::EPSILON, -1e-20].map(f32::to_bits);
    shader_gives(on_words(modes, body), [p, q, r, u32::MAX], [p - 1, p + 1, 2f32.powi(32).to_bits() - 1, q]);
}

#[test]
fn integer_division_stays_exact_when_floats_round_toward_zero() {
    let modes =
        r#"Capability RoundingModeRTZ; Extension "SPV_KHR_float_controls"; ExecutionMode %main RoundingModeRTZ 32"#;
    let divisors = (24..32).flat_map(|log| [1, 2, 3, 255].map(|above| (1u32 << log) + (above << (log - 23)) - 1));
    let runs = divisors.map(|divisor| scalars(&[u32::MAX, divisor], [u32::MAX / divisor; 4]));
    runs.fold(on_words(modes, "Store %out (UDiv %uvec4 %a %b)"), Shader::run).check_on(&BOTH);
}

fn shader_gives(shader: Shader, inputs: [u32; 4], outputs: [u32; 4]) {
    shader.run(scalars(&inputs, outputs)).check_on(&BOTH);
}

#[test]
fn the_clock_counts_up() {
    let body = format!(
        r#"{WORDS}; Capability ShaderClockKHR; Capability Int64; Extension "SPV_KHR_shader_clock"; %ulong = TypeInt 64 0
        %before = ReadClockKHR %ulong #3; Store {} #7; %after = ReadClockKHR %ulong #3
        Store {} (Select %uint (ULessThan %bool %before %after) #1 #0)"#,
        word("#0"),
        word("#1")
    );
    shader(Stage::Comp, &body).run(dispatch([0, 0], [7, 1])).check_on(&BOTH);
}
