//! Reads accessors of any component type, dense or sparse.

use super::document::Document;
use super::field::Field;
use anyhow::{Context, Result, ensure};
use bytemuck::pod_read_unaligned as read;
use std::collections::HashMap;
use std::rc::Rc;

pub const MAX_ELEMENTS: usize = 1 << 26;

/// The elements of an accessor, each of `width` components.
pub struct Numbers {
    pub values: Vec<f32>,
    pub width: usize,
}

impl Numbers {
    pub fn count(&self) -> usize {
        self.values.len() / self.width
    }

    pub fn element(&self, index: usize) -> &[f32] {
        &self.values[index * self.width..][..self.width]
    }
}

/// How one component is stored.
#[derive(Clone, Copy)]
pub struct Component {
    size: usize,
    /// An `f64` holds every type exactly.
    read: fn(&[u8]) -> f64,
    /// The number that stands for 1, if they are normalized.
    one: Option<f64>,
}

impl Component {
    pub fn of(accessor: &Field) -> Result<Self> {
        let kind = accessor.at("componentType");
        let (size, read, one): (_, fn(&[u8]) -> f64, _) = match kind.integer()? {
            5120 => (1, |bytes| read::<i8>(bytes).into(), Some(i8::MAX.into())),
            5121 => (1, |bytes| read::<u8>(bytes).into(), Some(u8::MAX.into())),
            5122 => (2, |bytes| read::<i16>(bytes).into(), Some(i16::MAX.into())),
            5123 => (2, |bytes| read::<u16>(bytes).into(), Some(u16::MAX.into())),
            5125 => (4, |bytes| read::<u32>(bytes).into(), Some(u32::MAX.into())),
            5126 => (4, |bytes| read::<f32>(bytes).into(), None),
            _ => return Err(kind.unknown()),
        };
        let is_normalized = accessor.at("normalized").flag_or(false)?;
        Ok(Self { size, read, one: one.filter(|_| is_normalized) })
    }

    /// What a stored number means.
    pub fn scale(self, stored: f64) -> f64 {
        self.one.map_or(stored, |one| f64::max(stored / one, -1.0))
    }

    fn all_in(self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        bytes.chunks(self.size).map(move |bytes| self.scale((self.read)(bytes)))
    }
}

fn width_of(accessor: &Field) -> Result<usize> {
    let kind = accessor.at("type");
    match kind.text()? {
        "SCALAR" => Ok(1),
        "VEC2" => Ok(2),
        "VEC3" => Ok(3),
        "VEC4" => Ok(4),
        "MAT4" => Ok(16),
        _ => Err(kind.unknown()),
    }
}

/// The bytes of each element in the buffer view that `owner` names.
fn elements<'a>(
    document: &'a Document,
    owner: &Field,
    count: usize,
    size: usize,
) -> Result<impl Iterator<Item = &'a [u8]> + use<'a>> {
    let stride = owner.at("bufferView").follow("bufferViews")?.at("byteStride").integer_or(0)?.max(size);
    let bytes = document.view(owner)?.get(owner.at("byteOffset").integer_or(0)?..).unwrap_or_default();
    let room = bytes.len().checked_sub(size).map_or(0, |spare| spare / stride + 1);
    ensure!(count <= room, "{owner} has {count} elements, and its buffer view has room for {room}");
    Ok(bytes.windows(size).step_by(stride).take(count))
}

/// All components of all elements.
fn decode<T: Copy>(document: &Document, accessor: &Field, convert: fn(f64) -> T) -> Result<Vec<T>> {
    let (component, width, count) = (Component::of(accessor)?, width_of(accessor)?, accessor.at("count").integer()?);
    let size = component.size * width;
    ensure!(count <= MAX_ELEMENTS, "{accessor} has {count} elements; the limit is {MAX_ELEMENTS}");
    document.budget.spend(count * width, size_of::<T>())?;
    let mut all: Vec<T> = match accessor.find("bufferView") {
        Some(_) => {
            elements(document, accessor, count, size)?.flat_map(|bytes| component.all_in(bytes)).map(convert).collect()
        }
        None => vec![convert(0.0); count * width],
    };
    if let Some(sparse) = accessor.find("sparse") {
        let (count, index_component) = (sparse.at("count").integer()?, Component::of(&sparse.at("indices"))?);
        let indices = elements(document, &sparse.at("indices"), count, index_component.size)?;
        for (index, bytes) in indices.zip(elements(document, &sparse.at("values"), count, size)?) {
            let index = (index_component.read)(index) as usize;
            let element = all.chunks_mut(width).nth(index);
            let element = element.with_context(|| format!("{accessor} has no element {index} to replace"))?;
            element.iter_mut().zip(component.all_in(bytes)).for_each(|(old, new)| *old = convert(new));
        }
    }
    Ok(all)
}

/// Reads each accessor once, since many primitives may share one.
pub struct Accessors<'a> {
    pub document: &'a Document,
    read: HashMap<usize, Rc<Numbers>>,
}

impl<'a> Accessors<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, read: HashMap::new() }
    }

    /// The accessor that `index` names.
    pub fn numbers(&mut self, index: &Field) -> Result<Rc<Numbers>> {
        let key = index.integer()?;
        if !self.read.contains_key(&key) {
            let accessor = index.follow("accessors")?;
            let values = decode(self.document, &accessor, |number| number as f32)?;
            self.read.insert(key, Rc::new(Numbers { values, width: width_of(&accessor)? }));
        }
        Ok(self.read[&key].clone())
    }

    /// As [`Self::numbers`], where the elements must have `width` components.
    pub fn vectors(&mut self, index: &Field, width: usize) -> Result<Rc<Numbers>> {
        let numbers = self.numbers(index)?;
        ensure!(numbers.width == width, "{index} needs elements of {width} numbers, and has {}", numbers.width);
        Ok(numbers)
    }

    pub fn integers(&self, index: &Field) -> Result<Vec<u32>> {
        decode(self.document, &index.follow("accessors")?, |number| number as u32)
    }
}
