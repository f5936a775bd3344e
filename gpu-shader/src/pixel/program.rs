//! A SPIR-V or WGSL fragment shader as a [`PixelShader`].

use super::exchange::{VIEW_TYPES, image_rows};
use super::lockstep::{self, ASKING_ROW, Call, FAILED_ROW, MAX_INSTRUCTIONS, RESULT_ROW};
use super::{
    ConstantBuffer, Derivative, Execution, Input, Interface, Output, PUSH_CONSTANTS, PixelShader, Register, SampleKind,
    SampleRequest, Sampler, slot,
};
use crate::interface::{Resource, ResourceKind};
use crate::ir::{Atomic, ImageKind, ImageOp, LANES, Lanes, Lod, Memory, Op, StageOp, TRUE, Value};
use crate::{Backend, Options, Routine, Scratch, Shader, Stage};
use gpu_core::descriptor::Texture;
use gpu_core::memory::{Allocation, Span};
use gpu_core::{Error, Result, float_mode};
use std::any::Any;
use std::array::from_fn;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicBool;

/// A compiled fragment shader that runs with no pipeline, in lockstep on the interpreter.
///
/// Its input registers are its varyings by location, then the built-ins that it reads; its outputs are its colours by
/// location, then depth and the sample mask. Storage buffers count as constant buffers and storage images as textures,
/// so a shader that writes one is refused. An invocation that takes more than 2^26 instructions is an error.
pub struct ProgramShader {
    shader: Shader,
    interface: Interface,
    routine: Routine,
    /// The lanes that one invocation takes: itself, and the neighbours that its derivatives need.
    lanes_each: usize,
    helpers_sample: bool,
}

impl std::fmt::Debug for ProgramShader {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("ProgramShader").field("entry", &self.shader.0.name).finish_non_exhaustive()
    }
}

fn describe(shader: &Shader) -> Result<Interface> {
    let declared = shader.interface();
    let mut interface = Interface::new();
    let same_location = |a: &crate::interface::Varying, b: &crate::interface::Varying| a.slot / 4 == b.slot / 4;
    for last in declared.inputs.chunk_by(same_location).filter_map(<[_]>::last) {
        let location = u32::from(last.slot / 4);
        let components = u32::from(last.slot % 4 + 1);
        interface = interface.input(Input::Varying {
            location,
            components,
            scalar: last.scalar,
            interpolation: last.interpolation,
        });
    }
    let is_read = |input: &Input| {
        input.components().into_iter().any(|op| shader.0.function.insts.iter().any(|inst| inst.op == Op::Stage(op)))
    };
    interface = [Input::Position, Input::FrontFacing, Input::PointCoord, Input::SampleMask]
        .into_iter()
        .filter(is_read)
        .fold(interface, Interface::input);
    let colors = declared
        .outputs
        .chunk_by(same_location)
        .map(|color| Output::Color { location: u32::from(color[0].slot / 4), scalar: color[0].scalar });
    let others = [Output::Depth, Output::SampleMask].into_iter().filter(|output| shader.writes(output.components()[0]));
    interface = colors.chain(others).fold(interface, Interface::output);
    if declared.push_constant_bytes > 0 {
        interface = interface.constant_buffer(PUSH_CONSTANTS, declared.push_constant_bytes.div_ceil(16));
    }
    declared.bindings.iter().try_fold(interface, |interface, resource| {
        let at = slot(resource.set, resource.binding);
        let is_buffer = is_buffer(resource.kind);
        if resource.binding > 0xffff || (is_buffer && resource.count != 1) {
            return Err(Error::Unsupported(format!(
                "binding {}, an array of buffers or above 65,535, in a ProgramShader",
                resource.binding
            )));
        }
        Ok(match resource.kind {
            _ if is_buffer => interface.constant_buffer(at, resource.min_bytes.div_ceil(16)),
            ResourceKind::Sampler => interface.sampler(at),
            ResourceKind::CombinedImageSampler => interface.texture(at).sampler(at),
            _ => interface.texture(at),
        })
    })
}

fn is_buffer(kind: ResourceKind) -> bool {
    matches!(kind, ResourceKind::UniformBuffer | ResourceKind::StorageBuffer)
}

/// The first binding that `shader` stores to, or changes with an atomic.
fn written_binding(shader: &Shader) -> Option<&Resource> {
    let function = &shader.0.function;
    // For each pointer, the binding whose descriptor it was read from.
    let mut sources: Vec<Option<u16>> = Vec::with_capacity(function.insts.len());
    let bindings = &shader.interface().bindings;
    for inst in &function.insts {
        let inherited = inst.args.first().and_then(|base| sources[base.index()]);
        match inst.op {
            Op::Stage(StageOp::Image(ImageOp { kind: ImageKind::Write | ImageKind::Atomic(_), image, .. })) => {
                return bindings.get(usize::from(image));
            }
            Op::Store { memory: Memory::Shared, .. } | Op::Atomic(Atomic { memory: Memory::Shared, .. }) => {
                return bindings.get(usize::from(inherited.unwrap_or(0)));
            }
            Op::Stage(StageOp::Buffer(binding)) => sources.push(Some(binding)),
            _ => sources.push(inherited),
        }
    }
    None
}

