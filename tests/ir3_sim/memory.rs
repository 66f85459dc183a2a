use kshade::internals::sim::case::{Image, Outcome, Run};
use kshade::internals::sim::ir3::Chip::*;
use kshade::internals::sim::ir3::isa::Reg;
use kshade::internals::sim::ir3::{Chip, Resources, Table};

use crate::bench::*;

/// Runs a vertex that has the buffer `[10, 20, 30]` and a 2 by 2 image in storage slots 0 and 1, and gives r1.x.
fn access(chip: Chip, program: &str, inputs: impl Fn(&mut Resources) -> Vec<u32>) -> anyhow::Result<(u32, Outcome)> {
    let image = Image { size: [2, 2, 1], texels: (0..16).collect(), ..Image::default() };
    let run = Run {
        buffers: [("b".into(), vec![10, 20, 30])].into(),
        images: [("i".into(), image)].into(),
        ..Run::default()
    };
    let mut resources = Resources::new(chip, &run);
    resources.bind_buffer(Table::Uniform, 0, "b");
    resources.bind_buffer(Table::Storage, 0, "b");
    resources.bind_image(Table::Storage, 1, "i");
    let inputs: Vec<_> = (0..).map(Reg::full).zip(inputs(&mut resources)).collect();
    let result = shader(chip, &assemble(chip, program)).run_vertex(&inputs, &mut resources)?.output(Reg::full(4))?;
    let mut outcome = Outcome::default();
    resources.report(&mut outcome);
    Ok((result, outcome))
}

fn loaded(chip: Chip, program: &str, inputs: &[u32]) -> anyhow::Result<u32> {
    Ok(access(chip, program, |_| inputs.to_vec())?.0)
}

#[test]
fn a6xx_descriptors_bound_their_accesses() {
    let load = "ldib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0; (sy)end";
    assert_eq!([2, 3].map(|word| loaded(A630, load, &[word]).unwrap()), [30, 0]);
    let uniform = "ldc.offset1.1.imm r1.x, r0.x, 0; (sy)end";
    assert_eq!([0, 1].map(|vec4| loaded(A630, uniform, &[vec4]).unwrap()), [20, 0]);
    let texel = "ldib.b.typed.2d.u32.1.imm r1.x, r0.x, 1; (sy)end";
    assert_eq!([[1, 1], [2, 0]].map(|place| loaded(A630, texel, &place).unwrap()), [12, 0]);
    assert_eq!(loaded(A630, "resinfo.b.untyped.1d.u32.1.imm r1.x, 0; (ss)nop; end", &[]).unwrap(), 3);
    assert_fails(loaded(A630, "resinfo.b.untyped.1d.u32.1.imm r1.x, 0; (ss)end", &[]), "followed by (ss)nop");
    assert_fails(loaded(A630, "ldib.b.untyped.1d.u32.1.imm r1.x, r0.x, 2; (sy)end", &[0]), "nothing is bound");
}

#[test]
fn older_buffers_take_their_place_twice() {
    let load = "ldgb.untyped.4d.u32.1 r1.x, g[0], r0.y, r0.x; (sy)end";
    assert_eq!(loaded(A530, load, &[2, 8, 0]).unwrap(), 30);
    assert_fails(loaded(A530, load, &[2, 4, 0]), "the byte offset is not that of word 2");
    assert_fails(loaded(A530, load, &[3, 12, 0]), "lie beyond");
    assert_eq!(access(A420, load, |r| vec![1, r.buffer_address("b") as u32 + 4]).unwrap().0, 20);

    let store = "stgb.untyped.4d.u32.1 g[0], r0.w, r0.x, r0.y; end";
    assert_eq!(access(A530, store, |_| vec![1, 4, 0, 5]).unwrap().1.buffers["b"], [10, 5, 30]);
}

#[test]
fn older_images_take_their_place_twice() {
    let load = "ldib.typed.2d.u32.1 r1.x, g[1], r0.z, r0.x; (sy)end";
    assert_eq!(loaded(A530, load, &[1, 1, 48, 0]).unwrap(), 12);
    assert_fails(loaded(A530, load, &[1, 1, 16, 0]), "the offset is not that of texel");
}

#[test]
fn an_exchange_has_the_new_value_first() {
    let new = "atomic.b.cmpxchg.untyped.1d.u32.1.imm r1.x, r0.x, 0; (sy)end";
    let old = "atomic.s.cmpxchg.untyped.4d.u32.1.g r1.x, g[0], r1.y, r0.x, r0.y; (sy)end";
    for (chip, program) in [(A630, new), (A530, old)] {
        let (before, outcome) = access(chip, program, |_| vec![1, 4, 0, 0, 0, 21, 20]).unwrap();
        assert_eq!((before, &outcome.buffers["b"][..]), (20, &[10, 21, 30][..]));
    }
}

#[test]
fn addresses_stay_within_what_was_declared() {
    let global = "ldg.u32 r1.x, g[r0.x+8], 1; (sy)end";
    let at = |offset: u64| {
        move |r: &mut Resources| [0, 32].map(|shift| ((r.buffer_address("b") + offset) >> shift) as u32).to_vec()
    };
    for chip in [A330, A530] {
        assert_eq!(access(chip, global, at(0)).unwrap().0, 30);
        assert_fails(access(chip, global, at(4)), "lies in no buffer");
    }
    let private = "stp.u32 p[r0.x+4], r0.y, 1; ldp.u32 r1.x, p[r0.x+4], 1; (sy)end";
    assert_eq!(vertex(A530, private, &[8, 5]).unwrap(), 5);
    assert_fails(vertex(A530, private, &[12, 5]), "beyond the 16 bytes of private memory");
    assert_fails(vertex(A530, private, &[2, 5]), "not aligned");
}

#[test]
fn shared_atomics_see_every_thread() {
    let program = "stl.u32 l[r0.y], r0.y, 1; atomic.add.untyped.1d.u32.1.l r1.x, l[r0.y], r0.x; (ss)nop;
        stib.b.untyped.1d.u32.1.imm r1.x, r0.x, 0; end";
    assert_eq!(dispatch(A630, program, 5).unwrap(), [0, 0, 1, 3, 6]);
}
