//! Branches, loops, switches and subroutines.

use super::*;

/// Runs `body` with n in `IN[0].x`, for each n, and expects `TEMP[0].x` to end as `model` says. `IMM[0]` and `IMM[1]`
/// hold the numbers 0 to 7.
fn computes(body: &str, cases: std::ops::Range<u32>, model: impl Fn(u32) -> u32) {
    let declarations = "DCL TEMP[0..1]\nIMM UINT32 {0, 1, 2, 3}\nIMM UINT32 {4, 5, 6, 7}";
    let (main, subroutines) = body.split_once(" END\n").unwrap_or((body, ""));
    let shader = vertex(&format!("{declarations}\n{main}\nMOV OUT[1], TEMP[0]\nEND\n{subroutines}"));
    cases.fold(shader, |shader, n| shader.run(gives(&[vec![n; 4]], exact([model(n)])))).check();
}

/// Appends a digit to `TEMP[0].x`, which so records the path taken, in octal.
fn mark(digit: u32) -> String {
    let (register, component) = (digit / 4, ["x", "y", "z", "w"][digit as usize % 4]);
    format!("SHL TEMP[0].x, TEMP[0], IMM[0].w\nOR TEMP[0].x, TEMP[0], IMM[{register}].{component}")
}

#[test]
fn if_tests_a_float_and_uif_a_word() {
    for (opcode, minus_zero) in [("IF", 2.0), ("UIF", 1.0)] {
        vertex(&format!(
            "IMM FLT32 {{1, 2}}\n{opcode} IN[0].y\nMOV OUT[1], IMM[0].x\nELSE\nMOV OUT[1], IMM[0].y\nENDIF"
        ))
        .run(gives(&[floats([0.0, 0.5, 0.0, 0.0])], close([1.0; 4])))
        .run(gives(&[floats([1.0, 0.0, 1.0, 1.0])], close([2.0; 4])))
        .run(gives(&[floats([-0.0; 4])], close([minus_zero; 4])))
        .check();
    }
}

#[test]
fn loops_break_and_continue() {
    let body = |leave: &str| {
        format!(
            "BGNLOOP
               USGE TEMP[1].y, TEMP[1].x, IN[0].x
               {leave}
               UADD TEMP[1].x, TEMP[1], IMM[0].y
               AND TEMP[1].z, TEMP[1].x, IMM[0].y
               UIF TEMP[1].z
                 UADD TEMP[0].x, TEMP[0], IMM[0].y
                 CONT
               ENDIF
               UMAD TEMP[0].x, TEMP[0], IMM[0].w, TEMP[1]
               CONT
             ENDLOOP"
        )
    };
    for leave in ["BREAKC TEMP[1].y", "UIF TEMP[1].y\nBRK\nENDIF", "UIF TEMP[1].y\nBRK\nELSE\nNOP\nENDIF"] {
        computes(&body(leave), 0..6, |n| (1..=n).fold(0, |sum, i| if i % 2 == 1 { sum + 1 } else { sum * 3 + i }));
    }
}

#[test]
fn a_value_reaches_the_next_round_of_an_outer_loop() {
    let body = "BGNLOOP
                  UADD TEMP[0].x, TEMP[0], TEMP[1].w
                  USGE TEMP[1].y, TEMP[1].x, IN[0].x
                  BREAKC TEMP[1].y
                  BGNLOOP
                    UADD TEMP[1].x, TEMP[1], IMM[0].y
                    MOV TEMP[1].w, TEMP[1].x
                    BRK
                  ENDLOOP
                ENDLOOP";
    computes(body, 0..5, |n| n * (n + 1) / 2);
}

#[test]
fn switch_falls_through_into_and_out_of_default() {
    let [m1, m2, m3, m4, m5, m6] = [1, 2, 3, 4, 5, 6].map(mark);
    let body = format!(
        "SWITCH IN[0].x
         CASE IMM[0].x
         CASE IMM[0].y
           {m1}
           BRK
         CASE IMM[0].z
           {m2}
         DEFAULT
           {m3}
           USEQ TEMP[1].x, IN[0].x, IMM[1].z
           UIF TEMP[1].x
             BRK
           ENDIF
         CASE IMM[0].w
           {m4}
           BRK
         CASE IMM[1].x
           BRK
         CASE IMM[1].y
           {m5}
         ENDSWITCH
         {m6}"
    );
    computes(&body, 0..8, |n| [0o16, 0o16, 0o2346, 0o46, 0o6, 0o56, 0o36, 0o346][n as usize]);
}

