//! Unpacks the buffer views that meshoptimizer has compressed.

use super::field::Field;
use anyhow::{Result, bail, ensure};
use bytemuck::cast_slice_mut;
use optimesh::{indexcodec, vertexcodec, vertexfilter};

/// The two differ only in which streams they allow.
const EXTENSIONS: [&str; 2] = ["extensions/EXT_meshopt_compression", "extensions/KHR_meshopt_compression"];

/// The extension of a buffer view or a buffer.
pub fn extension_of<'a>(owner: &Field<'a>) -> Option<Field<'a>> {
    EXTENSIONS.iter().find_map(|path| owner.find(path))
}

/// The `count` elements of `stride` bytes that `packed` holds.
pub fn unpack(extension: &Field, packed: &[u8], count: usize, stride: usize) -> Result<Vec<u8>> {
    // Words give the alignment that the filters need.
    let mut words = vec![0u32; (count * stride).div_ceil(4)];
    let bytes: &mut [u8] = &mut cast_slice_mut(&mut words)[..count * stride];
    let decoded = match (extension.at("mode").text()?, stride) {
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => {
            vertexcodec::decode_vertex_buffer(bytes, count, stride, packed).is_ok()
        }
        ("TRIANGLES", 2) if count.is_multiple_of(3) => {
            indexcodec::decode_index_buffer::<u16>(cast_slice_mut(bytes), packed).is_ok()
        }
        ("TRIANGLES", 4) if count.is_multiple_of(3) => {
            indexcodec::decode_index_buffer::<u32>(cast_slice_mut(bytes), packed).is_ok()
        }
        ("INDICES", 2) => indexcodec::decode_index_sequence::<u16>(cast_slice_mut(bytes), packed).is_ok(),
        ("INDICES", 4) => indexcodec::decode_index_sequence::<u32>(cast_slice_mut(bytes), packed).is_ok(),
        (mode, _) => bail!("{extension} cannot hold {count} elements of {stride} bytes in the mode {mode:?}"),
    };
    ensure!(decoded, "the data of {extension} is damaged");
    match (extension.at("filter").text_or("NONE")?, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(bytes)),
        ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(bytes)),
        ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(bytes)),
        ("EXPONENTIAL", _) if stride.is_multiple_of(4) => vertexfilter::decode_filter_exp(cast_slice_mut(bytes)),
        ("COLOR", 4) => vertexfilter::decode_filter_color8(bytes),
        ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(bytes)),
        (filter, _) => bail!("{extension} cannot have the filter {filter:?} on elements of {stride} bytes"),
    }
    Ok(bytes.to_vec())
}
