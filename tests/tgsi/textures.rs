//! The texture opcodes, on textures whose texels say where they are.

use super::*;

/// Four texels wide, with three levels. Each texel is `(x, y, z, level)`; for a shadow test, x alone, in eighths.
fn texture(dim: &str, is_depth: bool) -> Value {
    let [height, depth] = match dim {
        "1D" | "Buffer" => [1, 1],
        "1DArray" => [1, 4],
        "2D" => [4, 1],
        "Cube" => [4, 6],
        "CubeArray" => [4, 12],
        _ => [4, 4],
    };
    let level = |level: u32| {
        let shrink = |size: u32| (size >> level).max(1);
        let (width, height, depth) = (shrink(4), shrink(height), if dim == "3D" { shrink(depth) } else { depth });
        let places =
            (0..width * height * depth).map(|at| [at % width, at / width % height, at / width / height, level]);
        floats(places.flatten().map(|number| number as f32 / if is_depth { 8.0 } else { 1.0 }).collect::<Vec<_>>())
    };
    let mips = if dim == "Buffer" { vec![] } else { vec![level(1), level(2)] };
    json!({"dim": dim, "type": "f32", "size": [4, height, depth], "wrap": "clamp", "texels": level(0), "mips": mips})
}

fn dim_of(target: &str) -> &'static str {
    match target.trim_start_matches("SHADOW") {
        "BUFFER" => "Buffer",
        "1D" => "1D",
        "1D_ARRAY" => "1DArray",
        "2D_ARRAY" => "2DArray",
        "3D" => "3D",
        "CUBE" => "Cube",
        "CUBEARRAY" => "CubeArray",
        _ => "2D",
    }
}

/// A fragment shader with three flat inputs. In `code`, `@` stands for `SAMP[0]` and the target.
fn fragment(target: &str, code: &str) -> Shader {
    let is_recent =
        ["TG4", "GATHER4", "LOD", "CUBEARRAY", "MSAA"].iter().any(|word| format!("{target}{code}").contains(word));
    let code = code.replace('@', &format!("SAMP[0], {target}"));
    Shader::tgsi(&format!(
        "FRAG\nDCL IN[0..2], GENERIC[0], CONSTANT\nDCL OUT[0], COLOR\nDCL SAMP[0]\nDCL SVIEW[0], {target}, FLOAT
         IMM INT32 {{1, -1, 0, 2}}\n{code}\nEND"
    ))
    .may_refuse(if is_recent { OLD_CHIPS } else { &[] })
}

fn run(texture: Value, sources: &[Vec<u32>], result: Value) -> Value {
    json!({"inputs": inputs(sources), "textures": {"SAMP[0]": texture}, "expect": {"outputs": {"0": result}}})
}

fn samples(target: &str, code: &str, sources: &[[f32; 4]], result: [f32; 4]) {
    let sources: Vec<_> = sources.iter().map(floats).collect();
    fragment(target, code).run(run(texture(dim_of(target), false), &sources, close(result))).check();
}

#[test]
fn each_target_takes_its_coordinates() {
    let cases = [
        ("1D", [0.6, 9.0, 9.0, 9.0], [2.0, 0.0, 0.0, 0.0]),
        ("1D_ARRAY", [0.6, 3.0, 9.0, 9.0], [2.0, 0.0, 3.0, 0.0]),
        ("2D", [0.6, 0.3, 9.0, 9.0], [2.0, 1.0, 0.0, 0.0]),
        ("RECT", [2.5, 1.5, 9.0, 9.0], [2.0, 1.0, 0.0, 0.0]),
        ("2D_ARRAY", [0.6, 0.3, 2.6, 9.0], [2.0, 1.0, 3.0, 0.0]),
        ("3D", [0.6, 0.3, 0.8, 9.0], [2.0, 1.0, 3.0, 0.0]),
        ("CUBE", [0.25, 0.25, 1.0, 9.0], [2.0, 1.0, 4.0, 0.0]),
        ("CUBEARRAY", [0.25, 0.25, 1.0, 1.0], [2.0, 1.0, 10.0, 0.0]),
    ];
    for (target, coordinates, texel) in cases {
        samples(target, "TEX OUT[0], IN[0], @", &[coordinates], texel);
    }
    samples("2D", "TXP OUT[0], IN[0], @", &[[1.2, 0.6, 9.0, 2.0]], [2.0, 1.0, 0.0, 0.0]);
    samples("2D", "TEX OUT[0], IN[0], @, IMM[0].xyz", &[[0.6, 0.3, 0.0, 0.0]], [3.0, 0.0, 0.0, 0.0]);
}

