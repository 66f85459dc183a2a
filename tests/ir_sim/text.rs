use kshade::internals::arena::Context;
use kshade::internals::ir::{Capabilities, Form, Interface, Op, Payload, Program, text, verify};

/// As the printer writes it, with every kind of payload that one stage can have.
const FRAGMENT: &str = "\
stage Fragment
scratch 16
resource r0 StorageBuffer 0.1 count 1 bytes 0
resource r1 Texture 2.3 count 4 bytes 0
resource r2 Sampler 2.3 count 1 bytes 0
variable v1 half 4 x 3

%0 = Const 0.5
%1 = Const.half -2.0
%2 = Const -7
%3 = Const 0x12345678
%4 = System FragCoord[1]
%5 = Supplied ViewIndex[0]
%6 = Input slot 9.w
%7 = Interpolate slot 8.y Centroid linear, _, _
%8 = Gather r1 D2 arrayed sparse component 2 with r2, image %5, at %7, at[1] %4, layer %0, offset[1] %2
%9 = Extract 4, %8
%10 = Component width 4 step 1, _, %6
%11 = LoadVariable.half v1[2].x, %10
%12 = LoadBuffer.half.coherent r0+6, _, _
%13 = FLt.exact %11, %12
%14 = BufferSize r0, _
%15 = AtomicBuffer CompareExchange r0+8, _, _, %2, %3
%16 = AtomicGlobal UMax +4, %3, %2, %9, _
%17 = NewArray 5
StoreScratch +12, _, %15
Barrier SHARED|MEMORY
Loop
  %21 = LoopPhi %2, %27
  BreakIf %13
  If %13
    %24 = Ballot 1, %13
  Else
  EndIf
  %27 = Phi %24, %21
EndLoop
%29 = ExitPhi %21
Output slot 0.z, %29
";

const CONTROL: &str = "\
stage TessControl
vertices 3
floats TRUNCATES_WORDS

%0 = LoadPatchInput slot 10.y of 2, _, _
%1 = Swizzle Rotate 3 of 16, %0
%2 = QuadSwizzle Swap 2, %1
%3 = Clock.double 1
%4 = Reduce.double FMax of 8, %3
";

fn read<T>(source: &str, then: impl FnOnce(&Interface, &Program) -> T) -> anyhow::Result<T> {
    let mut arena = Box::new_uninit_slice(1 << 16);
    let cx = &Context::new(&mut arena, u64::MAX, None);
    let (mut interface, mut program) = (Interface::new(cx), Program::new(cx));
    text::parse(cx, &Capabilities::default(), source, &mut interface, &mut program)?;
    verify(&interface, &program, Form::Strict)?;
    Ok(then(&interface, &program))
}

#[test]
fn a_listing_reads_back_as_itself() {
    let mut payloads: Vec<Payload> = Vec::new();
    for source in [FRAGMENT, CONTROL] {
        assert_eq!(read(source, text::print).unwrap(), source);
        read(source, |_, program| payloads.extend(program.insts.iter().map(|inst| inst.op.payload()))).unwrap();
    }
    assert!(Op::ALL.iter().all(|op| payloads.contains(&op.payload())));
}

#[test]
fn a_fault_names_its_line() {
    let fault = |source| format!("{:#}", read(source, |_, _| ()).unwrap_err());
    assert_eq!(fault("stage Vertex\n; a comment\n%x = FNeg %y"), "line 3: `%y` names no value");
    assert_eq!(fault("%x = Const.quad 1"), "line 1: `quad` is no type or flag: Matching variant not found");
    assert_eq!(fault("EndIf"), "line 1: nothing is open");
    assert_eq!(fault("stage Pixel"), "line 1: `Pixel` is unknown");
}
