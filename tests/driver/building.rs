//! Each builder call, on every engine.

use kshade::Target;
use kshade::api::{ResourceKind, Stage, State, slot};
use kshade::builder::{AtomicOp, Builder, Interpolation, Op, Shape, SystemValue, Value};
use kshade::internals::sim::case;
use serde_json::json;

use crate::common::{Shader, TESLA, close, exact, floats};
use crate::record;

pub fn shader(stage: Stage, build: impl FnOnce(&Builder)) -> Shader {
    let bytes = record(stage, build);
    match stage {
        Stage::Vertex => Shader::record(case::Stage::Vert, &bytes),
        Stage::Fragment => Shader::record(case::Stage::Frag, &bytes),
        _ => Shader::record(case::Stage::Comp, &bytes).may_refuse(&[Target::A330]),
    }
}

pub fn first_of(b: &Builder, which: SystemValue) -> Value {
    b.component(b.system(which), 0)
}

/// Applies each operation to operands that only the run knows. A comparison's result is stored as `yes` or zero.
fn operations(cases: &[(Op, &[u32])], yes: u32, expected: serde_json::Value) {
    let operands: Vec<u32> = cases.iter().flat_map(|(_, operands)| operands.iter().copied()).collect();
    let built = shader(Stage::Compute, |b| {
        let (from, to) = (b.uniform_buffer(0, 0, 1, operands.len() as u32), b.storage_buffer(0, 1, 1));
        let mut loads = (0..).map(|index| b.load(from, b.word(index)));
        for (index, &(op, operands)) in (0..).zip(cases) {
            let mut result = match loads.by_ref().take(operands.len()).collect::<Vec<_>>()[..] {
                [x] => b.unary(op, x),
                [x, y] => b.binary(op, x, y),
                [x, y, z] => b.ternary(op, x, y, z),
                _ => unreachable!(),
            };
            use Op::*;
            if matches!(op, Flt | Fge | Feq | Fne | Ieq | Ine | Ilt | Ige | Ult | Uge) {
                result = b.ternary(Select, result, b.word(yes), b.word(0));
            }
            b.store(to, b.word(index), result);
        }
    });
    let buffers = json!({"0.0": operands, "0.1": vec![7; cases.len()]});
    built.run(json!({"groups": [1, 1, 1], "buffers": buffers, "expect": {"buffers": {"0.1": expected}}})).check();
}

#[test]
fn float_operations() {
    use Op::*;
    #[rustfmt::skip]
    let cases: &[(Op, &[f32], f32)] = &[
        (Fadd, &[1.5, 4.0], 5.5), (Fsub, &[1.5, 4.0], -2.5), (Fmul, &[1.5, 4.0], 6.0), (Fdiv, &[1.5, 4.0], 0.375),
        (Fmad, &[1.5, 4.0, 1.0], 7.0), (Fmin, &[1.5, 4.0], 1.5), (Fmax, &[1.5, 4.0], 4.0), (Fneg, &[1.5], -1.5),
        (Fabs, &[-1.5], 1.5), (Fabs, &[1.5], 1.5), (Saturate, &[2.5], 1.0), (Floor, &[-1.25], -2.0), (Ceil, &[1.25], 2.0),
        (Trunc, &[-1.75], -1.0), (Trunc, &[1.75], 1.0), (RoundEven, &[2.5], 2.0), (RoundEven, &[1.5], 2.0),
        (Fract, &[-1.25], 0.75), (Rsqrt, &[4.0], 0.5), (Sqrt, &[9.0], 3.0), (Exp2, &[3.0], 8.0), (Log2, &[16.0], 4.0),
        (Sin, &[1.0], 0.841471), (Cos, &[1.0], 0.540302), (Flt, &[-2.0, -1.0], 1.0), (Flt, &[1.0, 1.0], 0.0),
        (Fge, &[1.0, 1.0], 1.0), (Fge, &[-1.0, -2.0], 1.0), (Feq, &[0.0, -0.0], 1.0), (Fne, &[0.0, -0.0], 0.0),
    ];
    let operands: Vec<_> = cases.iter().map(|case| floats(case.1)).collect();
    let applied: Vec<_> = cases.iter().zip(&operands).map(|(case, operands)| (case.0, &operands[..])).collect();
    operations(&applied, 1f32.to_bits(), close(cases.iter().map(|case| case.2).collect::<Vec<_>>()));
}

