//! The shaders that `examples/c/shaders.c` generates, in every simulator.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use kshade::Target;
use kshade::internals::sim::case::Stage;
use serde_json::json;

use crate::common::{Shader, close, exact, floats};
use crate::programs::build;

fn generate(stage: Stage, arguments: &str) -> Shader {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build(&["record", "shaders"]));
    let output = Command::new(&*PROGRAM).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{arguments}");
    Shader::record(stage, &output.stdout).may_refuse(if stage == Stage::Comp { &[Target::A330] } else { &[] })
}

#[test]
fn a_fill_writes_its_pattern_and_stops() {
    for (text, pattern) in
        [("0xdeadbeef", &[0xdead_beef][..]), ("1 2 3", &[1, 2, 3]), ("5 0 0xffffffff 8", &[5, 0, !0, 8])]
    {
        let (before, expected) =
            (vec![7; 80 * pattern.len()], [pattern.repeat(70), vec![7; 10 * pattern.len()]].concat());
        let expect = json!({"buffers": {"0.0": exact(expected)}});
        let run = json!({"groups": [2, 1, 1], "push": [70], "buffers": {"0.0": before}, "expect": expect});
        generate(Stage::Comp, &format!("fill {text}")).run(run).check();
    }
}

#[test]
fn a_copy_goes_as_far_as_both_buffers() {
    for (width, swap, [from, to], groups) in
        [(1, false, [150, 160], 1), (4, true, [600, 530], 2), (3, false, [20, 30], 1)]
    {
        let source: Vec<u32> = (1..=from).map(|index: u32| index.wrapping_mul(0x0102_0305)).collect();
        let copied = source.iter().take((from.min(to) / width * width) as usize);
        let copied = copied.map(|&word| if swap { word.swap_bytes() } else { word });
        let expected: Vec<u32> = copied.chain(std::iter::repeat(7)).take(to as usize).collect();
        let buffers = json!({"0.0": source, "0.1": vec![7; to as usize]});
        let run =
            json!({"groups": [groups, 1, 1], "buffers": buffers, "expect": {"buffers": {"0.1": exact(expected)}}});
        generate(Stage::Comp, &format!("copy {width} {}", u8::from(swap))).run(run).check();
    }
}

/// The rectangle is the right half of a texture of 4x2 texels, and the pixel is the top right one of a target of 2x2.
#[test]
fn a_blit_draws_its_rectangle() {
    let texels: Vec<f32> = (0..32).map(|word| word as f32).collect();
    let texture = json!({"dim": "2D", "type": "f32", "size": [4, 2, 1], "texels": floats(texels)});
    for (flip, swizzle, corners, color) in [
        (0, "rgba", [[0.5, 0.0], [1.5, 0.0], [0.5, 2.0]], [12.0, 13.0, 14.0, 15.0]),
        (1, "bg01", [[0.5, 1.0], [1.5, 1.0], [0.5, -1.0]], [30.0, 29.0, 0.0, 1.0]),
    ] {
        let mut vertex = generate(Stage::Vert, &format!("blit-vertex {flip}"));
        for (index, [x, y]) in [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].into_iter().enumerate() {
            let expect =
                json!({"builtins": {"Position": close([x, y, 0.0, 1.0])}, "outputs": {"0": close(corners[index])}});
            let builtins = json!({"VertexIndex": [index]});
            vertex = vertex.run(json!({"push": floats([0.5, 0.0, 0.5, 1.0]), "builtins": builtins, "expect": expect}));
        }
        vertex.check();

        let run = json!({
            "varyings": {"0": floats(corners.map(|[u, v]| [u, v, 0.0, 0.0]).as_flattened())},
            "barycentrics": {"linear": {"center": [0.375, 0.125], "dx": [0.25, 0.0], "dy": [0.0, 0.25]}},
            "textures": {"0.0": texture},
            "expect": {"outputs": {"0": close(color)}},
        });
        generate(Stage::Frag, &format!("blit-fragment {swizzle}")).run(run).check();
    }
}

#[test]
fn nv12_becomes_rgba() {
    const SIZE: [usize; 2] = [10, 6];
    const PITCH: usize = 14;
    const CHROMA: usize = 90;
    let bytes: Vec<u8> = (0..132u32).map(|index| (index * 73 + 20) as u8).collect();
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    // The matrices as they are usually printed: luma's scale and offset, then Cr to red, Cb and Cr to green, Cb to blue.
    for (flags, [scale, black], [rv, gu, gv, bu]) in [
        ("0 0", [1.164_384, 16.0], [1.596_027, 0.391_762, 0.812_968, 2.017_232]),
        ("1 1", [1.0, 0.0], [1.5748, 0.187_324, 0.468_124, 1.8556]),
    ] {
        // The image is a column wider than the frame, and that column must stay as it is.
        let pixel = |index: usize| {
            let (x, y) = (index % (SIZE[0] + 1), index / (SIZE[0] + 1));
            let luma = scale * (f32::from(bytes[y * PITCH + x]) - black);
            let [u, v] = [0, 1].map(|at| f32::from(bytes[CHROMA + y / 2 * PITCH + x / 2 * 2 + at]) - 128.0);
            let color = [luma + rv * v, luma - gu * u - gv * v, luma + bu * u, 255.0];
            color.map(|level| if x < SIZE[0] { (level / 255.0).clamp(0.0, 1.0) } else { 0.0 })
        };
        let expected: Vec<f32> = (0..(SIZE[0] + 1) * SIZE[1]).flat_map(pixel).collect();
        let image =
            json!({"dim": "2D", "type": "f32", "size": [SIZE[0] + 1, SIZE[1], 1], "texels": vec![0; expected.len()]});
        let expect = json!({"images": {"0.1": close(expected)}});
        let run = json!({"groups": [2, 1, 1], "buffers": {"0.0": words}, "images": {"0.1": image}, "expect": expect});
        generate(Stage::Comp, &format!("nv12 {} {} {PITCH} {CHROMA} {flags}", SIZE[0], SIZE[1])).run(run).check();
    }
}
