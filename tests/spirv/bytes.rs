//! 8-bit integers, against Rust's own, and narrow numbers in each kind of memory.

use crate::common::Shader;
use crate::shaders::*;
use kshade::internals::sim::case::Stage;
use serde_json::json;

const TYPES: &str = "Capability Int8; Capability Int16; Capability Int64; Capability StorageBuffer8BitAccess
    Capability UniformAndStorageBuffer8BitAccess; Capability StoragePushConstant8
    %uchar = TypeInt 8 0; %char = TypeInt 8 1; %ushort = TypeInt 16 0; %ulong = TypeInt 64 0
    %uchar2 = TypeVector %uchar 2; %uchar4 = TypeVector %uchar 4; %ushort4 = TypeVector %ushort 4";
const LANE: &str = "%lane = Load %uint (Variable Input*%uint Input [BuiltIn LocalInvocationIndex])";

#[test]
fn each_operation_wraps_and_keeps_its_sign() {
    type Reference = fn(i8, i8) -> i8;
    let high = |opcode| format!("(CompositeExtract %char ({opcode} (TypeStruct %char %char) %p %q) 1)");
    let cases: [(&str, Reference); 17] = [
        ("(IAdd %char %p %q)", i8::wrapping_add),
        ("(IMul %char %p %q)", i8::wrapping_mul),
        ("(SDiv %char %p %q)", i8::wrapping_div),
        ("(UMod %char %p %q)", |p, q| (p as u8 % q as u8) as i8),
        ("(SMod %char %p %q)", |p, q| ((i32::from(p % q) + i32::from(q)) % i32::from(q)) as i8),
        ("(ShiftRightArithmetic %char %p (Constant %uchar 3))", |p, _| p >> 3),
        ("(ShiftRightLogical %char (ShiftLeftLogical %char %p #4) #2)", |p, _| ((p as u8) << 4 >> 2) as i8),
        ("(Select %char (SLessThan %bool %p %q) %p %q)", i8::min),
        ("(ExtInst %char %glsl UMax %p %q)", |p, q| (p as u8).max(q as u8) as i8),
        ("(ExtInst %char %glsl SSign %p)", |p, _| p.signum()),
        ("(BitCount %char %p)", |p, _| p.count_ones() as i8),
        ("(BitReverse %char %p)", |p, _| p.reverse_bits()),
        ("(BitFieldSExtract %char %p #3 #4)", |p, _| p << 1 >> 4),
        (&high("SMulExtended"), |p, q| ((i32::from(p) * i32::from(q)) >> 8) as i8),
        (&high("IAddCarry"), |p, q| (p as u8).overflowing_add(q as u8).1.into()),
        ("(ConvertFToS %char (FMul %float (ConvertSToF %float %p) #0.5))", |p, _| p / 2),
        ("(UConvert %char (ShiftRightLogical %ulong (SConvert %ulong %p) #40))", |p, _| p >> 7),
    ];
    for (expression, reference) in cases {
        let body = format!(
            "%p = SConvert %char %x; %q = SConvert %char %y; %r = SConvert %uint {expression}
            Store %out (CompositeConstruct %uvec4 %r %r %r %r)"
        );
        let runs = [(100, 90), (-123, 7), (5, -3), (-127, -2)].map(|(p, q): (i8, i8)| {
            scalars(&[p, q].map(|byte| 0x1234_5600 | u32::from(byte as u8)), [reference(p, q) as u32])
        });
        runs.into_iter().fold(on_words(TYPES, &body), Shader::run).check();
    }
}

#[test]
fn bitcasts_put_the_first_piece_lowest() {
    let body = "%bytes = Bitcast %uchar4 %x; %turned = Bitcast %uint (VectorShuffle %uchar4 %bytes %bytes 3 0 1 2)
        %pair = Bitcast %uchar2 (UConvert %ushort %x)
        %swapped = UConvert %uint (Bitcast %ushort (VectorShuffle %uchar2 %pair %pair 1 0))
        %halves = Bitcast %ushort4 (Bitcast %ulong (VectorShuffle %uvec2 %a %b 0 4))
        %long = Bitcast %ulong (VectorShuffle %ushort4 %halves %halves 3 0 1 2)
        Store %out (CompositeConstruct %uvec4 %turned %swapped (Bitcast %uvec2 %long))";
    let run = scalars(&[0x4433_2211, 0x8877_6655], [0x3322_1144, 0x1122, 0x2211_8877, 0x6655_4433]);
    on_words(TYPES, body).run(run).check();
}