#[test]
fn guards_give_the_same_for_nan_and_infinity_on_every_chip() {
    use Op::*;
    const NAN: f32 = f32::NAN;
    const INF: f32 = f32::INFINITY;
    #[rustfmt::skip]
    let cases: &[(Op, &[f32], f32)] = &[
        (Fmin, &[NAN, 2.0], 2.0), (Fmin, &[2.0, NAN], 2.0), (Fmax, &[NAN, 2.0], 2.0), (Fmax, &[2.0, NAN], 2.0),
        (Fmin, &[-INF, 2.0], -INF), (Fmax, &[INF, 2.0], INF), (Saturate, &[NAN], 0.0), (Saturate, &[INF], 1.0),
        (Saturate, &[-INF], 0.0), (Flt, &[NAN, 1.0], 0.0), (Flt, &[1.0, NAN], 0.0), (Fge, &[NAN, 1.0], 0.0),
        (Fge, &[INF, INF], 1.0), (Feq, &[NAN, NAN], 0.0), (Feq, &[INF, INF], 1.0), (Fne, &[NAN, NAN], 1.0),
    ];
    let operands: Vec<_> = cases.iter().map(|case| floats(case.1)).collect();
    let applied: Vec<_> = cases.iter().zip(&operands).map(|(case, operands)| (case.0, &operands[..])).collect();
    operations(&applied, 1f32.to_bits(), exact(cases.iter().map(|case| case.2.to_bits()).collect::<Vec<_>>()));
}

#[test]
fn integer_operations() {
    use Op::*;
    const M7: u32 = -7i32 as u32;
    #[rustfmt::skip]
    let cases: &[(Op, &[u32], u32)] = &[
        (FloatToInt, &[0xc0f0_0000], M7), (FloatToUint, &[0x4f40_0000], 3 << 30), (IntToFloat, &[M7], 0xc0e0_0000),
        (UintToFloat, &[3 << 30], 0x4f40_0000), (FloatToHalf, &[0x3fc0_0000], 0x3e00), (HalfToFloat, &[0x3e00], 0x3fc0_0000),
        (Iadd, &[M7, 9], 2), (Isub, &[2, 9], M7), (Imul, &[M7, M7], 49), (UmulHigh, &[M7, 4], 3), (ImulHigh, &[M7, 4], !0),
        (Udiv, &[M7, 2], M7 / 2), (Urem, &[M7, 4], 1), (Idiv, &[M7, 2], !2), (Irem, &[M7, 4], !2), (Iabs, &[M7], 7),
        (Imin, &[M7, 4], M7), (Imax, &[M7, 4], 4), (Umin, &[M7, 4], 4), (Umax, &[M7, 4], M7), (Shl, &[3, 34], 12),
        (Ushr, &[M7, 28], 15), (Ishr, &[M7, 2], !1), (UbitField, &[0xabc, 4, 4], 11), (IbitField, &[0xabc, 4, 4], !4),
        (BitCount, &[0x70], 3), (BitReverse, &[6], 3 << 29), (FindLsb, &[0x70], 4), (FindMsb, &[0x70], 6),
        (Ieq, &[4, 4], 1), (Ine, &[4, 4], 0), (Ilt, &[M7, 4], 1), (Ige, &[M7, 4], 0), (Ult, &[M7, 4], 0), (Uge, &[M7, 4], 1),
        (And, &[12, 10], 8), (Or, &[12, 10], 14), (Xor, &[12, 10], 6), (Not, &[6], M7),
    ];
    let applied: Vec<_> = cases.iter().map(|case| (case.0, case.1)).collect();
    operations(&applied, 1, exact(cases.iter().map(|case| case.2).collect::<Vec<_>>()));
}