/// Copies of the caller's buffers, padded as generated code needs them.
struct Buffers {
    spans: Vec<Span>,
    push_constants: *const u8,
    _memory: Vec<Allocation>,
}

/// What the image function works with during one run.
struct State<'a> {
    program: &'a ProgramShader,
    sampler: &'a mut dyn Sampler,
    /// How many lanes belong to each invocation, the real one first.
    lanes_each: usize,
    samples: [u64; LANES],
    errors: [Option<Error>; LANES],
    panic: Option<Box<dyn Any + Send>>,
}

impl State<'_> {
    fn request(&self, op: ImageOp, rows: &[Lanes], lane: usize) -> SampleRequest {
        let (at, word) = (image_rows(), |row: Value| rows[row.index()][lane]);
        let float = |row| f32::from_bits(word(row));
        let gradients = |scale: f32| at.gradients.map(|along| along.map(|row| float(row) * scale));
        let kind = match op.kind {
            ImageKind::Sample(Lod::Explicit) => SampleKind::Level(float(at.lod)),
            // A bias is a scale of the gradients.
            ImageKind::Sample(_) => SampleKind::Gradients(gradients(float(at.lod).exp2())),
            ImageKind::Gather(component) => SampleKind::Gather(component.into()),
            ImageKind::Size => SampleKind::Size(word(at.lod)),
            ImageKind::LevelOfDetail => SampleKind::LevelOfDetail(gradients(1.0)),
            ImageKind::Levels => SampleKind::LevelCount,
            ImageKind::Samples => SampleKind::SampleCount,
            _ => SampleKind::Fetch {
                texel: at.coordinates.map(|row| word(row) as i32),
                level: word(at.lod),
                sample: word(at.sample),
            },
        };
        let bindings = &self.program.shader.interface().bindings;
        let slot_of = |binding: u16| slot(bindings[usize::from(binding)].set, bindings[usize::from(binding)].binding);
        let shape = VIEW_TYPES.into_iter().find(|&(_, dim, arrayed)| (dim, arrayed) == (op.dim, op.arrayed));
        SampleRequest {
            kind,
            texture: slot_of(op.image),
            sampler: op.sampler.map(slot_of),
            elements: [word(at.image_element), word(at.sampler_element)],
            view_type: shape.map_or(gpu_core::vk::ImageViewType::TYPE_3D, |(view_type, ..)| view_type),
            coordinates: at.coordinates.map(|row| if op.sampler.is_some() { float(row) } else { 0.0 }),
            offset: at.offset.map(|row| word(row) as i32),
            reference: op.compare.then(|| float(at.reference)),
        }
    }

    fn answer(&mut self, op: ImageOp, rows: &mut [Lanes; FAILED_ROW + 1]) {
        for lane in 0..LANES {
            let real = lane - lane % self.lanes_each;
            let asks = rows[ASKING_ROW][lane] == TRUE && (lane == real || self.program.helpers_sample);
            let mut texel = [0; 4];
            if asks && self.errors[real].is_none() {
                self.samples[lane] += 1;
                let request = self.request(op, rows, lane);
                match self.sampler.sample(&request) {
                    Ok(answer) => texel = answer,
                    Err(error) => self.errors[real] = Some(error),
                }
            }
            (0..4).for_each(|i| rows[RESULT_ROW + i][lane] = texel[i]);
        }
        rows[FAILED_ROW] = from_fn(|lane| if self.errors[lane - lane % self.lanes_each].is_some() { TRUE } else { 0 });
    }
}

/// # Safety
/// The pointers are the rows of an image call and the `State` of the run.
unsafe extern "C" fn ask(position: usize, rows: *mut u8, state: *mut u8, _: bool) {
    // SAFETY: the pointers are the rows of an image call and the `State` of the run.
    let (rows, state) = unsafe { (&mut *rows.cast::<[Lanes; FAILED_ROW + 1]>(), &mut *state.cast::<State>()) };
    if let Op::Stage(StageOp::Image(op)) = state.program.shader.0.function.insts[position].op
        && let Err(panic) = catch_unwind(AssertUnwindSafe(|| state.answer(op, rows)))
    {
        (state.panic, rows[FAILED_ROW]) = (Some(panic), [TRUE; LANES]);
    }
}

