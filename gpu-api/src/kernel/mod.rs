//! OpenCL-style kernels: their programs, what they take, and the code of each kind of dispatch.

mod arguments;
mod range;

pub use arguments::Argument;
pub use gpu_shader::reader::kernel::{Parameter, ParameterKind};
pub use range::NdRange;

use crate::teardown::WaitsOnDrop;
use crate::{Buffer, Device, Error, ExecutionMode, Result, ShaderModule, ensure, raw};
use gpu_core::float_mode;
use gpu_shader::interface::ExecutionMode as Mode;
use gpu_shader::reader::kernel::{Program, Signature, Variant};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::fmt;
use std::io::Write;
use std::sync::Arc;

/// How many variants of its kernels a program keeps the code of.
const MAX_VARIANTS: usize = 256;

/// What a program's `printf` writes to.
type Printer = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone)]
struct Code {
    pipeline: Arc<raw::ComputePipeline>,
    habits: range::Habits,
    local_bytes: u32,
}

/// A module on one device.
pub(crate) struct Loaded {
    program: Program,
    pub constants: raw::Buffer,
    pub globals: Buffer,
    print: Printer,
    variants: Mutex<FxHashMap<(usize, Variant), Code>>,
}

impl Loaded {
    fn code(&self, index: usize, variant: Variant) -> Result<Code> {
        let key = (index, variant);
        if let Some(code) = self.variants.lock().get(&key) {
            return Ok(code.clone());
        }
        let label = raw::Label::default();
        label.rename(Some(self.program.kernels[index].name.clone()));
        let print = self.print.clone();
        let observer = self.globals.device.shader_reader().observer(&label, move |text| print(text));
        let compiled = float_mode::with_default(|| self.program.compile(index, &key.1, &observer))?;
        let sees_groups = compiled.sees_groups;
        let habits = range::Habits { sees_groups, is_brief: !sees_groups && !compiled.shader.has_loops() };
        let pipeline = raw::ComputePipeline::labelled(label, compiled.shader)?.into();
        let (code, mut variants) = (Code { pipeline, habits, local_bytes: compiled.local_bytes }, self.variants.lock());
        if variants.len() == MAX_VARIANTS {
            variants.clear();
        }
        variants.insert(key, code.clone());
        Ok(code)
    }

    /// Runs one work-item of each kernel that has `mode`, and waits for them.
    fn run_all(self: &Arc<Self>, mode: Mode) -> Result<()> {
        let device = &self.globals.device;
        for (index, _) in self.program.kernels.iter().enumerate().filter(|(_, kernel)| kernel.mode(mode).is_some()) {
            let (kernel, mut recorder) = (Kernel::new(self, index, None)?, device.record());
            let size = kernel.info().required_local_size().unwrap_or([1; 3]);
            recorder.dispatch_kernel(&kernel, &NdRange::new(size.map(u64::from)), &[])?;
            device.submit(&recorder.finish()?)?.wait()?;
        }
        Ok(())
    }
}

/// Runs a program's finalizers when the last of its handles goes.
struct Finalizer {
    loaded: Arc<Loaded>,
}

impl Drop for Finalizer {
    fn drop(&mut self) {
        // A lost device says so to every later call.
        _ = self.loaded.run_all(Mode::Finalizer);
    }
}

/// A module of OpenCL-flavoured SPIR-V on one device, with the program-scope variables that its kernels share.
///
/// Its `Initializer` kernels run when it is made. Its `Finalizer` kernels run when it and all its [`Kernel`]s are
/// dropped, after the work that was submitted by then, and the drop waits for them, unless it happens in a
/// printer or a pixel shader.
#[derive(Clone)]
pub struct KernelProgram(Arc<WaitsOnDrop<Finalizer>>);

impl fmt::Debug for KernelProgram {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("KernelProgram").field("kernels", &self.kernels()).finish_non_exhaustive()
    }
}

impl Device {
    /// Loads a module of kernels. Their `printf` writes to stdout.
    pub fn create_kernel_program(&self, module: &ShaderModule) -> Result<KernelProgram> {
        self.create_kernel_program_with_printer(module, |text| _ = std::io::stdout().write_all(text.as_bytes()))
    }

    /// Loads a module of kernels whose `printf` calls `print`, on the device's threads, with the text of each call.
    pub fn create_kernel_program_with_printer(
        &self,
        module: &ShaderModule,
        print: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<KernelProgram> {
        let program = module.kernels()?;
        let globals = self.create_buffer_from(&program.globals)?;
        let constants = raw::Buffer::holding(self.directory(), &program.constants)?;
        let loaded =
            Arc::new(Loaded { program, constants, globals, print: Arc::new(print), variants: Mutex::default() });
        // A finalizer could not tell of its errors later.
        for (index, _) in
            loaded.program.kernels.iter().enumerate().filter(|(_, kernel)| kernel.mode(Mode::Finalizer).is_some())
        {
            Kernel::new(&loaded, index, None)?;
        }
        loaded.run_all(Mode::Initializer)?;
        Ok(KernelProgram(WaitsOnDrop::new(Finalizer { loaded }).into()))
    }
}

impl KernelProgram {
    fn loaded(&self) -> &Arc<Loaded> {
        &self.0.loaded
    }

    /// Its kernels, in the order of the module.
    pub fn kernels(&self) -> Vec<KernelInfo> {
        self.loaded().program.kernels.iter().cloned().map(KernelInfo).collect()
    }