#[test]
fn levels() {
    let (place, level_one) = ([0.6, 0.3, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]);
    let gradients = [place, [0.5, 0.0, 0.0, 0.0], [0.0, 0.5, 0.0, 0.0]];
    samples("2D", "TXL OUT[0], IN[0], @", &[place], level_one);
    samples("2D", "TEX_LZ OUT[0], IN[0], @", &[place], [2.0, 1.0, 0.0, 0.0]);
    samples("2D", "TXD OUT[0], IN[0], IN[1], IN[2], @", &gradients, level_one);
    samples("CUBEARRAY", "TXL2 OUT[0], IN[0], IN[1], @", &[[0.25, 0.25, 1.0, 1.0], [1.0; 4]], [1.0, 0.0, 10.0, 1.0]);
    samples("2D", "SAMPLE OUT[0], IN[0], SVIEW[0].yxwx, SAMP[0]", &[place], [1.0, 2.0, 0.0, 2.0]);
    samples("2D", "SAMPLE_L OUT[0], IN[0], SVIEW[0], SAMP[0], IN[0].w", &[place], level_one);
    samples("2D", "SAMPLE_D OUT[0], IN[0], SVIEW[0], SAMP[0], IN[1], IN[2]", &gradients, level_one);
}

#[test]
fn derivatives_choose_the_level_and_a_bias_moves_it() {
    let cases = [
        ("2D", "TEX OUT[0], IN[3], @", [1.0, 0.0, 0.0, 1.0]),
        ("2D", "TXB OUT[0], IN[3], @", [0.0, 0.0, 0.0, 2.0]),
        ("2D", "TXB2 OUT[0], IN[3], -IN[3].w, @", [2.0, 1.0, 0.0, 0.0]),
        ("2D", "SAMPLE_B OUT[0], IN[3], SVIEW[0], SAMP[0], IN[3].w", [0.0, 0.0, 0.0, 2.0]),
        ("2D", "LODQ OUT[0].xy, IN[3], @", [1.0, 1.0, 0.0, 0.0]),
        ("2D", "LOD OUT[0], IN[3], SVIEW[0], SAMP[0]", [1.0, 1.0, 0.0, 0.0]),
    ];
    for (target, code, result) in cases {
        let mut run = run(texture("2D", false), &[], close(result));
        run["varyings"] = json!({"3": floats([0.6, 0.3, 0.0, 1.0, 1.6, 0.3, 0.0, 1.0, 0.6, 1.3, 0.0, 1.0])});
        run["barycentrics"] = json!({"perspective": {"dx": [0.5, 0.0], "dy": [0.0, 0.5]}});
        fragment(target, &format!("DCL IN[3], GENERIC[3], PERSPECTIVE\n{code}")).run(run).check();
    }
}

#[test]
fn a_vertex_shader_samples_the_base_level_with_no_view_declared() {
    let mut run = gives(&[floats([0.6, 0.3, 0.0, 0.0])], close([2.0, 1.0, 0.0, 0.0]));
    run["textures"] = json!({"SAMP[3]": texture("2D", false)});
    vertex("DCL SAMP[3]\nTEX OUT[1], IN[0], SAMP[3], 2D").run(run).check();
}

