//! Comparisons, minima, saturation and selects of NaN and infinity, in each form that the selector gives them.

use super::*;

const NAN: f32 = f32::NAN;
const VALUES: [f32; 7] = [NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, 0.5, -2.0, 3.0];

/// Steps from `$X` and `$Y` to `$R`, with `$0` and `$1` for those floats, and what they must give.
type Guard = (&'static str, fn(f32, f32) -> f32);

fn saturated(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) }
}

const GUARDS: [Guard; 14] = [
    ("MIN $R, $X, $Y", f32::min),
    ("MAX $R, -$X, $Y", |x, y| (-x).max(y)),
    ("MAX $R, $X, $Y; MIN $R, $R, $1", |x, y| x.max(y).min(1.0)),
    ("MOV_SAT $R, -$X", |x, _| saturated(-x)),
    ("ADD_SAT $R, $X, $Y", |x, y| saturated(x + y)),
    ("MAD_SAT $R, $X, $Y, $X", |x, y| saturated(x * y + x)),
    ("MIN_SAT $R, $X, $Y", |x, y| saturated(x.min(y))),
    ("SLT $R, $X, $Y", |x, y| f32::from(x < y)),
    ("SGE $R, $X, -$Y", |x, y| f32::from(x >= -y)),
    ("SEQ $R, $X, $Y", |x, y| f32::from(x == y)),
    ("SNE $R, $X, $Y", |x, y| f32::from(x != y)),
    ("FSLT $R, $X, $Y; NOT $R, $R; UCMP $R, $R, $X, $Y", |x, y| if x < y { y } else { x }),
    ("CMP $R, $X, $Y, $1", |x, y| if x < 0.0 { y } else { 1.0 }),
    // A loop keeps its branch.
    ("MOV $R, $0; BGNLOOP; FSGE $T, $X, $Y; NOT $T, $T; OR $T, $T, $R; BREAKC $T; MOV $R, $1; ENDLOOP", |x, y| {
        f32::from(x >= y)
    }),
];

/// `y` names the second source, which holds one of `seconds`. The output has 7 in place of a NaN, whose bits are free.
fn check_guards(before: &str, [x, y]: [&str; 2], after: &str, seconds: &[f32]) {
    for (steps, expected) in GUARDS {
        let steps = format!("{before}; {steps}; {after}; FSNE $T, $R, $R; UCMP OUT[1], $T, IMM[0].z, $R");
        let names = [("$X", x), ("$Y", y), ("$R", "TEMP[0].x"), ("$T", "TEMP[1].x"), ("$0", "IMM[0].x")];
        let steps = names.iter().fold(steps.replace("$1", "IMM[0].y"), |text, (name, place)| text.replace(name, place));
        let mut shader =
            Shader::tgsi(&vertex(&format!("IMM FLT32 {{0.0, 1.0, 7.0, 0.5}}\n{}", steps.replace(';', "\n"))));
        for (first, &second) in VALUES.into_iter().flat_map(|first| seconds.iter().map(move |second| (first, second))) {
            let result = Some(expected(first, second)).filter(|result| !result.is_nan()).unwrap_or(7.0);
            let mut run = turns(floats([first, second, 0.0, 0.0]), &floats([second; 4]), []);
            run["expect"]["outputs"]["1"] = close([result; 4]);
            shader = shader.run(run);
        }
        shader.check_on(&Vec::from_iter(ADRENO.iter().map(|&target| Engine::Chip(target))));
    }
}

#[test]
fn in_registers() {
    check_guards("", ["IN[1].x", "IN[1].y"], "", &VALUES);
}

#[test]
fn against_the_constant_file_and_the_table_of_floats() {
    check_guards("", ["IN[1].x", "CONST[0][0].x"], "", &VALUES);
    check_guards("", ["IN[1].x", "IMM[0].w"], "", &[0.5]);
}

#[test]
fn between_conversions_to_halves() {
    let narrowed = "PK2H TEMP[2].x, IN[1]; UP2H TEMP[2], TEMP[2].x";
    check_guards(narrowed, ["TEMP[2].x", "TEMP[2].y"], "PK2H $R, $R; UP2H $R, $R", &VALUES);
}
