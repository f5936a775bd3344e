//! Reads accessors of any component type, dense or sparse.

use super::document::{Document, item, known};
use anyhow::{Context, Result, ensure};
use bytemuck::pod_read_unaligned as read;
use gltf::json::accessor::ComponentType;
use gltf::json::{Accessor, Index};

const MAX_ELEMENTS: u64 = 1 << 26;

/// An `f64` holds every type exactly.
fn number(bytes: &[u8], kind: ComponentType, normalized: bool) -> f64 {
    let (value, max) = match kind {
        ComponentType::I8 => (read::<i8>(bytes).into(), 127.0),
        ComponentType::U8 => (read::<u8>(bytes).into(), 255.0),
        ComponentType::I16 => (read::<i16>(bytes).into(), 32767.0),
        ComponentType::U16 => (read::<u16>(bytes).into(), 65535.0),
        ComponentType::U32 => (read::<u32>(bytes).into(), f64::from(u32::MAX)),
        ComponentType::F32 => return read::<f32>(bytes).into(),
    };
    if normalized { f64::max(value / max, -1.0) } else { value }
}

fn elements(
    (bytes, stride): (&[u8], Option<usize>),
    offset: u64,
    count: u64,
    size: usize,
) -> Result<impl Iterator<Item = &[u8]>> {
    let (stride, rest) = (stride.unwrap_or(size), bytes.get(offset as usize..).unwrap_or_default());
    let room = rest.len().checked_sub(size).map_or(0, |spare| spare / stride + 1);
    ensure!(count <= room as u64, "it has {count} elements, and its buffer view has room for {room}");
    Ok(rest.windows(size).step_by(stride).take(count as usize))
}

impl Document {
    /// The first `N` components of each element. Those that it lacks are 1, as the alpha of an RGB colour is.
    pub fn floats<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        self.read(index, |numbers: [f64; N]| numbers.map(|number| number as f32))
    }

    pub fn integers(&self, index: Index<Accessor>) -> Result<Vec<u32>> {
        self.read(index, |[number]| number as u32)
    }

    fn read<const N: usize, T: Clone>(&self, index: Index<Accessor>, convert: fn([f64; N]) -> T) -> Result<Vec<T>> {
        let accessor = item(&self.root.accessors, index, "accessor")?;
        self.decode(accessor, convert).with_context(|| format!("accessor {index}"))
    }

    fn decode<const N: usize, T: Clone>(&self, accessor: &Accessor, convert: fn([f64; N]) -> T) -> Result<Vec<T>> {
        let (kind, count) = (known(accessor.component_type, "component type")?.0, accessor.count.0);
        let size = kind.size() * known(accessor.type_, "type")?.multiplicity();
        ensure!(count <= MAX_ELEMENTS, "it has {count} elements; the limit is {MAX_ELEMENTS}");
        let element = |bytes: &[u8]| {
            let mut numbers = bytes.chunks(kind.size()).map(|bytes| number(bytes, kind, accessor.normalized));
            convert(std::array::from_fn(|_| numbers.next().unwrap_or(1.0)))
        };
        let offset = accessor.byte_offset.unwrap_or_default().0;
        let mut all = match accessor.buffer_view {
            Some(view) => elements(self.view(view)?, offset, count, size)?.map(element).collect(),
            None => vec![convert([0.0; N]); count as usize],
        };
        if let Some(sparse) = &accessor.sparse {
            let (places, values, count) = (&sparse.indices, &sparse.values, sparse.count.0);
            let place_kind = known(places.component_type, "sparse index type")?.0;
            let places = elements(self.view(places.buffer_view)?, places.byte_offset.0, count, place_kind.size())?;
            for (place, value) in
                places.zip(elements(self.view(values.buffer_view)?, values.byte_offset.0, count, size)?)
            {
                let place = number(place, place_kind, false) as usize;
                *all.get_mut(place).with_context(|| format!("it has no element {place} to replace"))? = element(value);
            }
        }
        Ok(all)
    }
}
