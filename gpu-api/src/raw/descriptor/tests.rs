//! Writes, copies and snapshots of one set.

use super::*;

fn desc(binding: u32, kind: Kind, count: u32) -> BindingDesc {
    BindingDesc { binding, kind, count, flags: Default::default(), immutable_samplers: Vec::new() }
}

fn at(binding: u32, index: u32) -> Element {
    Element { binding, index }
}

fn copy_within(set: &mut DescriptorSet, from: Element, to: Element, count: u32) {
    // SAFETY: `&mut` keeps all others off the set.
    unsafe { set.copy(set, from, to, count) }.unwrap();
}

fn write_inline(set: &mut DescriptorSet, at: Element, bytes: &[u8]) -> Result<()> {
    // SAFETY: `&mut` keeps all others off the set.
    unsafe { set.write_inline(at, bytes) }
}

fn sampler(max_lod: f32) -> Sampler {
    Sampler::new(&vk::SamplerCreateInfo::default().max_lod(max_lod)).unwrap()
}

#[test]
fn an_update_runs_on_into_the_next_binding() {
    let descs = vec![desc(900, Kind::SAMPLER, 2), desc(3, Kind::SAMPLER, 1), desc(4, Kind::SAMPLER, 0)];
    let mut set = DescriptorSet::new(&SetLayout::new(descs).unwrap(), 0).unwrap();
    set.write(at(3, 2), Resource::Image(None, Some(&sampler(5.0)))).unwrap();
    assert_eq!(set.load(at(900, 1)).unwrap().descriptor.sampler.max_lod, 5.0);
    assert!(set.write(at(3, 3), Resource::Image(None, None)).is_err());
    assert!(set.write(at(0, 0), Resource::Image(None, None)).is_err());
}

#[test]
fn immutable_samplers_survive_writes_and_copies() {
    let fixed = BindingDesc { immutable_samplers: vec![sampler(1.0)], ..desc(0, Kind::COMBINED_IMAGE_SAMPLER, 1) };
    let layout = SetLayout::new(vec![fixed, desc(1, Kind::COMBINED_IMAGE_SAMPLER, 1)]).unwrap();
    let mut set = DescriptorSet::new(&layout, 0).unwrap();
    (0..2).for_each(|binding| set.write(at(binding, 0), Resource::Image(None, Some(&sampler(2.0)))).unwrap());
    copy_within(&mut set, at(1, 0), at(0, 0), 1);
    assert_eq!([0, 1].map(|i| set.descriptors[i].get().sampler.max_lod), [1.0, 2.0]);
}

#[test]
fn inline_bytes_run_on_into_the_next_block() {
    let layout = SetLayout::new([0, 1, 2].map(|i| desc(i, Kind::INLINE_UNIFORM_BLOCK, 4)).into()).unwrap();
    let mut set = DescriptorSet::new(&layout, 0).unwrap();
    write_inline(&mut set, at(0, 2), &[1, 2, 3, 4]).unwrap();
    copy_within(&mut set, at(0, 3), at(2, 1), 3);
    // SAFETY: the set is alive and idle.
    let blocks = [0, 1, 2].map(|i| unsafe { set.descriptors[i].get().buffer.bytes() });
    assert_eq!(blocks, [[0, 0, 1, 2], [3, 4, 0, 0], [0, 2, 3, 4]]);
    assert!(
        write_inline(&mut set, at(2, 2), &[0; 3]).is_err() && set.write(at(0, 0), Resource::Image(None, None)).is_err()
    );
}

#[test]
fn a_variable_binding_ends_at_its_count_and_knows_its_classes() {
    let layout = SetLayout::new(vec![BindingDesc {
        flags: vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT,
        ..desc(7, Kind::SAMPLER, 500_000)
    }])
    .unwrap();
    let mut set = DescriptorSet::new(&layout, 100).unwrap();
    assert_eq!(set.snapshot().unwrap().classes[&7].len(), 1);
    let linear = Sampler::new(&vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR)).unwrap();
    set.write(at(7, 99), Resource::Image(None, Some(&linear))).unwrap();
    assert_eq!(set.snapshot().unwrap().classes[&7].len(), 2);
    assert!(set.write(at(7, 100), Resource::Image(None, None)).is_err());
}

#[test]
fn dynamic_offsets_stop_at_the_end_of_the_buffer() {
    let (memory, mut buffer) = (Memory::new(256).unwrap(), Buffer::new(100).unwrap());
    buffer.bind(memory.span(), 0).unwrap();
    let layout = SetLayout::new(vec![desc(0, Kind::STORAGE_BUFFER_DYNAMIC, 3)]).unwrap();
    let mut set = DescriptorSet::new(&layout, 0).unwrap();
    set.write(at(0, 0), Resource::Buffer { buffer: &buffer, offset: 16, range: 32 }).unwrap();
    copy_within(&mut set, at(0, 0), at(0, 1), 2);
    let mut dynamic = Vec::new();
    set.add_dynamic(&[16, 64, u32::MAX], &mut dynamic);
    let moved: Vec<_> = dynamic.iter().map(|descriptor| descriptor.buffer).collect();
    assert_eq!(moved, [(32, 32), (80, 20), (100, 0)].map(|(offset, len)| memory.span().clamped(offset, len)));
}

#[test]
fn a_write_in_use_changes_nothing_that_the_queue_has_borrowed() {
    let flags = vk::DescriptorBindingFlags::UPDATE_UNUSED_WHILE_PENDING;
    let changing = |binding, count| BindingDesc { flags, ..desc(binding, Kind::SAMPLER, count) };
    let layout = SetLayout::new(vec![changing(0, 100), desc(1, Kind::SAMPLER, 2), changing(2, 3)]).unwrap();
    let set = DescriptorSet::new(&layout, 0).unwrap();
    let before = set.snapshot();
    for binding in [0, 2] {
        // SAFETY: this thread alone has the set, and the binding may change in use.
        unsafe { set.write_shared(at(binding, 1), Resource::Image(None, Some(&sampler(5.0)))) }.unwrap();
    }
    let after = set.snapshot();
    for (number, copied, in_place) in [(0, SHORT, Some(100)), (2, 3, None)] {
        // SAFETY: nothing writes the set any more.
        let [old, new] =
            [&before, &after].map(|snapshot| unsafe { set.binding(number, snapshot.as_deref(), &[]) }.unwrap());
        assert_eq!(old.descriptors[1].sampler, Descriptor::EMPTY.sampler);
        assert_eq!(new.descriptors[1].sampler.max_lod, 5.0);
        assert_eq!(new.descriptors.len(), copied);
        assert_eq!(new.changing.map(<*const [_]>::len), in_place);
    }
}
