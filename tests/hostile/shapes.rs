//! Shaders that are made to be slow to compile. Each is a function of a count, and grows in step with it.

use crate::assembler::{assemble, bytes};

pub struct Shape {
    pub name: &'static str,
    pub make: fn(u32) -> Vec<u8>,
}

fn repeat(count: u32, each: impl Fn(u32) -> String) -> String {
    (0..count).map(each).collect()
}

/// A fragment shader, whose instructions stand between semicolons. `TEMP[0]` starts as an input and ends as the output.
fn tgsi(declarations: &str, body: &str, subroutines: &str) -> Vec<u8> {
    let start = "FRAG;DCL IN[0], GENERIC[0], CONSTANT;DCL OUT[0], COLOR;DCL CONST[0..4000];DCL SAMP[0];DCL TEMP[0..3]";
    let text = format!("{start};{declarations};MOV TEMP[0],IN[0];{body};MOV OUT[0],TEMP[0];END;{subroutines}");
    text.replace(';', "\n").into_bytes()
}

fn plain(count: u32, each: impl Fn(u32) -> String) -> Vec<u8> {
    tgsi("", &repeat(count, each), "")
}

/// `body` between the making of `count` values and their use. They are in `TEMP[4]` and up.
fn with_live(count: u32, body: &str) -> Vec<u8> {
    let count = count.min(16_000);
    let made =
        repeat(count, |at| format!("UMUL TEMP[{}].x,TEMP[{}],IN[0].y;", at + 4, if at == 0 { 0 } else { at + 3 }));
    let used = repeat(count, |at| format!("UMAD TEMP[0].x,TEMP[0],IN[0].z,TEMP[{}];", count + 3 - at));
    tgsi(&format!("DCL TEMP[4..{}]", count + 3), &format!("{made}{body}{used}"), "")
}

/// A subroutine of 64 times `instruction`, which is called `count` times.
fn inlined(count: u32, instruction: &str) -> Vec<u8> {
    let subroutine = format!("BGNSUB;{}ENDSUB", format!("{instruction};").repeat(64));
    tgsi("", &format!("CAL :{};", count + 3).repeat(count as usize), &subroutine)
}

fn compute(count: u32, each: impl Fn(u32) -> String) -> Vec<u8> {
    let start = "COMP;PROPERTY CS_FIXED_BLOCK_WIDTH 64;DCL SV[0], THREAD_ID;DCL BUFFER[0];DCL MEMORY[0], SHARED";
    let text =
        format!("{start};DCL TEMP[0..1];MOV TEMP[0],SV[0];{};STORE BUFFER[0],SV[0],TEMP[0];END", repeat(count, each));
    text.replace(';', "\n").into_bytes()
}

/// A vertex shader that starts with the input `%x`, and has the output `%out`.
fn spirv(body: &str, functions: &str) -> Vec<u8> {
    bytes(&assemble(
        3,
        &format!(
            r#"Capability Shader; MemoryModel Logical GLSL450; EntryPoint Vertex %main "main"
            %void = TypeVoid; %bool = TypeBool; %uint = TypeInt 32 0; %float = TypeFloat 32
            %out = Variable Output*%uint Output [Location 0]; %in = Variable Input*%uint Input [Location 0]
            %main = Function %void 0 (TypeFunction %void); entry: %x = Load %uint %in; {body}; Return; FunctionEnd
            {functions}"#
        ),
    ))
}

/// A function that is called `count` times.
fn called(count: u32, body: &str) -> Vec<u8> {
    let function = format!("%f = Function %void 0 (TypeFunction %void); start: {body}; Return; FunctionEnd");
    spirv(&repeat(count, |at| format!("%c{at} = FunctionCall %void %f;")), &function)
}

const LARGE: &str = "%large = TypeArray (TypeVector %uint 4) #16000";

