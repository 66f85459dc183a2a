//! What a text declares. Each register of a resource is a binding of its own in set 0.

use super::opcodes::{Form, Role};
use super::shader::{Declaration, File, MAX_SMALL_FILE, Shader, Target};
use super::translate::resources::{FIRST_COUNTER_BINDING, REGISTER_BYTES};
use crate::api::*;
use crate::arena::{Context, Fixed, Result};
use crate::front::reflect::{add_resource, add_varying, view_type_of};
use crate::ir::Interface;

#[inline(never)]
pub fn reflect<'a>(
    cx: &'a Context<'a>,
    source: &Source,
    state: &State,
    interface: &mut Interface<'a>,
    out: &mut Reflection,
) -> Result {
    let shader = &mut *Shader::new(cx)?;
    super::parse::parse(cx, source, state, shader, interface)?;
    list(cx, shader, interface.stage, out)
}

#[inline(never)]
fn list(cx: &Context, shader: &Shader, stage: Stage, out: &mut Reflection) -> Result {
    use {File::*, ResourceKind::*};
    out.entry_points.push(cx, "too many entry points", EntryPoint { stage, ..EntryPoint::default() })?;
    let sampled_targets = sampled_targets(cx, shader)?;
    for file in [CONST, BUFFER, HWATOMIC, IMAGE, SVIEW, SAMP, IN, OUT] {
        for number in shader.registers[file].keys().filter(|&number| shader.register(file, number).is_some()) {
            let declared = shader.declaration_of(file, number);
            let plain = |kind, bytes| DeclaredResource { kind, binding: number, count: 1, bytes, ..Default::default() };
            let resource = match file {
                CONST => plain(UniformBuffer, u32::from(declared.end) * REGISTER_BYTES),
                BUFFER => plain(StorageBuffer, 0),
                HWATOMIC => DeclaredResource {
                    binding: FIRST_COUNTER_BINDING + number,
                    ..plain(StorageBuffer, u32::from(declared.end) * 4)
                },
                IMAGE => image(declared, number, StorageImage, StorageTexelBuffer),
                SVIEW => image(declared, number, Texture, UniformTexelBuffer),
                SAMP => {
                    let target = sampled_targets[number];
                    if target != Target::Unknown && shader.register(SVIEW, number).is_none() {
                        add_resource(
                            cx,
                            out,
                            image(&Declaration { target, ..*declared }, number, Texture, UniformTexelBuffer),
                        )?;
                    }
                    plain(Sampler, 0)
                }
                _ => {
                    add_varying(cx, out, file == IN, varying(declared, number, stage))?;
                    continue;
                }
            };
            add_resource(cx, out, resource)?;
        }
    }
    Ok(())
}

/// `TEX` and its kin need no declaration of a view. Their sampler then stands for a texture too, of the shape that they name.
fn sampled_targets(cx: &Context, shader: &Shader) -> Result<Fixed<Target, { MAX_SMALL_FILE as usize }>> {
    let mut targets = Fixed::default();
    for instruction in shader.instructions.iter() {
        cx.spend(1)?;
        let signature = instruction.opcode.signature();
        let place = signature.sources.iter().position(|&role| role == Role::Sampler);
        if let (Form::Texture, Some(place)) = (signature.form, place) {
            let sampler = shader.operands[instruction.sources + place as u32];
            let own = sampler.index as u32;
            let run =
                if sampler.indirect.is_some() { shader.run_around(File::SAMP, own, |_, _| true) } else { own..own + 1 };
            cx.spend(run.len() as u32 / 2)?;
            run.for_each(|number| targets[number] = instruction.target);
        }
    }
    Ok(targets)
}

fn image(declared: &Declaration, binding: u32, kind: ResourceKind, as_buffer: ResourceKind) -> DeclaredResource {
    let (target, flag) = (declared.target, |holds: bool, flag| if holds { flag } else { 0 });
    DeclaredResource {
        kind: if target == Target::Buffer { as_buffer } else { kind },
        binding,
        count: 1,
        view_type: view_type_of(target.dim(), target.is_arrayed()),
        format: declared.format.word(),
        flags: flag(target.is_multisampled(), resource_flag::MULTISAMPLED)
            | flag(declared.integer, resource_flag::INTEGER),
        ..DeclaredResource::default()
    }
}

fn varying(declared: &Declaration, location: u32, stage: Stage) -> DeclaredVarying {
    let (slot, first) = (declared.slot_of(location), declared.mask.trailing_zeros().min(3) as u8);
    DeclaredVarying {
        location,
        slot: if slot < slot::COUNT { slot as u8 } else { NO_SLOT },
        component: first,
        length: (u8::BITS - (declared.mask >> first).leading_zeros()) as u8,
        bits: u32::BITS as u8,
        flat: (stage, declared.file) == (Stage::Fragment, File::IN) && declared.interpolation.is_none(),
        per_patch: matches!(stage, Stage::TessControl | Stage::TessEvaluation) && declared.is_per_patch(),
        ..DeclaredVarying::default()
    }
}
