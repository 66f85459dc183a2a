//! Samples images of several planes. Each plane is a texture of its own, so one sample becomes two or three, followed by
//! the range expansion and the model conversion of Vulkan's "Sampler Y′CbCr Conversion".

use super::rebuild::{Rebuild, rebuild};
use super::{Observer, Shader};
use crate::api::{Binding, ResourceKind, YcbcrConversion, ycbcr_flag, ycbcr_model};
use crate::arena::{Boxed, Result, Table};
use crate::ir::{Builder, Dim, ImageForm, ImageOperands, Op, ResourceDecl, ResourceId, Value};

/// Red, green and blue, which before the model's conversion are Cr, luma and Cb.
type Color = [Value; 3];

fn conversion_of<'c>(conversions: &'c [YcbcrConversion], texture: &ResourceDecl) -> Option<&'c YcbcrConversion> {
    let names = |it: &&YcbcrConversion| it.planes != 0 && (it.set, it.binding) == (texture.set, texture.binding);
    conversions.iter().find(names).filter(|_| texture.kind == ResourceKind::Texture)
}

#[inline(never)]
pub fn convert_ycbcr(
    shader: &mut Shader,
    conversions: &[YcbcrConversion],
    map: Option<&[Binding]>,
    observer: &mut impl Observer,
) -> Result {
    if !count_planes(shader, conversions, map)? {
        return Ok(());
    }
    // The copy takes a program in the strict form.
    super::simplify(shader, observer)?;
    rebuild(shader, |r| {
        let (cx, old) = (r.b.cx, r.old);
        let mut colors: Table<Value, Color> = Table::filled(cx, old.insts.len(), Color::default());
        let operands = &mut *Boxed::new(cx, ImageOperands::default)?;
        while let Some(at) = r.next()? {
            let inst = &old[at];
            let texture = inst.op.is_image().then(|| &r.b.interface.resources[inst.resource()]);
            if let Some(conversion) = texture.and_then(|texture| conversion_of(conversions, texture)) {
                colors[at] = access(r, at, conversion, operands);
            } else if inst.op == Op::Extract && colors[inst.args[0]] != Color::default() {
                let value = colors[inst.args[0]].get(inst.index() as usize).copied().unwrap_or_else(|| r.b.float(1.0));
                r.define(at, value);
            } else {
                r.copy(at);
            }
        }
        Ok(())
    })?;
    shader.is_strict = true;
    observer.after_pass("convert YCbCr", &shader.interface, &shader.program);
    Ok(())
}

/// Gives each converted texture a descriptor for each plane, and tells whether there is any.
#[inline(never)]
fn count_planes(shader: &mut Shader, conversions: &[YcbcrConversion], map: Option<&[Binding]>) -> Result<bool> {
    let (cx, mut has_any) = (shader.cx, false);
    for texture in shader.interface.resources.iter_mut() {
        cx.spend(1)?;
        let Some(conversion) = conversion_of(conversions, texture) else { continue };
        cx.spend(map.map_or(0, |map| map.len() as u32 / 8))?;
        (texture.count, has_any) = (texture.count.saturating_mul(conversion.planes), true);
        let is_short = |it: &Binding| {
            (it.kind, it.set, it.binding) == (texture.kind, texture.set, texture.binding) && it.count < texture.count
        };
        if texture.count == 0 || map.is_some_and(|map| map.iter().any(is_short)) {
            let cause = "a YCbCr texture needs a fixed count, and in a map a descriptor for each plane";
            return Err(cx.bad_binding(cause, texture.set, texture.binding));
        }
    }
    Ok(has_any)
}