#[test]
fn loops_break_continue_and_return_lane_by_lane() {
    let built = shader(Stage::Compute, |b| {
        b.workgroup_size([6, 1, 1]);
        let (id, to) = (first_of(b, SystemValue::GlobalId), b.storage_buffer(0, 0, 2));
        let (state, seen) = (b.variable(b.join(b.word(0), b.word(0))), b.variable(b.boolean(false)));
        b.begin_loop();
        let (step, sum) = (b.binary(Op::Iadd, b.component(b.get(state), 0), b.word(1)), b.component(b.get(state), 1));
        b.break_if(b.binary(Op::Ult, id, step));
        b.set(state, b.join(step, sum));
        b.begin_if(b.binary(Op::Ieq, step, b.word(3)));
        b.set(seen, b.boolean(true));
        b.continue_if(b.boolean(true));
        b.begin_else();
        b.return_if(b.binary(Op::Ieq, step, b.word(10)));
        b.end_if();
        b.set(state, b.join(step, b.binary(Op::Iadd, sum, step)));
        b.end_loop();
        b.store(to, id, b.ternary(Op::Select, b.get(seen), b.get(state), b.word(99)));
    });
    let lane = |id: u32| match id {
        ..3 => [99; 2],
        3..10 => [id, id * (id + 1) / 2 - 3],
        _ => [7; 2],
    };
    let expected: Vec<u32> = (0..12).flat_map(lane).collect();
    let run =
        json!({"groups": [2, 1, 1], "buffers": {"0.0": vec![7; 24]}, "expect": {"buffers": {"0.0": exact(expected)}}});
    built.run(run).check();
}

#[test]
fn a_workgroup_shares_memory_across_a_barrier() {
    let built = shader(Stage::Compute, |b| {
        b.workgroup_size([8, 16, 1]);
        let (flags, pairs, local) = (b.shared(1, 3), b.shared(2, 128), b.system(SystemValue::LocalId));
        let lane = b.binary(Op::Iadd, b.binary(Op::Imul, b.component(local, 1), b.word(8)), b.component(local, 0));
        b.store(pairs, lane, b.join(lane, b.component(b.system(SystemValue::GroupId), 1)));
        b.barrier();
        let other = b.load(pairs, b.binary(Op::Isub, b.word(127), lane));
        let index = b.binary(Op::Iadd, b.binary(Op::Imul, b.component(other, 1), b.word(128)), lane);
        let unwritten = b.load(flags, lane);
        b.store(b.storage_buffer(0, 0, 1), index, b.binary(Op::Iadd, b.component(other, 0), unwritten));
    });
    let expected: Vec<u32> = (0..256).map(|index| 127 - index % 128).collect();
    let run =
        json!({"groups": [1, 2, 1], "buffers": {"0.0": vec![7; 256]}, "expect": {"buffers": {"0.0": exact(expected)}}});
    built.run(run).check();
}

#[test]
fn atomics_give_the_old_word() {
    use AtomicOp::*;
    const M7: u32 = -7i32 as u32;
    let cases = [
        (Add, 5),
        (Imin, M7),
        (Imax, 12),
        (Umin, 12),
        (Umax, M7),
        (And, 8),
        (Or, M7 | 12),
        (Xor, M7 ^ 12),
        (Exchange, M7),
    ];
    let built = shader(Stage::Compute, |b| {
        let (words, shared) = (b.storage_buffer(0, 0, 1), b.shared(1, 4));
        for (index, (op, _)) in (0..).zip(cases) {
            b.atomic(op, words, b.word(index), b.word(M7));
        }
        let old = b.compare_exchange(words, b.word(9), b.word(1), b.word(12));
        b.compare_exchange(words, b.word(10), b.word(1), b.word(11));
        b.atomic(Add, shared, b.word(2), old);
        b.store(words, b.word(11), b.atomic(Exchange, shared, b.word(2), b.size(words)));
        b.store(words, b.word(12), b.load(shared, b.word(2)));
    });
    let expected: Vec<u32> = cases.iter().map(|case| case.1).chain([1, 12, 12, 13]).collect();
    let run =
        json!({"groups": [1, 1, 1], "buffers": {"0.0": vec![12; 13]}, "expect": {"buffers": {"0.0": exact(expected)}}});
    built.run(run).may_refuse(&[Target::Nv50]).check();
}