#[test]
fn in_a_loop_a_switch_takes_the_break_but_not_the_continue() {
    let [m1, m2, m3, m4] = [1, 2, 3, 4].map(mark);
    let body = format!(
        "BGNLOOP
           USGE TEMP[1].y, TEMP[1].x, IN[0].x
           BREAKC TEMP[1].y
           UADD TEMP[1].x, TEMP[1], IMM[0].y
           SWITCH TEMP[1].x
           CASE IMM[0].y
             {m1}
             CONT
           CASE IMM[0].z
             SWITCH IN[0].x
             CASE IMM[0].z
               {m2}
               BRK
             ENDSWITCH
           CASE IMM[1].x
             {m3}
             BRK
           ENDSWITCH
           {m4}
         ENDLOOP"
    );
    computes(&body, 0..5, |n| [0, 0o1, 0o1234, 0o1344, 0o134434][n as usize]);
}

#[test]
fn a_switch_may_have_more_cases_than_ifs_may_nest() {
    let immediates: String = (0..300).map(|n| format!("IMM UINT32 {{{n}, {}}}\n", n * n)).collect();
    let cases: String = (2..302).map(|n| format!("CASE IMM[{n}].x\nMOV TEMP[0].x, IMM[{n}].y\nBRK\n")).collect();
    computes(&format!("{immediates}SWITCH IN[0].x\n{cases}ENDSWITCH"), 299..301, |n| if n < 300 { n * n } else { 0 });
}

#[test]
fn subroutines_nest_and_return_from_loops() {
    let [m1, m2, m3] = [1, 2, 3].map(mark);
    let body = format!(
        "0: CAL :4
         1: CAL :16
         END
         4: BGNSUB
              BGNLOOP
                USGE TEMP[1].y, TEMP[1].x, IN[0].x
                UIF TEMP[1].y
                  {m1}
                  RET
                ENDIF
                UADD TEMP[1].x, TEMP[1], IMM[0].y
                CAL :16
              ENDLOOP
            ENDSUB
         16: BGNSUB
              {m2}
              UIF IN[0].x
                RET
              ENDIF
              {m3}
              RET
            ENDSUB"
    );
    computes(&body, 0..3, |n| [0o123, 0o212, 0o2212][n as usize]);
}

#[test]
fn a_subroutine_may_come_first_and_main_may_return() {
    vertex("BGNSUB\nADD OUT[1], OUT[1], IN[1]\nENDSUB\nCAL :0\nIF IN[0].x\nRET\nENDIF\nCAL :0\nRET\nCAL :0")
        .run(gives(&[[1.0; 4], [3.0; 4]].map(floats), close([3.0; 4])))
        .run(gives(&[[0.0; 4], [3.0; 4]].map(floats), close([6.0; 4])))
        .check();
}

#[test]
fn lanes_go_their_own_ways() {
    let text = "COMP
        PROPERTY CS_FIXED_BLOCK_WIDTH 70
        DCL SV[0], THREAD_ID
        DCL BUFFER[0]
        DCL TEMP[0..1]
        IMM UINT32 {0, 1, 2, 5}
        UMOD TEMP[1].x, SV[0], IMM[0].w
        BGNLOOP
          SWITCH TEMP[1].x
          CASE IMM[0].x
            SHL TEMP[1].y, SV[0].x, IMM[0].z
            STORE BUFFER[0].x, TEMP[1].y, TEMP[0]
            RET
          CASE IMM[0].z
            UADD TEMP[0].x, TEMP[0], SV[0]
          DEFAULT
            UADD TEMP[0].x, TEMP[0], IMM[0].w
          ENDSWITCH
          UADD TEMP[1].x, TEMP[1], -IMM[0].y
        ENDLOOP
        END";
    let results: Vec<u32> = (0..70).map(|lane| lane % 5 * 5 + if lane % 5 >= 2 { lane } else { 0 }).collect();
    let expect = json!({"buffers": {"BUFFER[0]": exact(results)}});
    let run = json!({"groups": [1, 1, 1], "buffers": {"BUFFER[0]": vec![9; 70]}, "expect": expect});
    Shader::tgsi(text).may_refuse(OLD_CHIPS).run(run).check();
}

#[test]
fn code_without_branches_needs_no_variables() {
    let text = "FRAG\nDCL IN[0], GENERIC[0], LINEAR\nDCL OUT[0], COLOR\nDCL TEMP[0..40], ARRAY(1)\nDCL TEMP[41]
                ADD TEMP[30], IN[0], TEMP[41]\nKILL_IF TEMP[30]\nMUL OUT[0].xy, TEMP[30], TEMP[2]\nEND";
    assert_eq!(translated(text, State::default(), |shader| shader.interface.variables.len()), Ok(0));
}