/// Replaces the image instruction at `at`. A query goes to the luma plane, and gives no colour.
#[inline(never)]
fn access(r: &mut Rebuild, at: Value, conversion: &YcbcrConversion, operands: &mut ImageOperands) -> Color {
    let (old, inst) = (r.old, r.old[at]);
    let (texture, form) = (inst.resource(), inst.image_form());
    operands.0.0.fill(Value::NONE);
    for (place, &operand) in (0..).zip(old.operands(&inst)) {
        operands[place] = r.value(operand);
    }
    let element = if operands.has(ImageOperands::IMAGE) { operands[ImageOperands::IMAGE] } else { r.b.word(0) };
    let first = r.b.with_word(Op::IMul, element, conversion.planes);
    operands[ImageOperands::IMAGE] = first;
    let luma = r.b.image(inst.op, texture, form, operands);
    r.define(at, luma);
    let is_plain = form.dim == Dim::D2 && !form.integer && !form.sparse && !operands.has(ImageOperands::REFERENCE);
    if matches!(inst.op, Op::Fetch | Op::Gather) || !is_plain || operands.has(ImageOperands::OFFSET) {
        let ResourceDecl { set, binding, .. } = r.b.interface.resources[texture];
        r.b.cx.bad_binding("a YCbCr image takes only plain 2D samples and queries", set, binding);
    }
    if inst.op != Op::Sample {
        return Color::default();
    }

    let b = &mut *r.b;
    move_to_chroma(b, texture, form, conversion.flags, operands);
    let [mut cb, mut cr] = [0, 1].map(|channel| {
        let (plane, component) = if conversion.planes == 2 { (1, channel) } else { (1 + channel, 0) };
        operands[ImageOperands::IMAGE] = b.with_word(Op::IAdd, first, plane);
        let texel = b.image(Op::Sample, texture, form, operands);
        b.extract(texel, component)
    });
    if conversion.flags & ycbcr_flag::CR_FIRST != 0 {
        (cb, cr) = (cr, cb);
    }
    let luma = b.extract(luma, 0);
    to_rgb(b, conversion, [cr, luma, cb])
}

/// A cosited chroma sample lies half a luma texel before the middle of the two that it covers.
#[inline(never)]
fn move_to_chroma(b: &mut Builder, texture: ResourceId, form: ImageForm, flags: u32, operands: &mut ImageOperands) {
    let mut query = ImageOperands::default();
    (query[ImageOperands::IMAGE], query[ImageOperands::LOD]) = (operands[ImageOperands::IMAGE], b.word(0));
    let size = b.image(Op::QuerySize, texture, ImageForm { sampler: ResourceId::NONE, ..form }, &query);
    for (axis, flag) in [(0, ycbcr_flag::COSITED_X), (1, ycbcr_flag::COSITED_Y)] {
        if flags & flag != 0 {
            let texels = b.extract(size, axis);
            let texels = b.unary(Op::UToF, texels);
            let (step, half) = (b.unary(Op::Rcp, texels), b.float(0.5));
            let place = ImageOperands::COORDINATE + axis;
            operands[place] = b.multiply_add(step, half, operands[place]);
        }
    }
}

#[inline(never)]
fn to_rgb(b: &mut Builder, conversion: &YcbcrConversion, [cr, luma, cb]: Color) -> Color {
    // The shares of red and blue in luma.
    let shares = match conversion.model {
        ycbcr_model::RGB_IDENTITY => return [cr, luma, cb],
        ycbcr_model::BT709 => Some((0.2126, 0.0722)),
        ycbcr_model::BT601 => Some((0.299, 0.114)),
        ycbcr_model::BT2020 => Some((0.2627, 0.0593)),
        _ => None,
    };
    // All of these count 256ths of the codes, which the narrow range is defined in.
    let bits = conversion.bits.clamp(8, 16);
    let largest = |bits: u32| 256.0 - 1.0 / (1u32 << (bits - 8)) as f32;
    let sampled_one = largest(if bits == 8 { 8 } else { 16 });
    let (black, luma_span, chroma_span) = match conversion.flags & ycbcr_flag::NARROW_RANGE {
        0 => (0.0, largest(bits), largest(bits)),
        _ => (16.0, 219.0, 224.0),
    };
    let expand = |b: &mut Builder, value, zero: f32, span: f32| {
        let start = b.float(-zero / span);
        add_scaled(b, start, value, sampled_one / span)
    };
    let [cr, cb] = [cr, cb].map(|chroma| expand(b, chroma, 128.0, chroma_span));
    let luma = expand(b, luma, black, luma_span);
    let Some((red, blue)) = shares else { return [cr, luma, cb] };
    let (to_red, to_blue, green) = (2.0 - 2.0 * red, 2.0 - 2.0 * blue, 1.0 - red - blue);
    let without_red = add_scaled(b, luma, cr, -red * to_red / green);
    [
        add_scaled(b, luma, cr, to_red),
        add_scaled(b, without_red, cb, -blue * to_blue / green),
        add_scaled(b, luma, cb, to_blue),
    ]
}

fn add_scaled(b: &mut Builder, sum: Value, value: Value, factor: f32) -> Value {
    let factor = b.float(factor);
    b.multiply_add(value, factor, sum)
}