/// Constants that value numbering sends to one bucket: this undoes its hash, for results whose halves cancel.
pub fn colliding_constant(index: u32) -> u32 {
    const INVERSE: u32 = 0x0e8b_2f51;
    const ABSENT_OPERANDS: u32 = u32::MAX;
    let unmix = |state: u32| state.wrapping_mul(INVERSE);
    unmix((unmix(index % 0x10000 * 0x10001) ^ ABSENT_OPERANDS).rotate_right(13))
}

macro_rules! shapes {
    ($($name:literal |$count:ident| $make:expr;)*) => {
        pub const SHAPES: &[Shape] = &[$(Shape { name: $name, make: |$count| $make }),*];
    };
}

shapes! {
    "white space" |n| plain(n, |_| " \t \n".into());
    "declarations" |n| plain(n, |at| format!("DCL CONST[{}][0..16000];", at % 100 + 1));
    "dead code" |n| inlined(n, "MAD TEMP[1],TEMP[1],IN[0],TEMP[1]");
    "a chain" |n| inlined(n, "MAD TEMP[0],TEMP[0].yzwx,IN[0],TEMP[0]");
    "a wide sum" |n| plain(n, |at| format!("MAD TEMP[0],CONST[{}],IN[0],TEMP[0];", at % 4000));
    "divisions" |n| inlined(n, "IDIV TEMP[0],IN[0],TEMP[0]");
    "folded powers" |n| tgsi("IMM FLT32 {1.1,0.3,2.2,3.3};MOV TEMP[1],IMM[0]", &"LIT TEMP[1],TEMP[1].zzzy;SCS TEMP[1],TEMP[1];".repeat(n as usize), "");
    "samples" |n| inlined(n, "TEX TEMP[0],TEMP[0],SAMP[0],2D");
    "gradients" |n| inlined(n, "TXD TEMP[0],TEMP[0],IN[0],TEMP[0],SAMP[0],CUBE");
    "uniform loads" |n| inlined(n, "MOV TEMP[0],CONST[TEMP[0].x]");
    "distinct constants" |n| plain(n.min(16_000), |at| format!("IMM UINT32 {{{at}1,{at}2,{at}3,{at}4}};MAD TEMP[0],TEMP[0],TEMP[0],IMM[{at}];"));
    "colliding constants" |n| spirv(&format!("%s0 = Not %uint %x; {} Store %out %s{n}", repeat(n, |at| {
        format!("%s{} = IMul %uint (BitwiseXor %uint %s{at} #{}) %x;", at + 1, colliding_constant(at))
    })), "");
    "branches" |n| inlined(n, "UIF TEMP[0].x;TEX TEMP[0],TEMP[0],SAMP[0],2D;ENDIF");
    "loops" |n| plain(n, |_| "BGNLOOP;BREAKC TEMP[0].x;MUL TEMP[0],TEMP[0],IN[0];ENDLOOP;".into());
    "loops that never end" |n| tgsi("IMM FLT32 {0.3,9.0}", &"MOV TEMP[1],IMM[0];BGNLOOP;MUL TEMP[1].x,TEMP[1],IMM[0];FSGE TEMP[2].x,TEMP[1],IMM[0].y;BREAKC TEMP[2].x;MUL TEMP[0],TEMP[0],IN[0];ENDLOOP;".repeat(n as usize), "");
    "discards" |n| plain(n, |_| "KILL_IF TEMP[0];DDX TEMP[0],TEMP[0];".into());
    "returns" |n| plain(n, |_| "UIF TEMP[0].x;RET;ENDIF;MUL TEMP[0],TEMP[0],IN[0];MOV OUT[0],TEMP[0];".into());
    "deep nests" |n| plain(n / 100 + 1, |_| "UIF TEMP[0].x;MUL TEMP[0],TEMP[0],IN[0];".repeat(100) + &"ENDIF;".repeat(100));
    "a nest round a long body" |n| tgsi("", &format!("{}{}{}", "UIF TEMP[0].x;MUL TEMP[0],TEMP[0],IN[0];BGNLOOP;BREAKC TEMP[0].y;".repeat(60),
        "MAD TEMP[0],TEMP[0].yzwx,IN[0],TEMP[0];".repeat(n as usize), "ENDLOOP;ENDIF;".repeat(60)), "");
    "breaks" |n| tgsi("", &format!("BGNLOOP;{}ENDLOOP", "BREAKC TEMP[0].x;MUL TEMP[0],TEMP[0],IN[0];".repeat(n as usize)), "");
    "a switch" |n| tgsi("", &format!("SWITCH IN[0].x;{}ENDSWITCH", repeat(n.min(16_000), |at| format!("IMM UINT32 {{{at}}};CASE IMM[{at}].x;ADD TEMP[0],TEMP[0],IMM[{at}];BRK;"))), "");
    "live values" |n| with_live(n, "");
    "live values across branches" |n| with_live(n, &"UIF TEMP[0].x;TEX TEMP[0],TEMP[0],SAMP[0],2D;ENDIF;".repeat(n as usize));
    "live values across loops" |n| with_live(n, &"BGNLOOP;BREAKC TEMP[0].x;MUL TEMP[0].x,TEMP[0],IN[0];ENDLOOP;".repeat(n as usize));
    "a full file across branches" |n| with_live(100, &"UIF TEMP[0].x;TEX TEMP[0],TEMP[0],SAMP[0],2D;ENDIF;".repeat(n as usize));
    "phis in a chain" |n| with_live(n, &format!("BGNLOOP;BREAKC TEMP[4].x;{}ENDLOOP;", repeat(n.min(16_000) - 1, |at| format!("MOV TEMP[{}].x,TEMP[{}];", at + 4, at + 5))));
    "phis times breaks" |n| with_live(n, &format!("BGNLOOP;{}ENDLOOP;", repeat(n.min(16_000), |at| format!("NOT TEMP[{0}].x,TEMP[{0}];BREAKC TEMP[{0}].x;", at + 4))));
    "phis times depth" |n| with_live(n, &format!("{}{}{}", "BGNLOOP;BREAKC TEMP[4].x;".repeat(100),
        repeat(n.min(16_000), |at| format!("NOT TEMP[{0}].x,TEMP[{0}];", at + 4)), "ENDLOOP;".repeat(100)));
    "live conditions" |n| tgsi(&format!("DCL TEMP[4..{}]", n.min(16_000) + 3), &(repeat(n.min(16_000), |at| format!("FSLT TEMP[{}].x,TEMP[0],IN[0];MUL TEMP[0].x,TEMP[0],IN[0].y;", at + 4))
        + &repeat(n.min(16_000), |at| format!("UCMP TEMP[0].x,TEMP[{}],-TEMP[0],IN[0];", at + 4))), "");
    "a large array" |n| tgsi("DCL TEMP[4..16000], ARRAY(1)", &"MOV TEMP[TEMP[0].x+4](1),TEMP[0];MOV TEMP[0],TEMP[TEMP[0].y+4](1);".repeat(n as usize), "");
    "a small array" |n| tgsi("DCL TEMP[4..9], ARRAY(1)", &"MOV TEMP[TEMP[0].x+4](1),TEMP[0];MOV TEMP[0],TEMP[TEMP[0].y+4](1);".repeat(n as usize), "");
    "stores" |n| compute(n, |_| "STORE BUFFER[0],TEMP[0],TEMP[0];NOT TEMP[0].x,TEMP[0].y;UMUL TEMP[0].y,TEMP[0],SV[0];".into());
    "independent loads" |n| compute(n, |_| "LOAD TEMP[1],BUFFER[0],SV[0],VOLATILE;XOR TEMP[0],TEMP[0],TEMP[1];".into());
    "barriers" |n| compute(n, |_| "ATOMUADD TEMP[0].x,MEMORY[0],SV[0],TEMP[0];BARRIER;".into());

    "names" |n| spirv(&repeat(n, |_| "Name %x \"x\";".into()), "");
    "decorations" |n| spirv(&repeat(n, |_| "Decorate %out Flat;".into()), "");
    "members" |n| spirv(&format!("%s = TypeStruct {}; {} %b = Variable Uniform*%s Uniform; {}", "%uint ".repeat(n.min(16_000) as usize),
        repeat(n.min(16_000), |at| format!("MemberDecorate %s {at} Offset {};", 4 * at)),
        repeat(n / 8, |at| format!("Store %out (Load %uint (AccessChain Uniform*%uint %b #{}));", n.min(16_000) - 1 - at % 4))), "");
    "a decoration group" |n| spirv(&format!("%g = DecorationGroup; {} {}", "Decorate %g Flat;".repeat(n as usize), "GroupDecorate %g %out %in %x;".repeat(n as usize)), "");
    "entry points" |n| spirv(&repeat(n, |at| format!("EntryPoint Vertex %main \"e{at}\";")), "");
    "types" |n| spirv(&repeat(n, |at| format!("%t{at} = TypeArray %uint #9;")), "");
    "variables" |n| spirv(&repeat(n, |at| format!("%v{at} = Variable Private*%uint Private; Store %v{at} %x;")), "");
    "large variables" |n| spirv(&format!("{LARGE}; {}", repeat(n, |at| format!("%v{at} = Variable Private*%large Private;
        Store %out (Load %uint (AccessChain Private*%uint %v{at} (Load %uint %out) #0));"))), "");
    "live arrays" |n| spirv(&(repeat(n, |at| format!("%v{at} = Variable Private*(TypeArray %uint #40) Private; Store (AccessChain Private*%uint %v{at} %x) %x;"))
        + &repeat(n, |at| format!("Store %out (Load %uint (AccessChain Private*%uint %v{at} (Load %uint %out)));"))), "");
    "large constants" |n| spirv(&format!("{LARGE}; {}", repeat(n, |at| format!("%z{at} = ConstantNull %large;"))), "");
    "large copies" |n| spirv(&format!("{LARGE}; %v = Variable Private*%large Private; {}", "CopyMemory %v %v;".repeat(n as usize)), "");
    "large insertions" |n| spirv(&format!("{LARGE}; %z = ConstantNull %large; {}", repeat(n, |at| format!("%i{at} = CompositeInsert %large %x %z 1 1;"))), "");
    "empty structs" |n| spirv(&format!("%e = TypeArray (TypeArray (TypeStruct) #60000) #60000; %v = Variable Private*%e Private; {}", "CopyMemory %v %v;".repeat(n as usize)), "");
    "calls of nothing" |n| called(n, &"Nop;".repeat(n as usize));
    "calls with locals" |n| called(n, &format!("{LARGE}; %v = Variable Function*%large Function; Store (AccessChain Function*%uint %v #15999 #3) #1
        Store %out (Load %uint (AccessChain Function*%uint %v #15998 #3))"));
    "calls past dead blocks" |n| called(n, &format!("Return; {} last:", repeat(n, |at| format!("d{at}: Unreachable;"))));
    "blocks" |n| spirv(&repeat(n, |at| format!("Branch %b{at}; b{at}: ")), "");
    "cases and a phi" |n| spirv(&format!("SelectionMerge %end 0; Switch %x %end {}; {} end: Store %out (Phi %uint %x %entry {})",
        repeat(n.min(30_000), |at| format!("{at} %c{at} ")), repeat(n.min(30_000), |at| format!("c{at}: Branch %end;")),
        repeat(n.min(30_000), |at| format!("#{} %c{at} ", at * 77))), "");
    "cases that fall through" |n| spirv(&format!("SelectionMerge %c{0} 0; Switch %x %c{0} {1}; {2} c{0}:", n.min(30_000),
        repeat(n.min(30_000), |at| format!("{at} %c{at} ")), repeat(n.min(30_000), |at| format!("c{at}: Store %out #{at}; Branch %c{};", at + 1))), "");
    "cases of one block" |n| spirv(&format!("SelectionMerge %end 0; Switch %x %end {}; c: Store %out %x; Branch %end; end:",
        repeat(n.min(30_000), |at| format!("{} %c ", at * 3))), "");
}