#[test]
fn no_index_leaves_its_place() {
    let built = shader(Stage::Compute, |b| {
        let (stray, seven) = (b.get(b.push_constants(1, 1)), b.word(7));
        let (shared, private) = ([b.shared(1, 4), b.shared(1, 4)], [b.array(1, 40), b.array(1, 40)]);
        let (small, to) = (b.storage_buffer(0, 2, 1), b.storage_buffer(0, 1, 4));
        for place in [shared[0], private[0], small] {
            b.store(place, stray, seven);
        }
        let uniform = b.load(b.uniform_buffer(0, 0, 1, 2), stray);
        let is_foreign = b.ternary(Op::Select, b.binary(Op::Ieq, uniform, b.word(9)), seven, b.word(0));
        let low = b.binary(Op::And, stray, b.word(3));
        b.set(to, b.vec4(b.load(shared[1], low), b.load(private[1], low), is_foreign, b.size(shared[0])));
    });
    let run = |stray: u32| {
        let buffers = json!({"0.0": [1, 2, 9, 9, 9, 9, 9, 9], "0.1": [5, 5, 5, 5], "0.2": [0, 0]});
        json!({"groups": [1, 1, 1], "push": [stray], "buffers": buffers, "expect": {"buffers": {"0.1": exact([0, 0, 0, 4])}}})
    };
    [4, 41, 1 << 30, !0].map(run).into_iter().fold(built, Shader::run).check();
}

#[test]
fn raw_addresses_need_their_grant_and_carry_into_the_high_word() {
    let mut built = shader(Stage::Compute, |b| {
        b.workgroup_size([2, 1, 1]);
        let (addresses, id) = (b.push_constants(2, 2), first_of(b, SystemValue::LocalId));
        let [from, to] = [0, 1].map(|index| b.load(addresses, b.word(index)));
        let far = b.binary(Op::Iadd, id, b.word(1 << 30));
        b.store(b.pointer(to, 2), id, b.load(b.pointer(from, 2), far));
        b.atomic(AtomicOp::Add, b.pointer(to, 1), b.word(4), b.get(b.pointer(b.join(b.word(0x10_0000), b.word(5)), 1)));
    });
    let refusal = kshade::host::compile(&crate::request(Target::Gfx1010, &built.case.source_bytes().unwrap()));
    assert_eq!(refusal.unwrap_err().code, kshade::ErrorCode::NotGranted);
    built.options.grants.raw_addresses = 1;
    let run = json!({
        "groups": [1, 1, 1],
        "push": [0x10_0000, 3, 0x7fff_0000, 1],
        "buffers": {"0x500100000": [1, 2, 3, 4], "0x17fff0000": [0, 0, 0, 0, 10]},
        "expect": {"buffers": {"0x17fff0000": exact([1, 2, 3, 4, 12])}},
    });
    built.run(run).may_refuse(TESLA).may_refuse(&[Target::A420, Target::A530]).check();
}

#[test]
fn a_vertex_shader_keeps_its_last_outputs() {
    let built = shader(Stage::Vertex, |b| {
        let ids = b.join(b.system(SystemValue::VertexIndex), b.system(SystemValue::InstanceIndex));
        let table = b.array(2, 5);
        b.store(table, b.component(ids, 1), ids);
        b.output(slot::GENERIC + 3, b.load(table, b.word(4)));
        b.output(slot::POSITION, b.input(2, 4, Interpolation::Smooth));
        b.output(slot::CLIP_DISTANCE, b.join(b.ratio(-1, 4), b.float(2.0)));
        b.return_if(b.binary(Op::Ieq, b.component(ids, 0), b.word(9)));
        b.output(slot::POSITION, b.float(8.0));
        b.output(slot::GENERIC, b.word(1));
    });
    let run = |vertex: u32, x: f32, reached: u32| {
        json!({
            "inputs": {"2": floats([1.0, 2.0, 3.0, 4.0])},
            "builtins": {"VertexIndex": [vertex], "InstanceIndex": [4], "BaseInstance": [3]},
            "expect": {
                "outputs": {"3": exact([vertex, 4]), "0": exact([reached])},
                "builtins": {"Position": close([x, 2.0, 3.0, 4.0]), "ClipDistance": close([-0.25, 2.0])},
            },
        })
    };
    built.run(run(9, 1.0, 0)).run(run(8, 8.0, 1)).check();
}

