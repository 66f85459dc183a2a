//! Reflection: a front end reads only the declarations, for a chip that has everything, and lists them.

use super::{Language, check_length};
use crate::api::{DeclaredResource, DeclaredVarying, Reflection, Request, Stage, view_type};
use crate::arena::{Boxed, Context, Error, Result};
use crate::ir::{Addresses, Builder, Capabilities, Dim, Extras, FloatModes, Interface, Op, OpSet, Widths};
use core::mem::MaybeUninit;

/// Tells what the request's source declares, using no memory but `arena` and a little stack. Of the request, only the
/// source, the state, the budget and the poll function count: it needs no target.
///
/// The code of a SPIR-V module is not read, so a compile may still refuse it. After an error `reflection` is empty.
pub fn reflect(
    request: &Request,
    arena: &mut [MaybeUninit<u8>],
    reflection: &mut Reflection,
) -> core::result::Result<(), Error> {
    let cx = Context::new(arena, request.grants.work_budget(), request.poll);
    reflection.clear();
    if read(&cx, request, reflection).and_then(|()| cx.check()).is_err() {
        reflection.clear();
    }
    cx.outcome()
}

#[inline(never)]
fn read<'a>(cx: &'a Context<'a>, request: &Request, out: &mut Reflection) -> Result {
    let Request { source, state, .. } = request;
    request.validate(cx)?;
    check_length(cx, source)?;
    let interface = &mut *Boxed::new(cx, || Interface::new(cx))?;
    match Language::of(source.bytes) {
        #[cfg(feature = "spirv")]
        Language::Spirv => {
            let capabilities = Boxed::new(cx, || Capabilities {
                addresses: Addresses::Allowed,
                extras: Extras::all(),
                float_modes: FloatModes::all(),
                // Specialisation constants may be doubles, and are folded.
                widths: &const { Widths { double: OpSet::of(&[Op::FAdd]), ..Widths::WORDS_ONLY } },
                ..Capabilities::default()
            })?;
            super::spirv::reflect(&mut *Builder::new(cx, &capabilities, interface, 0)?, source, state, out)?
        }
        #[cfg(feature = "tgsi")]
        Language::Tgsi => super::tgsi::reflect(cx, source, state, interface, out)?,
        Language::Builder => return Err(cx.unsupported("reflection of a builder's record")),
        #[cfg(not(all(feature = "spirv", feature = "tgsi")))]
        _ => return Err(cx.unsupported(super::NO_FRONT_END)),
    }
    if interface.captured.is_on() {
        super::feedback::report(cx, &interface.captured, &mut out.feedback)?;
    }
    if interface.stage == Stage::Compute && !interface.is_size_supplied {
        out.workgroup_size = interface.workgroup_size;
    }
    Ok(())
}

pub(super) fn add_resource(cx: &Context, out: &mut Reflection, resource: DeclaredResource) -> Result {
    out.resources.push(cx, "too many resources are declared", resource)
}

pub(super) fn add_varying(cx: &Context, out: &mut Reflection, is_input: bool, varying: DeclaredVarying) -> Result {
    let list = if is_input { &mut out.inputs } else { &mut out.outputs };
    list.push(cx, "too many inputs or outputs are declared", varying)
}

pub(super) fn view_type_of(dim: Dim, is_arrayed: bool) -> u32 {
    match (dim, is_arrayed) {
        (Dim::D1 | Dim::Buffer, false) => view_type::LINE,
        (Dim::D1 | Dim::Buffer, true) => view_type::LINE_ARRAY,
        (Dim::D2, false) => view_type::PLANE,
        (Dim::D2, true) => view_type::PLANE_ARRAY,
        (Dim::D3, _) => view_type::VOLUME,
        (Dim::Cube, false) => view_type::CUBE,
        (Dim::Cube, true) => view_type::CUBE_ARRAY,
    }
}
