//! Modules that are invalid, unsupported or past a limit get an error that says so. None gives ill-formed IR.

use crate::assembler::{assemble, bytes};
use crate::shaders::*;
use kshade::internals::arena::Subject;
use kshade::internals::front::spirv::limits::*;
use kshade::internals::sim::case::Stage;
use kshade::{Error, ErrorCode};

fn refusal(bytes: &[u8]) -> Error {
    translate(source(bytes), |_| ()).expect_err("the module was accepted")
}

fn vertex(body: &str) -> Vec<u8> {
    module(Stage::Vert, &with_attributes("%float", "%local = Variable Function*%float Function", body))
}

#[track_caller]
fn assert_refused(bytes: &[u8], code: ErrorCode, cause: &str) -> Error {
    let error = refusal(bytes);
    assert!(error.code == code && error.cause.contains(cause), "expected {code:?} and `{cause}`, got {error}");
    assert_ne!(error.position.word, 0);
    error
}

#[test]
fn an_error_names_the_word_and_the_id() {
    let bytes = vertex("Store %out (FAdd %vec4 %a %nothing)");
    let error = assert_refused(&bytes, ErrorCode::InvalidSource, "before it is defined");
    let word = |offset: u32| u32::from_le_bytes(bytes.as_chunks().0[(error.position.word + offset) as usize]);
    assert_eq!((word(0) & 0xffff, error.subject, error.number), (spirv::Op::FAdd as u32, Subject::SpirvId, word(4)));
}

#[test]
fn invalid_instructions() {
    let image = "%type = TypeImage %float Dim2D 0 0 0 1 Unknown; %both = TypeSampledImage %type
        %t = Load %both (Variable UniformConstant*%both UniformConstant)";
    let buffer = |layout: &str| format!("%s = TypeStruct %float {layout}; %r = Load %s (Variable Uniform*%s Uniform)");
    for (body, cause) in [
        ("%r = FAdd %float %x #true", "wrong type"),
        ("%r = LogicalNot %bool %x", "wrong type"),
        ("Store %local (Bitcast %float #true)", "wrong type"),
        ("%r = Select %float #true %x #false", "wrong type"),
        ("SelectionMerge %m 0; BranchConditional %x %m %m; m:", "wrong type"),
        ("%r = FAdd %vec2 %a %b", "size of its type"),
        ("%r = FAdd %vec4 %a (ConstantNull %vec2)", "differ in size"),
        ("%r = CompositeConstruct %vec4 %x %y", "size of its type"),
        ("Store %local %a", "size of the place"),
        ("%r = FAdd %float %x", "too few operands"),
        ("%r = FAdd %float %x %local", "wrong kind"),
        ("%r = CompositeExtract %float %a 4", "no such part"),
        ("%r = VectorShuffle %vec2 %a %b 0 8", "does not exist"),
        ("%r = AccessChain Function*%float %local #0", "does not fit the type"),
        ("%r = ExtInst %float %glsl 0 %x", "no such function"),
        ("%r = ExtInst %vec2 %glsl FrexpStruct %x", "not the struct"),
        ("%r = ExtInst (TypeArray %float #2 [ArrayStride 16]) %glsl ModfStruct %x", "not the struct"),
        ("%float = TypeFloat 32", "defined twice"),
        ("%v = TypeVector %float 5", "two to four"),
        ("%v = TypeArray %float #0", "no elements"),
        ("%s = TypeStruct %float [1: Offset 0]", "does not exist"),
        (&buffer(""), "no offset"),
        (&buffer("[0: Offset 2]"), "misaligned"),
        ("Store (Variable Input*%float Input [Location 9]) %x", "cannot be written"),
        ("%r = Load %float (Variable Input*%float Input)", "no location"),
        ("%r = Load %vec4 (Variable Input*%vec4 Input [Location 9] [Component 1])", "does not fit in its location"),
        ("%v = Variable Workgroup*%float Workgroup #1.0", "not zero"),
        ("%s = TypeStruct %float; %v = Variable Uniform*%s Uniform (ConstantNull %s)", "has an initialiser"),
        ("%v = Variable Output*%float Output [Location 1] [Index 2]", "two sources"),
        ("ControlBarrier #2 #2 #0", "workgroup to wait for"),
        (&format!("{image}; %r = ImageGather %vec4 %t %a #4"), "no such component"),
        ("Kill; dead:", "only a fragment shader"),
        ("%r = Load %float (Variable Workgroup*%float Workgroup)", "only a compute shader"),
        (&format!("{image}; %r = ImageSampleImplicitLod %vec4 %t %a"), "only a fragment shader"),
        (&format!("{image}; %r = ImageSampleExplicitLod %vec4 %t %x LOD %x"), "too few components"),
        (&format!("{image}; ImageWrite %t %a %a"), "does not allow"),
        ("Branch %again; again: Branch %again; never:", "not structured"),
        ("Branch %next; next: %r = Phi %float %x %next", "no value for"),
        ("%r = FunctionCall %void %main", "calls itself"),
        (
            "%r = FunctionCall %void %f %x --- %f = Function %void 0 %void; f_: Return; FunctionEnd",
            "number of arguments",
        ),
        ("unfinished:", "out of place"),
    ] {
        println!("{body}");
        assert_refused(&vertex(body), ErrorCode::InvalidSource, cause);
    }
}