#[test]
fn shadow_references_are_where_the_target_leaves_room() {
    // The texel is 2/8. The reference, marked by a NaN, is just below it and then just above.
    const R: f32 = f32::NAN;
    let cases = [
        ("SHADOW1D", "TEX OUT[0], IN[0], @", [[0.6, 9.0, R, 9.0], [9.0; 4]]),
        ("SHADOW1D_ARRAY", "TEX OUT[0], IN[0], @", [[0.6, 1.0, R, 9.0], [9.0; 4]]),
        ("SHADOW2D", "TXL OUT[0], IN[0], @", [[0.6, 0.3, R, 0.0], [9.0; 4]]),
        ("SHADOW2D", "ADD OUT[0], IN[0], IN[0]\nTXP OUT[0], OUT[0], @", [[0.6, 0.3, R, 1.0], [9.0; 4]]),
        ("SHADOWRECT", "TEX OUT[0], IN[0], @", [[2.5, 1.5, R, 9.0], [9.0; 4]]),
        ("SHADOW2D_ARRAY", "TEX OUT[0], IN[0], @", [[0.6, 0.3, 1.0, R], [9.0; 4]]),
        ("SHADOWCUBE", "TXB2 OUT[0], IN[0], IN[1], @", [[0.25, 0.25, 1.0, R], [0.0; 4]]),
        ("SHADOWCUBEARRAY", "TEX2 OUT[0], IN[0], IN[1], @", [[0.25, 0.25, 1.0, 1.0], [R, 9.0, 9.0, 9.0]]),
        ("SHADOWCUBEARRAY", "TXL2 OUT[0], IN[0], IN[1], @", [[0.25, 0.25, 1.0, 1.0], [R, 0.0, 9.0, 9.0]]),
        ("SHADOWCUBEARRAY", "TXB2 OUT[0], IN[0], IN[1], @", [[0.25, 0.25, 1.0, 1.0], [R, 0.0, 9.0, 9.0]]),
        ("2D", "SAMPLE_C OUT[0], IN[0], SVIEW[0], SAMP[0], IN[1].y", [[0.6, 0.3, 9.0, 9.0], [9.0, R, 9.0, 9.0]]),
        ("2D", "SAMPLE_C_LZ OUT[0], IN[0], SVIEW[0], SAMP[0], IN[1]", [[0.6, 0.3, 9.0, 9.0], [R, 9.0, 9.0, 9.0]]),
    ];
    for (target, code, sources) in cases {
        let runs = [(0.2, 1.0), (0.3, 0.0)].map(|(reference, passed)| {
            let sources =
                sources.map(|source| floats(source.map(|value| if value.is_nan() { reference } else { value })));
            run(texture(dim_of(target), true), &sources, close([passed, passed, passed, 1.0]))
        });
        runs.into_iter().fold(fragment(target, code), Shader::run).check();
    }
}

#[test]
fn gathers() {
    let corner = [[0.5, 0.5, 0.0, 0.0]];
    samples("2D", "TG4 OUT[0], IN[0], IMM[0].z, @", &corner, [1.0, 2.0, 2.0, 1.0]);
    samples("2D", "TG4 OUT[0], IN[0], IMM[0].x, @, IMM[0].xyz", &corner, [1.0, 1.0, 0.0, 0.0]);
    samples("2D", "TG4 OUT[0], IN[0], NULL[0], SAMP[0].yyyy, 2D", &corner, [2.0, 2.0, 1.0, 1.0]);
    samples("2D", "GATHER4 OUT[0], IN[0], SVIEW[0], SAMP[0]", &corner, [1.0, 2.0, 2.0, 1.0]);
    let four = "TG4 OUT[0], IN[0], IMM[0].z, @, IMM[0].xzz, IMM[0].yzz, IMM[0].zzz, IMM[0].wzz";
    samples("2D", four, &corner, [2.0, 0.0, 1.0, 3.0]);
    let compared = run(texture("2D", true), &[floats([0.5, 0.5, 0.2, 0.0])], close([0.0, 1.0, 1.0, 0.0]));
    fragment("SHADOW2D", "TG4 OUT[0], IN[0], IMM[0].z, @").run(compared).check();
}

