//! The descriptors of buffers, images and samplers.

use crate::api::{Descriptor, Format, ImageLayout, Sampler, Target, View};
use crate::arena::{Context, Result};

/// Any kind of buffer, or any null view. Those have no format, and nor have plain buffers.
pub fn buffer(cx: &Context, _format: Option<Format>, _descriptor: &mut Descriptor) -> Result {
    Err(cx.unsupported("descriptors for this chip"))
}

pub fn lay_out(cx: &Context, _target: Target, _view: &View, _format: Format, _layout: &mut ImageLayout) -> Result {
    Err(cx.unsupported("descriptors for this chip"))
}

pub fn image(cx: &Context, _format: Format, _layout: &ImageLayout, _descriptor: &mut Descriptor) -> Result {
    Err(cx.unsupported("descriptors for this chip"))
}

pub fn sampler(cx: &Context, _sampler: &Sampler, _descriptor: &mut Descriptor) -> Result {
    Err(cx.unsupported("descriptors for this chip"))
}