#[test]
fn widths_that_do_not_match_are_invalid() {
    let values = "%byte = TypeInt 8 0; %half = TypeFloat 16; %long = TypeInt 64 0; %half2 = TypeVector %half 2
        %i8 = UConvert %byte #7; %f16 = FConvert %half %x; %i64 = UConvert %long #7
        %pair = CompositeConstruct %half2 %f16 %f16";
    for (body, cause) in [
        ("%r = FAdd %half %f16 %x", "wrong type"),
        ("%r = FAdd %float %f16 %f16", "wrong type"),
        ("%r = FAdd %byte %i8 %i8", "wrong type"),
        ("%r = IAdd %long %i64 %i8", "wrong type"),
        ("%r = IEqual %bool %i8 #7", "wrong type"),
        ("%r = ConvertUToF %byte #7", "wrong type"),
        ("%r = ConvertFToU %uint %i8", "wrong type"),
        ("%r = UConvert %bool %i8", "wrong type"),
        ("%r = QuantizeToF16 %half %f16", "wrong type"),
        ("%r = Select %half #true %f16 %x", "wrong type"),
        ("%r = Dot %half %pair (ConstantNull %vec2)", "wrong type"),
        ("%r = VectorInsertDynamic %half2 %pair %x #0", "wrong type"),
        ("%r = FNegate %half2 (CompositeConstruct %half2 %f16 %x)", "wrong type"),
        ("%r = ExtInst %half %glsl FMin %f16 %x", "wrong type"),
        ("%r = ExtInst %long %glsl Sin %i64", "no 64-bit floats"),
        ("%r = ExtInst %uint %glsl PackHalf2x16 %pair", "wrong type"),
        ("Store %local %f16", "wrong type"),
        ("%r = Bitcast %uint %f16", "number of bits"),
        ("%r = Bitcast %half2 %i64", "number of bits"),
        ("%s = TypeStruct %half [0: Offset 1]; %r = Load %s (Variable Uniform*%s Uniform)", "misaligned"),
        (
            "%s = TypeStruct (TypeArray %float #2 [ArrayStride 6]) [0: Offset 0]; %r = Load %s (Variable Uniform*%s Uniform)",
            "misaligned",
        ),
    ] {
        println!("{body}");
        assert_refused(&vertex(&format!("{values}; {body}")), ErrorCode::InvalidSource, cause);
    }
}