#[test]
fn fetches() {
    let cases = [
        ("BUFFER", "TXF OUT[0], IN[0], @", [3, 9, 9, 9], [3.0, 0.0, 0.0, 0.0]),
        ("1D_ARRAY", "TXF OUT[0], IN[0], @", [1, 2, 9, 1], [1.0, 0.0, 2.0, 1.0]),
        ("2D", "TXF OUT[0], IN[0], @, IMM[0].xyz", [1, 2, 9, 0], [2.0, 1.0, 0.0, 0.0]),
        ("3D", "TXF_LZ OUT[0], IN[0], @", [1, 2, 3, 1], [1.0, 2.0, 3.0, 0.0]),
        ("2D_ARRAY", "SAMPLE_I OUT[0], IN[0], SVIEW[0]", [1, 0, 3, 1], [1.0, 0.0, 3.0, 1.0]),
    ];
    for (target, code, place, texel) in cases {
        fragment(target, code).run(run(texture(dim_of(target), false), &[ints(place)], close(texel))).check();
    }
}

#[test]
fn multisampled_textures() {
    let texels = floats((0..32).map(|word| word as f32).collect::<Vec<_>>());
    let image = json!({"dim": "2D", "type": "f32", "size": [2, 1, 1], "samples": 4, "texels": texels});
    let cases = [
        ("TXF OUT[0], IN[0], @", close([24.0, 25.0, 26.0, 27.0])),
        ("SAMPLE_I_MS OUT[0], IN[0], SVIEW[0], IN[0].x", close([20.0, 21.0, 22.0, 23.0])),
        ("TXQS OUT[0], @", exact([4])),
        ("SAMPLE_INFO OUT[0], SVIEW[0]", exact([4, 0, 0, 0])),
        ("TXQ OUT[0], IN[0], @", exact([2, 1])),
    ];
    for (code, result) in cases {
        fragment("2D_MSAA", code).run(run(image.clone(), &[ints([1, 0, 0, 2])], result)).check();
    }
}

#[test]
fn sizes() {
    let cases = [
        ("BUFFER", "TXQ OUT[0], IN[0], @", vec![4]),
        ("1D_ARRAY", "TXQ OUT[0], IN[0], @", vec![2, 4, 0, 3]),
        ("3D", "TXQ OUT[0], IN[0], @", vec![2, 2, 2, 3]),
        ("CUBEARRAY", "TXQ OUT[0], IN[0], @", vec![2, 2, 2, 3]),
        ("2D", "TXQ_LZ OUT[0], @", vec![4, 4, 0, 3]),
        ("2D_ARRAY", "SVIEWINFO OUT[0], IN[0], SVIEW[0]", vec![2, 2, 4, 3]),
    ];
    for (target, code, size) in cases {
        fragment(target, code).run(run(texture(dim_of(target), false), &[ints([1; 4])], exact(size))).check();
    }
}

#[test]
fn a_sampler_index_stays_in_its_run() {
    let flat = |value: f32| json!({"dim": "2D", "type": "f32", "size": [1, 1, 1], "texels": floats([value; 4])});
    let code = "DCL SAMP[2..3]\nDCL SAMP[5]\nTEX OUT[0], IN[0], SAMP[IN[1].x+2], 2D";
    let runs = [(0, 2.0), (1, 3.0), (2, 3.0), (3, 3.0), (-2, 3.0), (i32::MIN, 3.0)].map(|(index, value)| {
        let mut run = run(flat(0.0), &[floats([0.5; 4]), ints([index; 4])], close([value; 4]));
        [2, 3, 5].into_iter().for_each(|unit| run["textures"][format!("SAMP[{unit}]")] = flat(unit as f32));
        run
    });
    runs.into_iter().fold(fragment("2D", code).may_refuse(OLD_CHIPS), Shader::run).check();
}