#[test]
fn a_fragment_shader_interpolates_differentiates_and_discards() {
    let built = shader(Stage::Fragment, |b| {
        use Interpolation::*;
        let [smooth, flat, linear, centroid] =
            [Smooth, Flat, Linear, Centroid].map(|mode| b.input(mode as u32, 1, mode));
        b.discard_if(b.unary(Op::Not, b.system(SystemValue::FrontFacing)));
        b.output(slot::COLOR_TARGET, b.vec4(smooth, flat, linear, centroid));
        let slopes = b.join(b.unary(Op::Ddx, smooth), b.unary(Op::Ddy, smooth));
        b.output(slot::COLOR_TARGET + 1, b.join(slopes, b.slice(b.system(SystemValue::FragCoord), 0, 2)));
        b.output(slot::DEPTH, b.float(0.25));
    });
    let run = |front: u32, expect| {
        let triangle = floats([1.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0, 9.0, 0.0, 0.0, 0.0]);
        let perspective = json!({"center": [0.25, 0.5], "dx": [0.125, 0.0], "dy": [0.0, 0.125]});
        json!({
            "varyings": {"0": triangle, "1": triangle, "2": triangle, "3": triangle},
            "barycentrics": {"perspective": perspective, "linear": {"center": [0.5, 0.0]}, "centroid": [0.25, 0.0]},
            "builtins": {"FrontFacing": [front], "FragCoord": floats([3.5, 6.5, 0.5, 1.0])},
            "expect": expect,
        })
    };
    let colors = json!({"0": close([5.5, 1.0, 2.0, 5.5625]), "1": close([0.25, 1.0, 3.5, 6.5])});
    let kept = json!({"outputs": colors, "builtins": {"FragDepth": close([0.25])}});
    // Only with several samples can the centroid leave the centre.
    let built = built.state(State { samples: 4, ..State::default() });
    built.run(run(1, kept)).run(run(0, json!({"discarded": true}))).check();
}

/// Texel *i* is four words from `first + 4 * i` on.
fn image(dim: &str, size: [u32; 3], first: u32) -> serde_json::Value {
    let texels: Vec<u32> = (first..first + 4 * size.iter().product::<u32>()).collect();
    json!({"dim": dim, "type": "u32", "size": size, "texels": texels})
}

#[test]
fn textures_of_each_shape_are_read_and_measured() {
    let cases = [
        (Shape::Image1d, "1D", [4, 1, 1], &[3u32][..], 3u32),
        (Shape::Image2d, "2D", [4, 2, 1], &[2, 1], 6),
        (Shape::Image3d, "3D", [4, 2, 3], &[2, 1, 2], 22),
        (Shape::Image2dArray, "2DArray", [4, 2, 3], &[1, 1, 2], 21),
        (Shape::TexelBuffer, "Buffer", [4, 1, 1], &[2], 2),
    ];
    for (shape, dim, size, at, index) in cases {
        let built = shader(Stage::Fragment, |b| {
            let texture = b.texture(1, 2, shape, true);
            b.output(slot::COLOR_TARGET, b.load(texture, b.input(0, at.len() as u32, Interpolation::Flat)));
            b.output(slot::COLOR_TARGET + 1, b.size(texture));
        });
        let outputs = json!({"0": exact([0, 1, 2, 3].map(|word| 4 * index + word)), "1": exact(&size[..at.len()])});
        let run =
            json!({"inputs": {"0": at}, "textures": {"1.2": image(dim, size, 0)}, "expect": {"outputs": outputs}});
        built.run(run).check();
    }
}