#[test]
fn no_mixture_of_widths_gives_ill_typed_ir() {
    let types = ["%bool", "%byte", "%half", "%float", "%long"];
    // The last is a word that claims to be a half.
    let values = ["%test", "%i8", "%f16", "%x", "%i64", "%liar"];
    let declarations = "%byte = TypeInt 8 1; %half = TypeFloat 16; %long = TypeInt 64 0; %test = IsNan %bool %x
        %i8 = ConvertFToS %byte %x; %f16 = FConvert %half %x; %i64 = ConvertFToU %long %x
        %liar = CompositeExtract %half %a 1";
    let instructions = "FMod T P Q; SMod T P Q; FOrdNotEqual T P Q; ShiftLeftLogical T P Q; BitFieldInsert T P P Q Q
        BitFieldSExtract T P Q Q; BitCount T P; BitReverse T P; ConvertFToS T P; ConvertUToF T P; SConvert T P
        FConvert T P [FPRoundingMode 1]; Bitcast T P; Bitcast (TypeVector T 4) P; Dot T P Q; Select T %test P Q
        SMulExtended (TypeStruct T T) P Q; VectorExtractDynamic T P Q; GroupNonUniformAllEqual T #3 P
        GroupNonUniformFMin T #3 Reduce P; GroupNonUniformRotateKHR T #3 P Q; SDotAccSat T P P Q 0
        ExtInst T %glsl Ldexp P Q; ExtInst T %glsl Refract P P Q; ExtInst T %glsl FindSMsb P; ExtInst T %glsl SSign P
        ExtInst T %glsl FMix P Q P; ExtInst (TypeStruct T T) %glsl FrexpStruct P; ExtInst (TypeStruct T T) %glsl ModfStruct P";
    for instruction in instructions.split([';', '\n']) {
        let mut accepted = 0;
        let seconds = &values[..if instruction.contains(" Q") { values.len() } else { 1 }];
        for (ty, first) in types.iter().flat_map(|ty| values.map(|first| (ty, first))) {
            for second in seconds {
                let filled = [(" T", *ty), (" P", first), (" Q", second)]
                    .iter()
                    .fold(instruction.to_owned(), |text, (blank, name)| text.replace(blank, &format!(" {name}")));
                match translate(source(&vertex(&format!("{declarations}; %r = {filled}"))), |_| ()) {
                    Ok(()) => accepted += 1,
                    Err(error) => assert_ne!(error.position.word, 0, "{filled}"),
                }
            }
        }
        assert_ne!(accepted, 0, "{instruction}");
    }
}