impl ProgramShader {
    #[doc(hidden)]
    pub fn from_shader(shader: &Shader) -> Result<Self> {
        if shader.stage() != Stage::Fragment || shader.0.host.is_some() {
            return Err(Error::Invalid("a ProgramShader needs a fragment shader from SPIR-V or WGSL".into()));
        }
        // Both reach the memory of a device, which nothing keeps in place here.
        if shader.0.function.has(|op| op == Op::Stage(StageOp::Environment)) {
            let what = if shader.0.function.has(|op| op == Op::Pointer) { "a device address" } else { "a ray query" };
            return Err(Error::Unsupported(format!("{what} in a ProgramShader")));
        }
        if let Some(written) = written_binding(shader) {
            return Err(Error::Unsupported(format!("a store to {written} in a ProgramShader")));
        }
        let function = &shader.0.function;
        let interface = describe(shader)?;
        crate::room::require_to_build(function.insts.len())?;
        let routine = float_mode::with_default(|| {
            Routine::new(
                &lockstep::build(function, &interface, ask),
                &shader.0.name,
                &Options::new(Backend::Interpreter),
            )
        })?;
        let lanes_each = if lockstep::needs_quad(function) { 4 } else { 1 };
        let helpers_sample = lockstep::helpers_sample(function);
        Ok(Self { shader: shader.clone(), interface, routine, lanes_each, helpers_sample })
    }

    /// Reads the fragment shader called `entry`.
    pub fn from_spirv(words: &[u32], entry: &str) -> Result<Self> {
        Self::from_shader(&float_mode::with_default(|| Shader::from_spirv(words, Stage::Fragment, entry, &[]))?)
    }

    fn copy_buffers(&self, given: &[ConstantBuffer]) -> Result<Buffers> {
        let bindings = &self.shader.interface().bindings;
        let mut memory = Vec::new();
        let mut spans = vec![Span::EMPTY; bindings.len()];
        let mut push_constants = Span::EMPTY;
        for &(at, needed) in self.constant_buffers() {
            let rows = given.iter().find(|buffer| buffer.0 == at).map(|buffer| buffer.1);
            let Some(rows) = rows.filter(|rows| rows.len() >= needed as usize) else {
                let found = rows.map_or("is missing".into(), |rows| format!("has {} of its {needed} rows", rows.len()));
                let name = if at == PUSH_CONSTANTS { "PUSH_CONSTANTS".into() } else { at.to_string() };
                return Err(Error::Invalid(format!("the constant buffer in slot {name} {found}")));
            };
            let copy = Allocation::new(size_of_val(rows) as u64)?;
            // SAFETY: the allocation is new.
            unsafe { copy.span().bytes_mut().copy_from_slice(bytemuck::cast_slice(rows)) };
            let users =
                bindings.iter().zip(&mut spans).filter(|(resource, _)| slot(resource.set, resource.binding) == at);
            users.for_each(|(_, span)| *span = copy.span());
            push_constants = if at == PUSH_CONSTANTS { copy.span() } else { push_constants };
            memory.push(copy);
        }
        Ok(Buffers { spans, push_constants: push_constants.start(), _memory: memory })
    }

    fn check_count(&self, what: &str, given: usize) -> Result<()> {
        let needed = self.input_count();
        if given >= needed {
            Ok(())
        } else {
            Err(Error::Invalid(format!("the shader needs {needed} {what}, and got {given}")))
        }
    }

    /// Runs `lanes` lanes, whose inputs `word` gives by lane, register and component. There is a result for every
    /// `lanes_each` of them.
    fn run(
        &self,
        [lanes, lanes_each]: [usize; 2],
        word: impl Fn(usize, usize, usize) -> u32,
        buffers: &Buffers,
        sampler: &mut dyn Sampler,
    ) -> Vec<Result<Execution>> {
        let running = from_fn(|lane| if lane < lanes { TRUE } else { 0 });
        let rows = (0..4 * self.input_count())
            .map(|row| from_fn(|lane| if lane < lanes { word(lane, row / 4, row % 4) } else { 0 }));
        let inputs: Vec<Lanes> = [running].into_iter().chain(rows).collect();
        let mut outputs = vec![[0; LANES]; 2 + 4 * self.interface.outputs().len()];
        let mut state =
            State { program: self, sampler, lanes_each, samples: [0; LANES], errors: Default::default(), panic: None };
        let push_constants = buffers.push_constants;
        let call = Call {
            inputs: inputs.as_ptr(),
            outputs: outputs.as_mut_ptr(),
            buffers: buffers.spans.as_ptr(),
            blank: Texture::blank(),
            push_constants,
            state: (&raw mut state).cast(),
        };
        // SAFETY: the call has the rows, buffers and push constants that the routine was built for.
        unsafe { self.routine.call_plain((&raw const call).cast(), &mut Scratch::default(), &AtomicBool::new(false)) };
        if let Some(panic) = state.panic.take() {
            resume_unwind(panic);
        }
        let result = |lane: usize| {
            let own: Range<usize> = lane..lane + lanes_each;
            if outputs[1][own].iter().any(|&count| count > MAX_INSTRUCTIONS) {
                return Err(Error::Invalid(format!("the shader did not end within {MAX_INSTRUCTIONS} instructions")));
            }
            let registers = outputs[2..].chunks(4).map(|rows| from_fn(|i| rows[i][lane])).collect();
            let discarded = outputs[0][lane] as i32 >= 0;
            let instructions = outputs[1][lane].into();
            state.errors[lane].take().map_or(
                Ok(Execution { outputs: registers, discarded, instructions, samples: state.samples[lane] }),
                Err,
            )
        };
        (0..lanes).step_by(lanes_each).map(result).collect()
    }