#[test]
fn levels_samples_and_faces_are_chosen() {
    let built = shader(Stage::Fragment, |b| {
        let (one, sampler) = (b.input(0, 1, Interpolation::Flat), b.sampler(0, 0));
        let (levels, at, unit) =
            (b.texture(0, 0, Shape::Image2d, true), b.join(one, b.word(0)), b.unary(Op::UintToFloat, one));
        let fetched = b.fetch(levels, at, one);
        let sampled = b.sample_level(levels, sampler, b.join(b.ratio(1, 4), b.ratio(1, 4)), unit);
        let direction = b.join(b.join(b.word(0), b.word(0)), unit);
        let face = b.sample(b.texture(0, 1, Shape::Cube, true), b.sampler(0, 1), direction);
        let [x, y, z] = [fetched, sampled, face].map(|texel| b.component(texel, 0));
        b.output(slot::COLOR_TARGET, b.vec4(x, y, z, one));
    });
    let mut levels = image("2D", [4, 2, 1], 0);
    levels["mips"] = json!([(100..108).collect::<Vec<u32>>()]);
    let textures = json!({"0.0": levels, "0.1": image("Cube", [1, 1, 6], 200)});
    let expect = json!({"outputs": {"0": exact([104, 100, 216, 1])}});
    built.run(json!({"inputs": {"0": [1]}, "textures": textures, "expect": expect})).check();

    let built = shader(Stage::Fragment, |b| {
        let (texture, one) = (b.texture(0, 0, Shape::Multisampled, true), b.input(0, 1, Interpolation::Flat));
        b.output(slot::COLOR_TARGET, b.fetch(texture, b.join(one, b.word(0)), b.word(3)));
    });
    let mut samples = image("2D", [8, 1, 1], 0);
    (samples["size"], samples["samples"]) = (json!([2, 1, 1]), json!(4));
    let run = json!({"inputs": {"0": [1]}, "textures": {"0.0": samples}, "expect": {"outputs": {"0": exact([28, 29, 30, 31])}}});
    built.run(run).may_refuse(&[Target::A330, Target::A420]).check();
}

#[test]
fn a_storage_image_is_read_written_and_updated() {
    let built = shader(Stage::Compute, |b| {
        let image = b.storage_image(0, 0, Shape::Image2d, true);
        let [first, second] = [0, 1].map(|x| b.join(b.word(x), b.word(0)));
        let texel = b.slice(b.load(image, second), 2, 2);
        b.store(image, first, b.join(texel, b.size(image)));
        b.atomic(AtomicOp::Add, image, second, b.word(100));
    });
    let expect = json!({"images": {"0.0": exact([6, 7, 2, 1, 104])}});
    let run = json!({"groups": [1, 1, 1], "images": {"0.0": image("2D", [2, 1, 1], 0)}, "expect": expect});
    built.run(run).may_refuse(&[Target::A420, Target::Nv50]).check();
}

#[test]
fn exact_arithmetic_is_not_simplified() {
    let built = shader(Stage::Vertex, |b| {
        b.exact(true);
        let x = b.input(0, 1, Interpolation::Smooth);
        b.output(slot::GENERIC, b.ternary(Op::Select, b.binary(Op::Fne, x, x), b.word(1), b.word(0)));
    });
    built.run(json!({"inputs": {"0": floats([f32::NAN])}, "expect": {"outputs": {"0": exact([1])}}})).check();
}

#[test]
fn a_merged_vertex_shader_keeps_its_sets() {
    let vertex = record(Stage::Vertex, |b| b.output(slot::GENERIC, b.get(b.uniform_buffer(0, 3, 4, 1))));
    let control = "TESS_CTRL\nPROPERTY TCS_VERTICES_OUT 3\nDCL IN[][0], GENERIC[0]\nDCL OUT[0], TESSOUTER
        MOV OUT[0], IN[1][0]\nEND";
    let previous = Some(crate::request(Target::Gfx1010, &vertex).source);
    let request = kshade::Request { previous, ..crate::request(Target::Gfx1010, control.as_bytes()) };
    let result = kshade::host::compile(&request).unwrap().result;
    let uniform = result.resources.iter().find(|it| it.binding.kind == ResourceKind::UniformBuffer).unwrap();
    assert_eq!((uniform.binding.set, uniform.binding.binding), (0, 3));
}
