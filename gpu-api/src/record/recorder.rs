//! Records commands, and submits them.

use crate::descriptor::{Contents, check_binding};
use crate::device::Guarded;
use crate::hazard::{Role, Scope};
use crate::name::about;
use crate::query::Numbers;
use crate::{Buffer, ComputePipeline, DescriptorSet, Device, Image, Query, Result, ensure, raw, vk};
use bytemuck::NoUninit;
use gpu_core::limits::{MAX_DESCRIPTOR_SETS, MAX_WORKGROUP_COUNT};
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::Arc;

/// Commands, with the objects that they name by address.
#[derive(Default)]
pub(crate) struct Recording {
    /// Runs first: a query may be made inside a pass, where it cannot be reset.
    pub query_resets: raw::CommandBuffer,
    pub commands: raw::CommandBuffer,
    pub guarded: FxHashMap<usize, Arc<Guarded<dyn Send + Sync>>>,
    pub(super) constant: FxHashMap<usize, Arc<dyn Send + Sync>>,
}

impl Recording {
    pub(super) fn guard<T: Send + Sync + 'static>(&mut self, object: &Arc<Guarded<T>>) {
        self.guarded.entry(Arc::as_ptr(object).addr()).or_insert_with(|| object.clone());
    }

    /// Says whether `object` is new to this recording.
    pub(super) fn retain<T: Send + Sync + 'static>(&mut self, object: &Arc<T>) -> bool {
        self.constant.insert(Arc::as_ptr(object).addr(), object.clone()).is_none()
    }
}

/// Finished commands, which may be [submitted](Device::submit) any number of times.
#[derive(Clone)]
pub struct CommandBuffer {
    pub(crate) device: Device,
    pub(crate) recording: Arc<Recording>,
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("CommandBuffer").finish_non_exhaustive()
    }
}

/// Records commands. One that is refused is left out, and recording may go on.
///
/// Descriptor sets and push constants stay bound until they are replaced, for dispatches, draws and launches alike.
pub struct Recorder {
    pub(super) device: Device,
    pub(super) recording: Recording,
    pub(super) sets: [Option<Arc<Contents>>; MAX_DESCRIPTOR_SETS],
    /// One bit for each word of the push constants that has been set.
    pub(super) pushed_words: u64,
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Recorder").finish_non_exhaustive()
    }
}

impl Device {
    /// Starts a command buffer.
    pub fn record(&self) -> Recorder {
        Recorder { device: self.clone(), recording: Recording::default(), sets: Default::default(), pushed_words: 0 }
    }
}

/// The lowest `count` bits, up to all 64.
pub(super) fn low_bits(count: usize) -> u64 {
    ((1u128 << count) - 1) as u64
}

pub(super) fn check_workgroups(workgroups: [u32; 3]) -> Result<()> {
    let fits = workgroups.iter().all(|count| *count <= MAX_WORKGROUP_COUNT);
    ensure!(fits, "{workgroups:?} workgroups exceed the limit of {MAX_WORKGROUP_COUNT} along an axis");
    Ok(())
}

impl Recorder {
    /// Ends the recording.
    pub fn finish(mut self) -> Result<CommandBuffer> {
        self.recording.query_resets.end()?;
        self.recording.commands.end()?;
        Ok(CommandBuffer { device: self.device, recording: self.recording.into() })
    }

    /// Binds `set` as set number `index`, from 0 to 7.
    pub fn bind_set(&mut self, index: u32, set: &DescriptorSet) -> Result<()> {
        self.bind_set_at(index, set, &[])
    }

    /// As [`Self::bind_set`], with an offset for each [dynamic buffer](crate::DescriptorSetBuilder::dynamic_buffer), in
    /// the order of their bindings and elements. Each is a multiple of 16.
    pub fn bind_set_at(&mut self, index: u32, set: &DescriptorSet, offsets: &[u32]) -> Result<()> {
        self.device.check_owns(&set.device, "the descriptor set")?;
        set.contents.check_offsets(offsets)?;
        if self.recording.retain(&set.contents) {
            set.contents.memories.iter().for_each(|memory| self.recording.guard(memory));
        }
        for point in [raw::BindPoint::Graphics, raw::BindPoint::Compute, raw::BindPoint::Rays] {
            self.recording.commands.bind_set(point, index, &set.contents.raw, offsets)?;
        }
        self.sets[index as usize] = Some(set.contents.clone());
        Ok(())
    }