    /// Each invocation is the top left of a quad whose other inputs follow from the derivatives.
    fn run_together(
        &self,
        inputs: &[&[Register]],
        derivatives: &[Derivative],
        buffers: &Buffers,
        sampler: &mut dyn Sampler,
    ) -> Vec<Result<Execution>> {
        let word = |lane: usize, register: usize, i: usize| {
            let own = inputs[lane / self.lanes_each][register][i];
            let steps = (0..2).filter(|axis| {
                (lane % self.lanes_each) >> axis & 1 == 1 && self.interface.inputs()[register].has_derivative()
            });
            steps.fold(own, |word, axis| {
                (f32::from_bits(word) + f32::from_bits(derivatives[register][axis][i])).to_bits()
            })
        };
        float_mode::with_default(|| self.run([inputs.len() * self.lanes_each, self.lanes_each], word, buffers, sampler))
    }
}

impl PixelShader for ProgramShader {
    fn interface(&self) -> &Interface {
        &self.interface
    }

    fn execute(&self, inputs: &[Register], buffers: &[ConstantBuffer], sampler: &mut dyn Sampler) -> Result<Execution> {
        self.execute_with_derivatives(inputs, &vec![Derivative::default(); self.input_count()], buffers, sampler)
    }

    fn execute_with_derivatives(
        &self,
        inputs: &[Register],
        derivatives: &[Derivative],
        buffers: &[ConstantBuffer],
        sampler: &mut dyn Sampler,
    ) -> Result<Execution> {
        let mut result = Execution::default();
        self.execute_lanes(&[inputs], derivatives, buffers, sampler, &mut |_, execution| result = execution.clone())
            .map_err(|(_, error)| error)?;
        Ok(result)
    }

    fn execute_lanes(
        &self,
        inputs: &[&[Register]],
        derivatives: &[Derivative],
        buffers: &[ConstantBuffer],
        sampler: &mut dyn Sampler,
        each: &mut dyn FnMut(usize, &Execution),
    ) -> std::result::Result<(), (usize, Error)> {
        let check_inputs = |index: usize| {
            inputs
                .get(index)
                .map_or(Ok(()), |own| self.check_count("input registers", own.len()))
                .map_err(|error| (index, error))
        };
        let complete = (0..inputs.len()).find(|&index| check_inputs(index).is_err()).unwrap_or(inputs.len());
        if complete > 0 {
            let has_derivatives =
                if self.lanes_each > 1 { self.check_count("derivatives", derivatives.len()) } else { Ok(()) };
            let buffers = has_derivatives.and_then(|()| self.copy_buffers(buffers)).map_err(|error| (0, error))?;
            // A shader that can see its subgroup is run with nobody else in it.
            let together = if self.shader.crosses_quads() { 1 } else { LANES / self.lanes_each };
            let results = inputs[..complete]
                .chunks(together)
                .flat_map(|inputs| self.run_together(inputs, derivatives, &buffers, sampler));
            for (index, result) in results.enumerate() {
                each(index, &result.map_err(|error| (index, error))?);
            }
        }
        check_inputs(complete)
    }

    fn execute_quad(
        &self,
        inputs: [&[Register]; 4],
        buffers: &[ConstantBuffer],
        sampler: &mut dyn Sampler,
    ) -> Result<[Execution; 4]> {
        inputs.iter().try_for_each(|own| self.check_count("input registers", own.len()))?;
        let (word, buffers) =
            (|lane: usize, register: usize, i: usize| inputs[lane][register][i], self.copy_buffers(buffers)?);
        let results = float_mode::with_default(|| self.run([4, 1], word, &buffers, sampler));
        let mut results = results.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(from_fn(|lane| std::mem::take(&mut results[lane])))
    }
}