    /// The kernel called `name`. Its code is checked here.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let index = self.loaded().program.kernels.iter().position(|kernel| kernel.name == name);
        let index = index.ok_or_else(|| Error::Invalid(format!("the module has no kernel called {name:?}")))?;
        Kernel::new(self.loaded(), index, Some(self.clone()))
    }

    /// The memory of the program-scope `global` variable called `name`.
    pub fn variable(&self, name: &str) -> Result<Buffer> {
        let found = self.loaded().program.global_names.iter().find(|(own, _)| own == name);
        let (_, bytes) =
            found.ok_or_else(|| Error::Invalid(format!("the module has no global variable called {name:?}")))?;
        self.loaded().globals.slice(u64::from(bytes.start)..bytes.end.into())
    }

    /// The width of its pointers and of `size_t`: 32 or 64.
    pub fn address_bits(&self) -> u32 {
        if self.loaded().program.is_wide { 64 } else { 32 }
    }
}

/// What a module says of one of its kernels.
#[derive(Clone, PartialEq, Eq)]
pub struct KernelInfo(Signature);

impl fmt::Debug for KernelInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("KernelInfo")
            .field("name", &self.name())
            .field("parameters", &self.parameters())
            .finish_non_exhaustive()
    }
}

impl KernelInfo {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What it takes, in order.
    pub fn parameters(&self) -> &[Parameter] {
        &self.0.parameters
    }

    /// The execution modes that it declares.
    pub fn execution_modes(&self) -> Vec<ExecutionMode> {
        self.0.modes.iter().map(ExecutionMode::of).collect()
    }

    /// The size that its work-groups must have, if it declares one.
    pub fn required_local_size(&self) -> Option<[u32; 3]> {
        range::required_size(&self.0)
    }
}

/// One kernel of a [`KernelProgram`], read and checked. [`Recorder::dispatch_kernel`](crate::Recorder::dispatch_kernel)
/// runs it.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) loaded: Arc<Loaded>,
    index: usize,
    /// That of a typical dispatch.
    sample: Code,
    _finalizer: Option<KernelProgram>,
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.info()).finish()
    }
}

impl Kernel {
    fn new(loaded: &Arc<Loaded>, index: usize, finalizer: Option<KernelProgram>) -> Result<Self> {
        let signature = &loaded.program.kernels[index];
        signature.check_modes()?;
        let local_size = range::required_size(signature).unwrap_or([range::TYPICAL_ITEMS, 1, 1]);
        let arguments = arguments::typical(signature);
        let sample = loaded
            .code(index, Variant { local_size, arguments, has_overlap: false, is_ragged: false, is_far: false })?;
        Ok(Self { loaded: loaded.clone(), index, sample, _finalizer: finalizer })
    }

    fn signature(&self) -> &Signature {
        &self.loaded.program.kernels[self.index]
    }

    /// Its name, parameters and modes.
    pub fn info(&self) -> KernelInfo {
        KernelInfo(self.signature().clone())
    }

    /// The bytes of local memory that its own variables take.
    pub fn local_memory_size(&self) -> u32 {
        self.sample.local_bytes
    }

    /// Checks a dispatch, and gives it ready to record unless its range is empty.
    pub(crate) fn prepare(&self, range: &NdRange, arguments: &[Argument]) -> Result<Option<raw::KernelCall>> {
        let (signature, loaded) = (self.signature(), &*self.loaded);
        let cut = range.cut(signature, loaded.program.is_wide, self.sample.habits)?;
        let mut bound = arguments::bind(signature, loaded.program.is_wide, arguments)?;
        bound.has_overlap |= arguments
            .iter()
            .flat_map(Argument::as_buffer)
            .any(|buffer| buffer.region().overlaps(&loaded.globals.region()));
        let Some(cut) = cut else { return Ok(None) };
        let (local_size, is_ragged, is_far) = (cut.local_size, cut.is_ragged, cut.is_far);
        let variant =
            Variant { local_size, arguments: bound.numbers, has_overlap: bound.has_overlap, is_ragged, is_far };
        let Code { pipeline, local_bytes, .. } = loaded.code(self.index, variant)?;
        if let Some(&[limit @ (1..)]) = signature.mode(Mode::SharedLocalMemorySizeINTEL) {
            ensure!(
                local_bytes <= limit,
                "{local_bytes} bytes of local memory pass the kernel's SharedLocalMemorySizeINTEL of {limit}"
            );
        }
        let values = [bytemuck::bytes_of(&cut.values), &bound.values].concat();
        let buffers = [loaded.constants.clone(), loaded.globals.raw.clone()].into_iter().chain(bound.buffers);
        raw::KernelCall::new(loaded.globals.device.directory(), pipeline, cut.groups, &values, buffers).map(Some)
    }

    /// The buffers among `arguments`, each with whether the kernel may write it.
    pub(crate) fn buffers<'a>(&'a self, arguments: &'a [Argument]) -> impl Iterator<Item = (&'a Buffer, bool)> {
        let kinds = self.signature().parameters.iter().map(|parameter| parameter.kind);
        let given = arguments
            .iter()
            .zip(kinds)
            .filter_map(|(argument, kind)| Some((argument.as_buffer()?, kind == ParameterKind::Global)));
        given.chain([(&self.loaded.globals, true)])
    }
}