#[test]
fn unsupported_features_are_named() {
    for (body, name) in [
        ("Capability AtomicFloat16AddEXT", "16-bit atomics (capability AtomicFloat16AddEXT)"),
        ("Capability RayQueryKHR", "ray tracing (capability RayQueryKHR)"),
        ("Capability 60000", "capability 60000"),
        ("%v = Variable AtomicCounter*%uint AtomicCounter", "storage class AtomicCounter"),
        ("MemoryModel Logical OpenCL", "memory model"),
        ("%image = TypeImage %uint Dim2D 0 0 0 2 999", "image format"),
        ("%tiny = TypeInt 4 0", "numbers of this width"),
        ("%r = GroupNonUniformQuadAllKHR %bool #true", "OpGroupNonUniformQuadAllKHR"),
        ("%r = Load %uint (Variable Input*%uint Input [BuiltIn ShadingRateKHR])", "built-in ShadingRateKHR"),
        (
            "Store (Variable Output*%uint Output [BuiltIn PrimitiveShadingRateKHR]) #0",
            "built-in PrimitiveShadingRateKHR",
        ),
        (r#"%r = ExtInst %float (ExtInstImport "SPV_AMD_gcn_shader") 1 %x"#, "extended instruction set"),
    ] {
        let error = assert_refused(&vertex(body), ErrorCode::Unsupported, "");
        assert!(error.to_string().contains(name), "{error}");
    }
    assert_refused(&bytes(&assemble(7, &text(Stage::Vert, ""))), ErrorCode::Unsupported, "after version 1.6");
}

#[test]
fn limits_are_named() {
    let repeat =
        |count: u32, each: &dyn Fn(u32, u32) -> String| (0..count).map(|at| each(at, at + 1)).collect::<String>();
    let deep_type = repeat(70, &|at, next| format!("%t{next} = TypeArray %t{at} #1;"));
    let doubling = repeat(40, &|at, next| {
        format!(
            "%f{at} = Function %void 0 (TypeFunction %void); l{at}: %p{at} = FunctionCall %void %f{next}
            %q{at} = FunctionCall %void %f{next}; Return; FunctionEnd;"
        )
    });
    let nest = |condition: &str| {
        repeat(1100, &|at, _| format!("SelectionMerge %m 0; BranchConditional {condition} %n{at} %m; n{at}: ")) + " m:"
    };
    let huge = "%huge = TypeArray (TypeArray %float #4000000000 [ArrayStride 4]) #4000000000 [ArrayStride 4]";
    let buffer = format!("{huge}; %s = TypeStruct %huge [0: Offset 0]; %buffer = Variable Uniform*%s Uniform");
    for (body, limit) in [
        (format!("%t0 = TypeArray %float #1; {deep_type}"), MAX_TYPE_DEPTH),
        (
            format!("%r = FunctionCall %void %f0 --- {doubling} %f40 = Function %void 0 %void; l: Return; FunctionEnd"),
            MAX_CALLS,
        ),
        (nest("#true"), MAX_OPEN_CONSTRUCTS),
        (nest("(IsNan %bool %x)"), 256),
        (format!("{huge}; %v = Variable Private*%huge Private"), 1 << 14),
        (format!("{huge}; %zero = ConstantNull %huge"), MAX_VALUE_SCALARS),
        (format!("{buffer}; %r = Load %s %buffer"), MAX_VALUE_SCALARS),
        (
            format!("{buffer}; %r = Load %float (AccessChain Uniform*%float %buffer #0 #0 (Bitcast %uint %x))"),
            MAX_ADDRESS,
        ),
        (
            "%v = Variable UniformConstant*(TypeArray (TypeSampler) #4000000000) UniformConstant".to_owned(),
            MAX_DESCRIPTORS,
        ),
        ("%r = Load %float (Variable Input*%float Input [Location 32])".to_owned(), 32),
        ("Store (Variable Output*%float Output [Location 4000000000]) %x".to_owned(), 40),
    ] {
        let error = assert_refused(&vertex(&body), ErrorCode::Limit, "");
        assert_eq!((error.subject, error.number), (Subject::Limit, limit), "{error}");
    }
    let shared =
        format!("{huge}; %r = Load %float (AccessChain Workgroup*%float (Variable Workgroup*%huge Workgroup) #0 #0)");
    assert_refused(&module(Stage::Comp, &shared), ErrorCode::Limit, "shared memory");
    assert_refused(&module(Stage::Comp, "ExecutionMode %main LocalSize 65536 65536 1"), ErrorCode::Limit, "workgroup");
    let last_set = format!("{}; Store {} #1", WORDS.replace("Set 0", "Set 4294967295"), word("#0"));
    assert_refused(&module(Stage::Comp, &last_set), ErrorCode::Limit, "descriptor set");

    let mut words = assemble(0, &text(Stage::Vert, "Decorate 4000000 Flat"));
    assert_refused(&bytes(&words), ErrorCode::InvalidSource, "out of bounds");
    words[3] = MAX_ID_BOUND;
    assert_refused(&bytes(&words), ErrorCode::Limit, "too high for a module of this size");
    words[3] = u32::MAX;
    assert_refused(&bytes(&words), ErrorCode::Limit, "id bound");
}

/// A module with a little of everything.
fn rich() -> Vec<u32> {
    let body = format!(
        "%pair = TypeStruct %bool (TypeArray %vec2 #3); %local = Variable Function*%pair Function; {WORDS}
        %type = TypeImage %float Dim2D 0 0 0 1 Unknown; %both = TypeSampledImage %type
        %texture = Variable UniformConstant*%both UniformConstant [Binding 1]; %n = SpecConstantOp %uint IAdd #1 #2
        %in = Variable Input*(TypeArray %vec2 #2) Input [Location 1]; %out = Variable Output*%vec4 Output [Location 0]
        %front = Load %bool (Variable Input*%bool Input [BuiltIn FrontFacing]); Branch %head
        head: %i = Phi %uint #0 %entry %j %next; LoopMerge %done %next 0; BranchConditional (ULessThan %bool %i %n) %body %done
        body: %k = AtomicIAdd %uint {} #1 #0 #1; SelectionMerge %next_ 0; Switch %k %next_ 1 %one 2 %two
        one: Store (AccessChain Function*%vec2 %local #1 %i) (Load %vec2 (AccessChain Input*%vec2 %in %k)); Branch %two
        two: SelectionMerge %kept 0; BranchConditional %front %gone %kept
        gone: Kill
        kept: Branch %next_
        next_: Branch %next
        next: %j = FunctionCall %uint %step %i; Branch %head
        done: %at = ExtInst %vec2 %glsl Normalize (CompositeExtract %vec2 (Load %pair %local) 1 2)
        Store %out (ImageSampleImplicitLod %vec4 (Load %both %texture) %at BIAS (Dot %float %at %at)) ---
        %step = Function %uint 0 (TypeFunction %uint %uint); %p = FunctionParameter %uint
        start: SelectionMerge %late 0; BranchConditional (IEqual %bool %p #1) %early %late
        early: ReturnValue #3
        late: ReturnValue (IAdd %uint %p #1); FunctionEnd",
        word("%i")
    );
    assemble(5, &text(Stage::Frag, &body))
}

/// A module with variable pointers into buffers and shared blocks, and a chosen image.
fn with_references() -> Vec<u32> {
    let body = format!(
        "Capability VariablePointers; Capability WorkgroupMemoryExplicitLayoutKHR; {WORDS}
        %pointer = TypePointer StorageBuffer %uint [ArrayStride 4]; %local = Variable Function*%pointer Function
        %other = Variable StorageBuffer*%block StorageBuffer [Binding 1]; %n = Load %uint {0}; %c = IEqual %bool %n #0
        %tile = Variable Workgroup*(TypeStruct (TypeArray %uvec2 #4 [ArrayStride 8]) [Block] [0: Offset 8]) Workgroup
        %pair = TypePointer Workgroup %uvec2 [ArrayStride 8]
        %at = Load %uvec2 (PtrAccessChain %pair (AccessChain %pair %tile #0 #1) %n)
        %which = Select StorageBuffer*%block %c %words %other; Store %local (AccessChain %pointer %which #0 %n)
        %old = AtomicIAdd %uint (Load %pointer %local) #1 #0 (ArrayLength %uint %which 0)
        %type = TypeImage %uint Dim2D 0 0 0 2 R32ui; %list = TypeArray %type #2
        %images = Load %list (Variable UniformConstant*%list UniformConstant [Binding 2])
        %image = Load %type (Variable UniformConstant*%type UniformConstant [Binding 3])
        ImageWrite (Select %type %c %image (CompositeExtract %type %images 1)) %at (PtrDiff %uint (Load %pointer %local) (AccessChain %pointer %other #0 #0))",
        word("#0")
    );
    assemble(5, &text(Stage::Comp, &body))
}

#[test]
fn a_module_cut_anywhere_is_invalid() {
    let whole = bytes(&rich());
    assert_eq!(translate(source(&whole), |_| ()), Ok(()));
    for length in (4..whole.len()).step_by(2) {
        assert_eq!(refusal(&whole[..length]).code, ErrorCode::InvalidSource, "{length} bytes");
    }
}

/// `translate` validates whatever IR comes out.
#[test]
fn any_word_changed_gives_valid_ir_or_a_plain_refusal() {
    change_each_word(&rich());
    change_each_word(&with_references());
}

fn change_each_word(words: &[u32]) {
    let mut accepted = 0;
    for at in 1..words.len() {
        let nearby = [1, 2, 7, 1 << 16]
            .into_iter()
            .flat_map(|step| [words[at].wrapping_add(step), words[at].wrapping_sub(step)]);
        for changed in nearby.chain([0, u32::MAX, words[at - 1], at as u32 % words[3]]) {
            let mut words = words.to_vec();
            words[at] = changed;
            match translate(source(&bytes(&words)), |_| ()) {
                Ok(()) => accepted += 1,
                Err(error)
                    if error.code == ErrorCode::InvalidSource
                        || kshade::internals::sim::check::is_unsupported(&error) => {}
                Err(error) => panic!("word {at} as {changed:#x}: {error}"),
            }
        }
    }
    assert!(accepted > words.len());
}