#[test]
fn lanes_that_write_neighbouring_bytes_all_succeed() {
    let body = format!(
        "{TYPES}; ExecutionMode %main LocalSize 6 1 1; {LANE}
        %block = TypeStruct %uchar2 (TypeRuntimeArray %uchar [ArrayStride 1]) [Block] [0: Offset 1] [1: Offset 3]
        %bytes = Variable StorageBuffer*%block StorageBuffer [DescriptorSet 0] [Binding 0]
        %own = AccessChain StorageBuffer*%uchar %bytes #1 %lane
        %bias = Load %uchar (AccessChain StorageBuffer*%uchar %bytes #0 (BitwiseAnd %uint %lane #1))
        Store %own (IAdd %uchar (Load %uchar %own) %bias)"
    );
    let run = dispatch([0x0120_f0aa, 0x0504_1302, 0xddcc_bb06], [0xf120_f0aa, 0xf524_0322, 0xddcc_bb26]);
    shader(Stage::Comp, &body).may_refuse(BEFORE_VULKAN).run(run).check();
}

#[test]
fn bytes_are_read_from_push_constants() {
    let body = "%block = TypeStruct %char (TypeArray %uchar #5 [ArrayStride 1]) [Block] [0: Offset 1] [1: Offset 2]
        %push = Variable PushConstant*%block PushConstant
        %first = SConvert %uint (Load %char (AccessChain PushConstant*%char %push #0))
        %chosen = UConvert %uint (Load %uchar (AccessChain PushConstant*%uchar %push #1 %x))
        Store %out (CompositeConstruct %uvec4 %first %chosen %first %chosen)";
    let runs = [(0, 0x82), (1, 3), (2, 4), (4, 6), (5, 6), (u32::MAX, 6)].map(|(index, expected)| {
        let mut run = scalars(&[index], [-2i32 as u32, expected]);
        run["push"] = json!([0x0382_fe09, 0x0906_0504]);
        run
    });
    runs.into_iter().fold(on_words(TYPES, body), Shader::run).check();
}

#[test]
fn shared_memory_holds_each_number_at_its_own_size() {
    let body = format!(
        "{TYPES}; {WORDS}; ExecutionMode %main LocalSize 3 1 1; {LANE}
        %entry_type = TypeStruct %uchar %ushort %uchar; %entries_type = TypeArray %entry_type #3
        %entries = Variable Workgroup*%entries_type Workgroup; %own = AccessChain StorageBuffer*%uint %words #0 %lane
        %word = Load %uint %own
        %low = UConvert %uchar %word; %middle = UConvert %ushort (ShiftRightLogical %uint %word #8)
        Store (AccessChain Workgroup*%entry_type %entries %lane) (CompositeConstruct %entry_type %low %middle (Not %uchar %low))
        ControlBarrier #2 #2 #264
        %other = Load %entry_type (AccessChain Workgroup*%entry_type %entries (ISub %uint #2 %lane))
        %ends = CompositeConstruct %uchar2 (CompositeExtract %uchar %other 0) (CompositeExtract %uchar %other 2)
        %halves = CompositeConstruct (TypeVector %ushort 2) (Bitcast %ushort %ends) (CompositeExtract %ushort %other 1)
        Store %own (Bitcast %uint %halves)"
    );
    // Three entries of six bytes, and the total is whole words.
    let module = module(Stage::Comp, &body);
    assert_eq!(translate(source(&module), |shader| shader.interface.shared_bytes), Ok(20));
    let run = dispatch([0x11_1101, 0x22_2202, 0x33_3303], [0x3333_fc03, 0x2222_fd02, 0x1111_fe01]);
    shader(Stage::Comp, &body).may_refuse(BEFORE_VULKAN).run(run).check();
}