    /// Sets push constants from byte `offset` on. There are 256 bytes, set in multiples of 4.
    pub fn push_constants<T: NoUninit>(&mut self, offset: u32, value: &T) -> Result<()> {
        self.recording.commands.push_constants(vk::ShaderStageFlags::ALL, offset, bytemuck::bytes_of(value))?;
        let first = offset as usize / 4;
        self.pushed_words |= low_bits(first + size_of::<T>() / 4) & !low_bits(first);
        Ok(())
    }

    /// Runs this many workgroups along each axis, up to 65535.
    pub fn dispatch(&mut self, pipeline: &ComputePipeline, workgroups: [u32; 3]) -> Result<()> {
        check_workgroups(workgroups)?;
        self.bind_compute(pipeline)?;
        self.recording.commands.dispatch([0; 3], workgroups)
    }

    /// Runs as many workgroups as the first three `u32`s of `arguments` say. More than 65535 lose the device.
    pub fn dispatch_indirect(&mut self, pipeline: &ComputePipeline, arguments: &Buffer) -> Result<()> {
        self.use_buffer(arguments)?;
        self.bind_compute(pipeline)?;
        self.recording.commands.dispatch_indirect(&arguments.raw, 0)
    }

    /// Notes when all earlier commands are done, in nanoseconds since the device was made.
    pub fn timestamp(&mut self) -> Result<Query> {
        let query = self.new_query(raw::QueryKind::Timestamp, |[nanoseconds, ..]| nanoseconds)?;
        self.recording.commands.write_timestamp(&query.pool.value, 0)?;
        Ok(query)
    }

    pub(super) fn bind_compute(&mut self, pipeline: &ComputePipeline) -> Result<()> {
        self.device.check_owns(&pipeline.device, "the pipeline")?;
        about(&[&pipeline.name], || self.check_resources(&pipeline.shader, &mut Scope::default()))?;
        self.recording.retain(&pipeline.raw);
        self.recording.commands.bind_compute_pipeline(&pipeline.raw)
    }

    pub(super) fn check_resources(&self, shader: &raw::Shader, scope: &mut Scope) -> Result<()> {
        let interface = shader.interface();
        // A block may start at an offset and have holes, so only its last word is sure to be needed.
        let bytes = interface.push_constant_bytes;
        let is_pushed = bytes == 0 || self.pushed_words >> ((bytes - 1) / 4) & 1 != 0;
        ensure!(is_pushed, "the shader needs {bytes} bytes of push constants, and not all are set");
        let storage = if shader.has_effects() { Role::WrittenStorage } else { Role::ReadStorage };
        interface.bindings.iter().try_for_each(|need| {
            let set = self.sets.get(need.set as usize).and_then(Option::as_deref);
            check_binding(set, need, &interface.bindings, storage, scope)
        })
    }

    pub(super) fn new_query<T>(&mut self, kind: raw::QueryKind, decode: fn(Numbers) -> T) -> Result<Query<T>> {
        let pool = Guarded::new(raw::QueryPool::new(kind, 1)?);
        self.recording.guard(&pool);
        self.recording.query_resets.reset_queries(&pool.value, 0, 1)?;
        Ok(Query { device: self.device.clone(), pool, decode })
    }

    pub(super) fn use_buffer(&mut self, buffer: &Buffer) -> Result<()> {
        about(&[&buffer.name], || self.device.check_owns(&buffer.device, "the buffer"))?;
        self.recording.guard(&buffer.memory);
        Ok(())
    }

    pub(super) fn use_image(&mut self, image: &Image) -> Result<()> {
        about(&[&image.name], || self.device.check_owns(&image.device, "the image"))?;
        self.recording.guard(&image.memory);
        Ok(())
    }
}

impl Device {
    /// Queues `commands` behind all earlier work, and returns without waiting for them.
    pub fn submit(&self, commands: &CommandBuffer) -> Result<crate::Fence> {
        self.check_owns(&commands.device, "the command buffer")?;
        let recording = &commands.recording;
        let mut submission = raw::Submission::default();
        submission.execute(&recording.query_resets)?;
        submission.execute(&recording.commands)?;
        // SAFETY: a recording owns all that its commands name, and lists what the host can reach.
        unsafe { self.enqueue(submission, recording.guarded.values(), recording.clone()) }
    }

    /// Runs `commands` to their end, and gives the time of every tile that the device drew meanwhile.
    pub fn profile_tiles(&self, commands: &CommandBuffer) -> Result<Vec<crate::TileCost>> {
        self.wait_idle()?;
        self.raw().tile_costs().start();
        let result = self.submit(commands).and_then(|fence| fence.wait());
        let costs = self.raw().tile_costs().finish();
        result.map(|()| costs)
    }
}
