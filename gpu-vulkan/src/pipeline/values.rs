//! Reads the values that pipelines and commands both set.

use ash::vk;
use gpu_runtime::DynamicValue;

/// An index or a count that stays too large if it was.
pub fn byte(number: u32) -> u8 {
    number.try_into().unwrap_or(u8::MAX)
}

/// The values that set `items`, numbered from `first`.
pub fn numbered<T: Copy>(
    first: u32,
    items: &[T],
    value: fn(u8, T) -> DynamicValue,
) -> impl Iterator<Item = DynamicValue> {
    (0..).zip(items).map(move |(i, &item)| value(byte(first.saturating_add(i)), item))
}

/// The value that turns off the colour attachments whose entry is false.
pub fn color_write_enables(writes: &[vk::Bool32]) -> DynamicValue {
    let unwritten: u32 = (0..32).zip(writes).map(|(i, &on)| u32::from(on == vk::FALSE) << i).sum();
    gpu_runtime::Switch::ColorWriteEnable(!unwritten).into()
}
