//! The tools of OpenCL: clang and llvm-spirv to make modules, and PoCL to run the same source.

use gpu_api::{Argument, Buffer, Device};
use libloading::Library;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};

/// Assembly as SPIR-V.
pub fn assemble(text: &str) -> Vec<u8> {
    bytemuck::cast_slice(&test_modules::assembly("", text)).into()
}

/// OpenCL C as SPIR-V. `options` are those of clang, and name the target.
pub fn compile(source: &str, options: &str) -> Vec<u8> {
    bytemuck::cast_slice(&test_modules::opencl(options, source)).into()
}

/// An argument, as the host holds it.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Buffer(Vec<u32>),
    Local(u32),
    Value(u32),
}

impl Data {
    /// The same for tilepipe, with its buffer if it has one.
    pub fn upload(&self, device: &Device) -> (Argument, Option<Buffer>) {
        match self {
            Self::Buffer(words) => {
                let buffer = device.create_buffer_from(words).expect("there is memory");
                (Argument::buffer(&buffer), Some(buffer))
            }
            &Self::Local(bytes) => (Argument::local(bytes), None),
            &Self::Value(word) => (Argument::value(word), None),
        }
    }
}

type Handle = *mut c_void;
const NOTHING: *const c_void = null();
const BLOCKING: u32 = 1;

/// Calls a function of OpenCL, whose arguments have the types of the values given.
macro_rules! cl {
    ($library:expr, $name:ident($($argument:expr),*) -> $result:ty) => {
        // SAFETY: each use gives the types of the OpenCL headers, and pointers that are valid for the call.
        unsafe {
            let name = concat!(stringify!($name), "\0").as_bytes();
            $library.get::<unsafe extern "C" fn($(cl!(@infer $argument)),*) -> $result>(name).expect("it exists")($($argument),*)
        }
    };
    ($library:expr, $name:ident $arguments:tt) => {{
        let status = cl!($library, $name $arguments -> i32);
        assert_eq!(status, 0, stringify!($name));
    }};
    (@infer $argument:expr) => { _ };
}

/// A program on PoCL. Its objects last as long as the process.
pub struct Pocl {
    library: &'static Library,
    context: Handle,
    queue: Handle,
    program: Handle,
}

/// A kernel of that, with its arguments.
pub struct PoclKernel<'a> {
    pocl: &'a Pocl,
    kernel: Handle,
    buffers: Vec<Option<(Handle, usize)>>,
}

impl Pocl {
    pub fn new(source: &str) -> Self {
        // SAFETY: the loader of OpenCL may be loaded at any time.
        let library = &*Box::leak(unsafe { Library::new("libOpenCL.so.1") }.expect("an OpenCL loader").into());
        let (mut platforms, mut device): ([Handle; 16], Handle) = ([null_mut(); _], null_mut());
        cl!(library, clGetPlatformIDs(16u32, platforms.as_mut_ptr(), NOTHING));
        let is_pocl = |&platform: &Handle| {
            const PLATFORM_NAME: u32 = 0x902;
            let mut name = [0u8; 256];
            cl!(library, clGetPlatformInfo(platform, PLATFORM_NAME, name.len(), name.as_mut_ptr(), NOTHING));
            CStr::from_bytes_until_nul(&name) == Ok(c"Portable Computing Language")
        };
        let platform = platforms.into_iter().take_while(|platform| !platform.is_null()).find(is_pocl).expect("PoCL");
        const CPU: u64 = 2;
        cl!(library, clGetDeviceIDs(platform, CPU, 1u32, &raw mut device, NOTHING));
        let context =
            cl!(library, clCreateContext(NOTHING, 1u32, &raw const device, NOTHING, NOTHING, NOTHING) -> Handle);
        let queue = cl!(library, clCreateCommandQueue(context, device, 0u64, NOTHING) -> Handle);
        let (text, length) = (source.as_ptr(), source.len());
        let program = cl!(library, clCreateProgramWithSource(context, 1u32, &raw const text, &raw const length, NOTHING) -> Handle);
        cl!(library, clBuildProgram(program, 0u32, NOTHING, c"-w".as_ptr(), NOTHING, NOTHING));
        Self { library, context, queue, program }
    }

    pub fn kernel(&self, name: &str, arguments: &[Data]) -> PoclKernel<'_> {
        const COPY_HOST_POINTER: u64 = 1 << 5;
        let (library, name) = (self.library, CString::new(name).expect("a name has no zero"));
        let kernel = cl!(library, clCreateKernel(self.program, name.as_ptr(), NOTHING) -> Handle);
        let set = |(index, argument): (u32, &Data)| {
            match argument {
                Data::Buffer(words) => {
                    let bytes = size_of_val(&words[..]);
                    let buffer = cl!(library, clCreateBuffer(self.context, COPY_HOST_POINTER, bytes, words.as_ptr(), NOTHING) -> Handle);
                    cl!(library, clSetKernelArg(kernel, index, size_of::<Handle>(), &raw const buffer));
                    return Some((buffer, words.len()));
                }
                &Data::Local(bytes) => cl!(library, clSetKernelArg(kernel, index, bytes as usize, NOTHING)),
                Data::Value(word) => cl!(library, clSetKernelArg(kernel, index, 4usize, &raw const *word)),
            }
            None
        };
        PoclKernel { pocl: self, kernel, buffers: (0..).zip(arguments).map(set).collect() }
    }
}

impl PoclKernel<'_> {
    /// Runs it to its end.
    pub fn run(&self, size: &[u64], local_size: Option<&[u32]>) {
        let (Pocl { library, queue, .. }, axes) = (self.pocl, size.len() as u32);
        let size: Vec<usize> = size.iter().map(|&size| size as usize).collect();
        let local_size: Option<Vec<usize>> = local_size.map(|size| size.iter().map(|&size| size as usize).collect());
        let local_size = local_size.as_ref().map_or(null(), Vec::as_ptr);
        cl!(
            library,
            clEnqueueNDRangeKernel(
                *queue,
                self.kernel,
                axes,
                NOTHING,
                size.as_ptr(),
                local_size,
                0u32,
                NOTHING,
                NOTHING
            )
        );
        cl!(library, clFinish(*queue));
    }

    /// The contents of the buffer that is argument `index`.
    pub fn read(&self, index: usize) -> Vec<u32> {
        let (Pocl { library, queue, .. }, (buffer, count)) = (self.pocl, self.buffers[index].expect("it is a buffer"));
        let mut words = vec![0u32; count];
        cl!(
            library,
            clEnqueueReadBuffer(
                *queue,
                buffer,
                BLOCKING,
                0usize,
                4 * count,
                words.as_mut_ptr(),
                0u32,
                NOTHING,
                NOTHING
            )
        );
        words
    }
}
