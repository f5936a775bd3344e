//! Runs the commands whose arguments lie at device addresses. What lies outside its buffer is not run.

use super::Replayer;
use super::arguments::read_words;
use crate::generated::{Bindable, CommandsLayout, ExecutionSet, Program, Sequences, Token};
use crate::launch::Launch;
use crate::{DynamicValue, Image, invalid};
use gpu_core::memory::Span;
use gpu_core::{Result, vk};
use gpu_raster::Indices;

/// The bytes of an index, by its `DXGI_FORMAT`.
const DXGI_INDEX_BYTES: [(u32, u32); 3] = [(62, 1), (57, 2), (42, 4)];

fn address([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// # Safety
/// Each method asks what [`Replayer::run`] does.
#[allow(clippy::missing_safety_doc, reason = "the block documents it once")]
impl Replayer<'_> {
    fn resolve(&self, address: u64) -> Span {
        self.monitor.engine.directory().resolve(address)
    }

    /// The words at the start of `memory`, if it has that many.
    unsafe fn try_read<const N: usize>(&mut self, memory: Span) -> Option<[u32; N]> {
        // SAFETY: the words lie inside a buffer, which stays in place while work runs.
        memory.range(0, 4 * N as u64).ok().map(|words| unsafe { self.read(words) })
    }

    pub(super) unsafe fn run_sequences(
        &mut self,
        layout: &CommandsLayout,
        set: Option<&ExecutionSet>,
        sequences: Sequences,
    ) -> Result<()> {
        if self.state.skips_work {
            return Ok(());
        }
        let mut count = sequences.max_count;
        if sequences.count_address != 0 {
            // SAFETY: work is marked as running.
            count =
                count.min(unsafe { self.try_read(self.resolve(sequences.count_address)) }.map_or(0, |[count]| count));
        }
        let memory = self.resolve(sequences.address);
        self.executor.wait_for(memory.clamped(0, u64::from(count) * u64::from(layout.stride)), false);
        for index in 0..count {
            for &(offset, token) in &layout.tokens {
                let offset = u64::from(index) * u64::from(layout.stride) + u64::from(offset);
                let arguments = memory.clamped(offset, argument_bytes(token));
                if (arguments.len() as u64) < argument_bytes(token) {
                    return Ok(());
                }
                // SAFETY: the work that wrote the arguments has ended, and the rest is the caller's promise.
                unsafe {
                    match token {
                        Token::Bind(_) => self.bind_members(set, arguments.bytes())?,
                        Token::SequenceIndex(offset) => self.state.push(layout.point, offset, &index.to_ne_bytes()),
                        Token::TraceRays => self.trace_rays(Launch::Indirect(sequences.address + offset))?,
                        _ => self.run_token(layout, token, arguments.bytes(), sequences.max_draws)?,
                    }
                }
            }
        }
        Ok(())
    }

    unsafe fn bind_members(&mut self, set: Option<&ExecutionSet>, indices: &[u8]) -> Result<()> {
        for &index in indices.as_chunks().0 {
            let index = u32::from_ne_bytes(index);
            let Some(Program(program)) = set.and_then(|set| set.get(index)) else {
                return invalid(format!(
                    "generated commands pick entry {index} of their execution set, which has none"
                ));
            };
            // SAFETY: the members that sequences pick are live.
            unsafe {
                match program {
                    Bindable::Graphics(pipeline) => self.state.bind_graphics(pipeline.get()),
                    Bindable::Compute(pipeline) => self.state.compute = Some(pipeline.get()),
                    Bindable::Rays(pipeline) => self.state.rays = Some(pipeline.get()),
                    Bindable::Shader(shader) => self.state.bind_shader(shader.get().stage(), Some(shader.get())),
                }
            }
        }
        Ok(())
    }

    unsafe fn run_token(&mut self, layout: &CommandsLayout, token: Token, bytes: &[u8], max_draws: u32) -> Result<()> {
        // SAFETY: the state that the work uses is bound by commands that the caller vouches for.
        unsafe {
            match token {
                Token::Push { offset, .. } => self.state.push(layout.point, offset, bytes),
                Token::IndexBuffer { is_dxgi } => {
                    let [low, high, size, kind] = read_words(bytes);
                    let index_bytes = match is_dxgi {
                        true => DXGI_INDEX_BYTES.iter().find(|row| row.0 == kind).map_or(4, |row| row.1),
                        false => {
                            crate::arguments::index_bytes(vk::IndexType::from_raw(kind as i32)).unwrap_or(4).into()
                        }
                    };
                    let memory = self.resolve(address([low, high])).clamped(0, size.into());
                    self.state.indices = Indices::new(memory, index_bytes);
                }
                Token::VertexBuffer(binding) => {
                    let [low, high, size, stride] = read_words(bytes);
                    self.state.vertex_buffers[binding as usize] =
                        self.resolve(address([low, high])).clamped(0, size.into());
                    self.state.set(DynamicValue::Stride(binding as u8, stride));
                }
                Token::Draw(kind) => self.draw(kind.read(bytes, 0))?,
                Token::DrawMany(kind) => {
                    let [low, high, stride, count] = read_words(bytes);
                    self.draw_indirect(kind, self.resolve(address([low, high])), count.min(max_draws), stride)?;
                }
                _ => self.dispatch([0; 3], read_words(bytes))?,
            }
        }
        Ok(())
    }

    /// Makes `count` copies, each a `VkCopyMemoryIndirectCommandKHR`, or with an image a `VkCopyMemoryToImageIndirectCommandKHR`.
    pub(super) unsafe fn copy_listed(
        &mut self,
        list: Span,
        count: u32,
        stride: u64,
        image: Option<&Image>,
    ) -> Result<()> {
        for index in 0..count {
            let entry = list.clamped(stride.saturating_mul(index.into()), u64::MAX);
            // SAFETY: what the directory resolves stays in place while work runs, and the caller vouches for the image.
            unsafe {
                let Some(image) = image else {
                    let Some(words) = self.try_read::<6>(entry) else { break };
                    let [from, to, size] = bytemuck::cast(words);
                    let [from, to] = [from, to].map(|address| self.resolve(address).clamped(0, size));
                    let size = from.len().min(to.len()) as u64;
                    self.executor.copy_buffer(from.clamped(0, size), to.clamped(0, size))?;
                    continue;
                };
                let Some(words) = self.try_read(entry) else { break };
                let (region, buffer) =
                    image.beside(self.resolve(address([words[0], words[1]])), &image_copy(words, image.is_3d()))?;
                self.executor.copy_texels(&buffer, &region.surface)?;
                if let Some((blocks, region)) = region.blocks {
                    self.executor.wait_for(blocks.memory(), true);
                    blocks.written(region);
                }
            }
        }
        Ok(())
    }
}

fn argument_bytes(token: Token) -> u64 {
    match token {
        Token::Bind(count) => 4 * u64::from(count),
        Token::Push { size, .. } => size.into(),
        Token::SequenceIndex(_) => 0,
        Token::IndexBuffer { .. } | Token::VertexBuffer(_) | Token::DrawMany(_) => 16,
        Token::Draw(kind) => kind.bytes() as u64,
        Token::Dispatch => size_of::<vk::DispatchIndirectCommand>() as u64,
        Token::TraceRays => size_of::<vk::TraceRaysIndirectCommand2KHR>() as u64,
    }
}

fn image_copy(words: [u32; 14], is_3d: bool) -> vk::BufferImageCopy {
    let [
        _,
        _,
        row_length,
        image_height,
        aspect,
        mip_level,
        base_array_layer,
        layer_count,
        x,
        y,
        z,
        width,
        height,
        depth,
    ] = words;
    // Unlike other copies, these may give the slices of a volume as layers.
    let [z, depth, base_array_layer, layer_count] = match is_3d {
        true => [z.wrapping_add(base_array_layer), depth.max(layer_count), 0, 1],
        false => [z, depth, base_array_layer, layer_count],
    };
    let aspect_mask = vk::ImageAspectFlags::from_raw(aspect);
    vk::BufferImageCopy {
        buffer_offset: 0,
        buffer_row_length: row_length,
        buffer_image_height: image_height,
        image_subresource: vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer, layer_count },
        image_offset: vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 },
        image_extent: vk::Extent3D { width, height, depth },
    }
}
