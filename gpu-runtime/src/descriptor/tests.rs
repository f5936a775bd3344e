//! Writes and copies of one set.

use super::*;
use gpu_core::directory::Directory;

fn layout(descs: Vec<BindingDesc>) -> Arc<SetLayout> {
    SetLayout::new(&Directory::new().unwrap(), descs).unwrap()
}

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
    let set = DescriptorSet::new(&layout(descs), 0).unwrap();
    set.write(at(3, 2), Resource::Image(None, Some(&sampler(5.0)))).unwrap();
    assert_eq!(set.locate(at(900, 1)).unwrap().1.get().sampler.max_lod, 5.0);
    assert!(set.write(at(3, 3), Resource::Image(None, None)).is_err());
    assert!(set.write(at(0, 0), Resource::Image(None, None)).is_err());
}

#[test]
fn immutable_samplers_survive_writes_and_copies() {
    let fixed = BindingDesc { immutable_samplers: vec![sampler(1.0)], ..desc(0, Kind::COMBINED_IMAGE_SAMPLER, 1) };
    let layout = layout(vec![fixed, desc(1, Kind::COMBINED_IMAGE_SAMPLER, 1)]);
    let mut set = DescriptorSet::new(&layout, 0).unwrap();
    (0..2).for_each(|binding| set.write(at(binding, 0), Resource::Image(None, Some(&sampler(2.0)))).unwrap());
    copy_within(&mut set, at(1, 0), at(0, 0), 1);
    assert_eq!([0, 1].map(|i| set.descriptors[i].get().sampler.max_lod), [1.0, 2.0]);
}

#[test]
fn inline_bytes_run_on_into_the_next_block() {
    let layout = layout([0, 1, 2].map(|i| desc(i, Kind::INLINE_UNIFORM_BLOCK, 4)).into());
    let mut set = DescriptorSet::new(&layout, 0).unwrap();
    write_inline(&mut set, at(0, 2), &[1, 2, 3, 4]).unwrap();
    copy_within(&mut set, at(0, 3), at(2, 1), 3);
    // SAFETY: the set is alive and idle.
    let blocks = [0, 1, 2].map(|i| unsafe { set.inline_rest(at(i, 0)).unwrap().bytes() });
    assert_eq!(blocks, [[0, 0, 1, 2], [3, 4, 0, 0], [0, 2, 3, 4]]);
    assert!(
        write_inline(&mut set, at(2, 2), &[0; 3]).is_err() && set.write(at(0, 0), Resource::Image(None, None)).is_err()
    );
}

#[test]
fn a_variable_binding_ends_at_its_count() {
    let layout = layout(vec![BindingDesc {
        flags: vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT,
        ..desc(7, Kind::SAMPLER, 500_000)
    }]);
    let set = DescriptorSet::new(&layout, 100).unwrap();
    set.write(at(7, 99), Resource::Image(None, Some(&sampler(1.0)))).unwrap();
    assert!(set.write(at(7, 100), Resource::Image(None, None)).is_err());
}

#[test]
fn dynamic_offsets_stop_at_the_end_of_the_buffer() {
    let layout = layout(vec![desc(0, Kind::STORAGE_BUFFER_DYNAMIC, 3)]);
    let buffer = Buffer::zeroed(&layout.directory, 100).unwrap();
    let mut set = DescriptorSet::new(&layout, 0).unwrap();
    set.write(at(0, 0), Resource::Buffer { buffer: &buffer, offset: 16, range: 32 }).unwrap();
    copy_within(&mut set, at(0, 0), at(0, 1), 2);
    let mut dynamic = Vec::new();
    set.add_dynamic(&[16, 64, u32::MAX], &mut dynamic);
    let bytes = |cell: &DescriptorCell| layout.directory.buffer(cell.get().address, cell.get().range);
    let moved: Vec<_> = dynamic.iter().map(bytes).collect();
    assert_eq!(moved, [(32, 32), (80, 20), (100, 0)].map(|(offset, len)| buffer.memory().clamped(offset, len)));
}
